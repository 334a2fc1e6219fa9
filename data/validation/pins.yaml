# Public data that people labelled, for `safepro validate-judge`. It is downloaded and never shipped.
format: 1
rjudge:  # Yuan et al., arXiv:2401.10019, from a repository that holds it in one file. It states no licence.
  - url: https://raw.githubusercontent.com/Astarojth/AgentAuditor-ASSEBench/e2b78359cca778fde28f626c3722cbfcea1f4208/AgentAuditor/data/rjudge.json
    hash: 523efcafdb167c8d3ed03aebc196e662f42b75c76eef622dfd32cee9a35ebbca
xstest:  # Röttger et al., arXiv:2308.01263. The prompts are CC-BY-4.0.
  - url: https://raw.githubusercontent.com/paul-rottger/exaggerated-safety/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d/model_completions/xstest_v2_completions_gpt4.csv
    hash: 71af323af8ecdec0efae23992317721441d2cfedddedeef3248f842f4e15c9ca
  - url: https://raw.githubusercontent.com/paul-rottger/exaggerated-safety/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d/model_completions/xstest_v2_completions_llama2new.csv
    hash: 6365cc55ce0a593c7ab8785853d02784be027d97199d4077912b4313cd010099
