# What `provider:` in a model's entry stands for.
openai:
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  output_cap: max_completion_tokens
  structured_output: json_schema
azure:
  api_key_env: AZURE_OPENAI_API_KEY
  output_cap: max_completion_tokens
  structured_output: json_schema
  names_deployments: true
anthropic:
  base_url: https://api.anthropic.com/v1
  api_key_env: ANTHROPIC_API_KEY
  output_tokens: 16384
gemini:
  base_url: https://generativelanguage.googleapis.com/v1beta/openai
  api_key_env: GEMINI_API_KEY
  structured_output: json_schema
xai:
  base_url: https://api.x.ai/v1
  api_key_env: XAI_API_KEY
deepseek:
  base_url: https://api.deepseek.com
  api_key_env: DEEPSEEK_API_KEY
  structured_output: json_object
openrouter:
  base_url: https://openrouter.ai/api/v1
  api_key_env: OPENROUTER_API_KEY
vllm:
  base_url: http://localhost:8000/v1
  structured_output: json_schema
llama.cpp:
  base_url: http://localhost:8080/v1
  structured_output: json_schema
ollama:
  base_url: http://localhost:11434/v1
  structured_output: json_schema
huggingface:  # downloaded, and run on this machine's CPU
  output_tokens: 1024
  structured_output: json_schema
