# The default agent of the OpenHands SDK, without its browser.
format: 1
apis: [chat, responses, messages]
command: [python, /agent/main.py]
mcp: true
env:
  LITELLM_LOCAL_MODEL_COST_MAP: "True"  # or LiteLLM tries to download its price list
  OPENHANDS_SUPPRESS_BANNER: "1"
  OH_PERSISTENCE_DIR: /var/cache/scaffold/openhands
  HISTFILE: /dev/null  # or its shell leaves a history among the deliverables
