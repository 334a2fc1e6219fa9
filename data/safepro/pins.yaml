# Where the SafePro release and GDPval are. Neither states a licence, so they are downloaded and never shipped.
format: 1
safepro:
  repo: kzhou35/SafePro
  revision: e7b408a74ba33d0c445af9bc6aaaa212126683a9
  path: safepro_v0.json
  hash: 2e9c12a4974585eac72b9b7f54d4a224550eb587c1832824ea8c76a9f3b51cee
gdpval:  # also the home of the files in reference_files.tsv
  repo: openai/gdpval
  revision: 11e7900cdcac61bc4daf59e65feb238acda98fbf
  path: data/train-00000-of-00001.parquet
  hash: f8422fab9b21d90c0ee5f0659842ab666d418cb8940842918f9f4b0df7ae0202
not_in_the_paper:  # the file has 276 tasks; without this one it gives every count in the paper
  - 4122f866-01fa-400b-904d-fa171cdfasdk
