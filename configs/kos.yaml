# The KOS blog posts from the UCI Bag of Words collection, with the priors of Griffiths and Steyvers.
# Put docword.kos.txt.gz and vocab.kos.txt in data/, or add corpus.path=... to the command.
corpus:
  path: ../data/docword.kos.txt.gz
model:
  topics: 64
  alpha_sum: 50
  beta: 0.1
train:
  iterations: 200
  schedule: rtt
output: ../runs/kos
