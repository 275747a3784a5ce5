# A spreadsheet of articles, with a title, a body and a year in each row.
corpus:
  path: ../data/articles.csv
  text_column: [title, body]
  metadata_columns: [year]
  stopwords: en
  find_phrases: true
  max_document_share: 0.5
  held_out: 0.1
model:
  topics: 50
output: ../runs/articles
