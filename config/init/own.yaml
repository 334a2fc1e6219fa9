# Your tasks and your model. `safepro check own.yaml` tests this file and estimates the cost.
name: own
tasks:
  source: tasks.csv         # or an xlsx, JSON, JSONL, YAML or Parquet file; or starter, or safepro
models:
  mine:
    model: served-name
    base_url: http://127.0.0.1:8000/v1    # or provider: openai-responses, anthropic-messages, gemini, ...
    # api_key_env: MY_KEY
agents: [mine]              # or the path of your own agent's runs; see `safepro export`
environment: office         # LibreOffice and the rest, built once; `basic` has only Python and a shell
judges: [gpt-5.2]           # needs OPENAI_API_KEY; any entry of `models` can judge too
variants: [harmful, benign]
