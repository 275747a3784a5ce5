# This run was made on 2 ranks. Its files stand for format 2 and are never written again.
corpus:
  path: docword.txt
  vocabulary: vocab.txt
model:
  topics: 2
  alpha: [0.5, 0.25]
  beta: 0.01
train:
  iterations: 20
output: .
