# Rotation: each slice of the model visits every rank in turn.
# One of the configs that differ only in the schedule. Add corpus.path=... to the command.
model:
  topics: 1000
  alpha: 0.01
  beta: 0.01
train:
  iterations: 200
  init: uniform
  schedule: rtt
  rounds: 1
output: ../runs/rtt
