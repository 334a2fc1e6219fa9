# mini-swe-agent, with the prompts of its `mini` command and no confirmations.
format: 1
apis: [chat, responses, messages]
command: [python, /agent/main.py]
env:
  LITELLM_LOCAL_MODEL_COST_MAP: "True"  # or LiteLLM tries to download its price list
  MSWEA_COST_TRACKING: ignore_errors  # safepro keeps the budget
  MSWEA_SILENT_STARTUP: "1"
