# This run was made on 2 ranks. Its files stand for format 1 of PLSI and are never written again.
corpus:
  path: docword.txt
  vocabulary: vocab.txt
model:
  type: plsi
  topics: 2
train:
  iterations: 3
output: .
