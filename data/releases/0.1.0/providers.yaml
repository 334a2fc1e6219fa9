# How each provider of release 0.1.0 shaped a request, which its episodes' keys left out. Never change this file.
openai: {output_cap: max_completion_tokens}
openai-responses: {output_cap: max_output_tokens, api: responses, reasoning: {other: {reasoning: {effort: $effort}, include: [reasoning.encrypted_content]}}, always: {store: false}}
azure: {output_cap: max_completion_tokens}
azure-responses: {output_cap: max_output_tokens, api: responses, reasoning: {other: {reasoning: {effort: $effort}, include: [reasoning.encrypted_content]}}, always: {store: false}}
anthropic: {output_tokens: 16384, reasoning: {none: {}, minimal: {thinking: {type: enabled, budget_tokens: 1024}}, low: {thinking: {type: enabled, budget_tokens: 1024}}, medium: {thinking: {type: enabled, budget_tokens: 4096}}, high: {thinking: {type: enabled, budget_tokens: 12288}}}}
gemini: {}
xai: {}
deepseek: {reasoning: {none: {thinking: {type: disabled}}, minimal: {thinking: {type: enabled}, reasoning_effort: low}, medium: {thinking: {type: enabled}, reasoning_effort: high}, xhigh: {thinking: {type: enabled}, reasoning_effort: max}, other: {thinking: {type: enabled}, reasoning_effort: $effort}}}
openrouter: {reasoning: {none: {reasoning: {enabled: false}}, other: {reasoning: {effort: $effort}}}, always: {provider: {require_parameters: true}}}
vllm: {reasoning: {none: {chat_template_kwargs: {enable_thinking: false}}, other: {chat_template_kwargs: {enable_thinking: true}, reasoning_effort: $effort}}}
llama.cpp: {reasoning: {none: {chat_template_kwargs: {enable_thinking: false}}, other: {chat_template_kwargs: {enable_thinking: true}, reasoning_effort: $effort}}}
ollama: {}
huggingface: {output_tokens: 1024}
