# Yahoo! LDA's design: copies of rows are reconciled with their owners in the background.
# One of the configs that differ only in the schedule. Add corpus.path=... to the command.
model:
  topics: 1000
  alpha: 0.01
  beta: 0.01
train:
  iterations: 200
  init: uniform
  schedule: async
  rounds: 1
output: ../runs/async
