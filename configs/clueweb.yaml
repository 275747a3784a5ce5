# "clueweb" from Table 1 of Zhang, Peng and Qiu, "High Performance LDA through Collective Model Data
# Communication Optimization": a tenth of ClueWeb09, run on 100 nodes.
# The corpus is not published. To size the job, or to make a stand-in of the same shape:
#   lyre plan configs/clueweb.yaml --ranks 100 --documents 50.5e6 --tokens 12.4e9 --words 1e6
#   lyre generate --output data/clueweb --documents 50.5e6 --tokens 12.4e9 --words 1e6 --topics 10000
corpus:
  path: ../data/clueweb/docword.txt
model:
  topics: 10000
  alpha: 0.01
  beta: 0.01
train:
  iterations: 200
  init: uniform
  schedule: rtt
  threads: 40
output: ../runs/clueweb
