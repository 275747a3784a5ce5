# These files stand for format 1 of DMR and are never written again.
corpus:
  path: posts.csv
  pretokenized: true
model:
  topics: 2
  covariates: [side, s(day)]
train:
  iterations: 50
  threads: 1
  device: cpu
output: .
