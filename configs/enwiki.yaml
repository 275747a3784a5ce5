# "enwiki" from Table 1 of Zhang, Peng and Qiu, "High Performance LDA through Collective Model Data
# Communication Optimization": English Wikipedia, run on 100 nodes.
# The corpus is not published. To size the job, or to make a stand-in of the same shape:
#   lyre plan configs/enwiki.yaml --ranks 100 --documents 3.8e6 --tokens 1.1e9 --words 1e6
#   lyre generate --output data/enwiki --documents 3.8e6 --tokens 1.1e9 --words 1e6 --topics 10000
corpus:
  path: ../data/enwiki/docword.txt
model:
  topics: 10000
  alpha: 0.01
  beta: 0.01
train:
  iterations: 200
  init: uniform
  schedule: rtt
  threads: 40
output: ../runs/enwiki
