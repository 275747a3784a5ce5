# Local-global synchronisation: a rank pulls the rows that it needs and pushes the differences.
# One of the configs that differ only in the schedule. Add corpus.path=... to the command.
model:
  topics: 1000
  alpha: 0.01
  beta: 0.01
train:
  iterations: 200
  init: uniform
  schedule: lgs
  rounds: 1
output: ../runs/lgs
