# "bi-gram" from Table 1 of Zhang, Peng and Qiu, "High Performance LDA through Collective Model Data
# Communication Optimization": English Wikipedia as pairs of words, run on 100 nodes.
# The corpus is not published. To size the job, or to make a stand-in of the same shape:
#   lyre plan configs/bi-gram.yaml --ranks 100 --documents 3.9e6 --tokens 1.7e9 --words 20e6
#   lyre generate --output data/bi-gram --documents 3.9e6 --tokens 1.7e9 --words 20e6 --topics 500
corpus:
  path: ../data/bi-gram/docword.txt
model:
  topics: 500
  alpha: 0.01
  beta: 0.01
train:
  iterations: 200
  init: uniform
  schedule: rtt
  threads: 40
output: ../runs/bi-gram
