# lgs with four synchronisations in an iteration, each after a quarter of the documents.
# One of the configs that differ only in the schedule. Add corpus.path=... to the command.
model:
  topics: 1000
  alpha: 0.01
  beta: 0.01
train:
  iterations: 200
  init: uniform
  schedule: lgs
  rounds: 4
output: ../runs/lgs-4s
