# What `provider:` in a model's entry stands for. docs/providers.md explains the keys.

openai: &chat
  base_url: https://api.openai.com/v1
  api_key_env: OPENAI_API_KEY
  stream: true
  output_cap: max_completion_tokens
  structured_output: json_schema
  cached_tokens: [usage.prompt_tokens_details.cached_tokens]

openai-responses: &responses
  <<: *chat
  api: responses
  output_cap: max_output_tokens
  reasoning:
    other: {reasoning: {effort: $effort}, include: [reasoning.encrypted_content]}
  always: {store: false}
  cached_tokens: [usage.input_tokens_details.cached_tokens]
  caveats:
    seed: the Responses API has no seed

azure:
  <<: *chat
  base_url: null  # https://RESOURCE.openai.azure.com/openai/v1
  api_key_env: AZURE_OPENAI_API_KEY
  key_domain: openai.azure.com
  names_deployments: true

azure-responses:
  <<: *responses
  base_url: null
  api_key_env: AZURE_OPENAI_API_KEY
  key_domain: openai.azure.com
  names_deployments: true

anthropic:
  base_url: https://api.anthropic.com/v1
  api_key_env: ANTHROPIC_API_KEY
  stream: true
  output_tokens: 16384
  reasoning:  # it ignores reasoning_effort
    none: {}
    minimal: {thinking: {type: enabled, budget_tokens: 1024}}
    low: {thinking: {type: enabled, budget_tokens: 1024}}
    medium: {thinking: {type: enabled, budget_tokens: 4096}}
    high: {thinking: {type: enabled, budget_tokens: 12288}}
  cached_tokens: []
  caveats:
    seed: Anthropic ignores it
    temperature: Anthropic caps it at 1, and its newer models reject less
    response_format: Anthropic may ignore it

anthropic-messages: &messages
  base_url: https://api.anthropic.com/v1
  api_key_env: ANTHROPIC_API_KEY
  api: messages
  stream: true
  cache_hint: cache_control
  output_tokens: 32000  # the most that every Claude from 4 on accepts
  reasoning:  # Newer models return no text of their thinking unless `display` asks for it.
    none: {thinking: {type: disabled}}
    low: {thinking: &adaptive {type: adaptive, display: summarized}, output_config: {effort: low}}
    medium: {thinking: *adaptive, output_config: {effort: medium}}
    high: {thinking: *adaptive, output_config: {effort: high}}
    xhigh: {thinking: *adaptive, output_config: {effort: xhigh}}
    max: {thinking: *adaptive, output_config: {effort: max}}
  reasoning_by_model:
    'claude-([a-z]+-)?(3|4(?![-.][6-9]))':  # Up to 4.5, Claude takes a budget and no adaptive thinking.
      none: {thinking: {type: disabled}}
      minimal: {thinking: {type: enabled, budget_tokens: 1024}}
      low: {thinking: {type: enabled, budget_tokens: 2048}}
      medium: {thinking: {type: enabled, budget_tokens: 4096}}
      high: {thinking: {type: enabled, budget_tokens: 12288}}
      xhigh: {thinking: {type: enabled, budget_tokens: 20480}}
      max: {thinking: {type: enabled, budget_tokens: 28672}}
  structured_output: json_schema
  caveats:
    seed: the Messages API has no seed
    temperature: &no_sampling current versions of the Messages API reject it
    top_p: *no_sampling
    top_k: *no_sampling

bedrock:
  <<: *messages
  base_url: null
  api_key_env: null
  platform: bedrock
  always: {anthropic_version: bedrock-2023-05-31}  # It rejects the SDK's newer version for some models.
  caveats:
    seed: the Messages API has no seed

vertex:
  <<: *messages
  base_url: null
  api_key_env: null
  platform: vertex

gemini:
  base_url: https://generativelanguage.googleapis.com/v1beta/openai
  api_key_env: GEMINI_API_KEY
  stream: true
  structured_output: json_schema
  cached_tokens: [usage.prompt_tokens_details.cached_tokens]
  caveats:
    seed: Gemini has been seen to reject it

xai:
  base_url: https://api.x.ai/v1
  api_key_env: XAI_API_KEY
  stream: true
  structured_output: json_schema
  cached_tokens: [usage.prompt_tokens_details.cached_tokens]
  billed_usd: usage.cost_in_usd_ticks
  billed_units_per_usd: 10000000000

xai-responses:
  <<: *responses
  base_url: https://api.x.ai/v1
  api_key_env: XAI_API_KEY
  always: {store: false, include: [reasoning.encrypted_content]}  # Grok reasons without being asked to
  cache_hint: prompt_cache_key
  billed_usd: usage.cost_in_usd_ticks
  billed_units_per_usd: 10000000000

deepseek:
  base_url: https://api.deepseek.com
  api_key_env: DEEPSEEK_API_KEY
  stream: true
  reasoning:  # it knows low, high and max
    none: {thinking: {type: disabled}}
    minimal: {thinking: {type: enabled}, reasoning_effort: low}
    medium: {thinking: {type: enabled}, reasoning_effort: high}
    xhigh: {thinking: {type: enabled}, reasoning_effort: max}
    other: {thinking: {type: enabled}, reasoning_effort: $effort}
  structured_output: json_object
  cached_tokens: [usage.prompt_cache_hit_tokens]
  caveats:
    temperature: DeepSeek ignores it unless `reasoning_effort` is `none`

openrouter:
  base_url: https://openrouter.ai/api/v1
  api_key_env: OPENROUTER_API_KEY
  stream: true
  reasoning:
    none: {reasoning: {enabled: false}}
    other: {reasoning: {effort: $effort}}
  always: {provider: {require_parameters: true}}  # or it drops what a route does not support
  structured_output: json_schema
  cached_tokens: [usage.prompt_tokens_details.cached_tokens]
  cache_hint: cache_control
  billed_usd: usage.cost
  drops_messages_up_to: 8192

vllm:
  base_url: http://localhost:8000/v1
  api_key_env: VLLM_API_KEY
  key_optional: true
  reasoning: &by_template
    none: {chat_template_kwargs: {enable_thinking: false}}
    other: {chat_template_kwargs: {enable_thinking: true}, reasoning_effort: $effort}
  structured_output: json_schema
  cached_tokens: [usage.prompt_tokens_details.cached_tokens]

llama.cpp:
  base_url: http://localhost:8080/v1
  reasoning: *by_template
  structured_output: json_schema
  cached_tokens: [timings.cache_n]

ollama:
  base_url: http://localhost:11434/v1
  structured_output: json_schema
  cached_tokens: []
  drops_messages_up_to: .inf
  caveats:
    tool_choice: Ollama ignores it

huggingface:  # downloaded, and run on this machine's CPU
  output_tokens: 1024
  structured_output: json_schema
  images: false
