# First write the corpus: lyre generate --sample --output runs/sample-corpus
corpus:
  path: ../runs/sample-corpus/docword.txt
  vocabulary: ../runs/sample-corpus/vocab.txt
model:
  topics: 8
  alpha: 0.1
  beta: 0.01
train:
  iterations: 200
output: ../runs/sample
