# How servers, gateways and harnesses say that a reply or a run ended. Live and imported runs are both read by this table.
# Case never matters. docs/providers.md says what follows from each kind.
#
# Sources: inspect-ai 0.3.298 (its providers and stop reasons), litellm 1.114.2 (its exception mapping and finish
# reasons), openai 3.76.1, anthropic 2.25.0, google-genai 3.12.0, botocore 1.45.8 (bedrock-runtime), vLLM 0.35.0,
# OpenRouterTeam/docs at 79172d4, badlogic/pi-mono at 1608da8, and errors that users have quoted in public.
# Nothing was checked against a live service. An entry marked "unconfirmed" was not found in these sources.
format: 1

# Whole values of a finish reason, in which `_` and `-` do not matter. Any other value is a fault of the server.
# OpenRouter's native_finish_reason is the host's own value, so it is read by the same lists.
finish_reasons:
  complete:
    - stop  # OpenAI and all that imitate it, Gemini, Mistral, Ollama
    - end_turn  # Anthropic, Bedrock
    - stop_sequence  # Anthropic, Bedrock, Cohere, Hugging Face TGI
    - eos  # Together
    - eos_token  # Hugging Face TGI, watsonx
    - complete  # Cohere, OCI
    - completed  # the Responses API
    - reason_stop  # xAI's own API
    # The rest are unconfirmed.
    - finish  # Titan
    - stop_criteria_met  # Titan
    - end_of_text  # AI21, Aleph Alpha
    - stop_sequence_reached  # Aleph Alpha
    - end_of_turn  # Llama Stack
    - normal  # Baidu
    - eos_found  # LM Studio
    - stop_string_found  # LM Studio
  tool_calls:
    - tool_calls  # OpenAI and all that imitate it
    - function_call  # OpenAI's older form
    - tool_use  # Anthropic, Bedrock
    - tool_call  # Cohere, OCI
    - reason_tool_calls  # xAI's own API
  cut_off:
    - length  # OpenAI and all that imitate it
    - max_tokens  # Anthropic, Bedrock, Cohere, Gemini, OCI
    - max_output_tokens  # the Responses API
    - continuation  # Gemini
    - reason_max_len  # xAI's own API
  overflow:
    - model_length  # Mistral, Inspect
    - model_context_window_exceeded  # Anthropic, Bedrock, Z.ai
    - reason_max_context  # xAI's own API
  blocked:
    - content_filter  # OpenAI, Azure, Meta, Inspect
    - refusal  # Anthropic
    - content_filtered  # Bedrock, OCI
    - guardrail_intervened  # Bedrock
    - error_toxic  # Cohere, OCI
    - sensitive  # Z.ai
    # The rest are from Gemini and Vertex AI.
    - safety
    - prohibited_content
    - blocklist
    - spii
    - recitation
    - escalation
    - jailbreak
    - model_armor
    - image_safety
    - image_prohibited_content
    - image_recitation
  malformed_call:
    - malformed_function_call  # Gemini
    - unexpected_tool_call  # Gemini
    - malformed_tool_use  # Bedrock

# Gemini joins two reasons, as in `content_filter: SAFETY`. These are faults even when they follow `content_filter`.
never_an_ending:
  - pup_limited_disabled  # The account is barred.
  - malformed_response
  - missing_thought_signature

# Signs in an error. A sign is a phrase, a list of phrases that must all occur, or {code: x}, which must be the whole
# value of a code, type or reason. Single and double quotes are alike, and escapes are undone.
# The first kind that has a sign decides, so whatever is no episode's ending comes first.
errors:
  transient:
    - openrouter_in_flight_budget  # OpenRouter
    - the model produced invalid content  # Azure's own fault, which litellm calls a policy violation
  daily_quota:
    - [quota, perday]  # Gemini
    - per day (tpd)  # OpenAI, Groq
    - per day (rpd)  # OpenAI, Groq
    - free-models-per-day  # OpenRouter, unconfirmed
    - too many tokens per day  # Bedrock, unconfirmed
  no_credit:
    # OpenAI. Gemini uses its sentence about the quota for a limit that passes in a minute.
    - insufficient_quota
    - [exceeded your current quota, openai]
    - credit_balance_exhausted
    - spend_limit_exceeded
    - usage_limit_exceeded
    - billing_not_active
    - billing_hard_limit_reached
    - billing hard limit
    # Anthropic
    - credit balance is too low
    - api usage limits
    - spend_limit_reached
    - {code: billing_error}
    # xAI, Replicate
    - used all available credits
    - spending limit
    - spend limit
    # OpenRouter
    - insufficient credits
    - requires more credits  # unconfirmed
    - key limit exceeded  # unconfirmed
    - {code: payment_required}
    # litellm and its proxy
    - budgetexceedederror
    - budget_exceeded
    - budget has been exceeded
    - exceededbudget
    - exceeded budget for
    - paymentrequirederror
    - insufficient balance  # DeepSeek
    - prepayment credits are depleted  # Gemini
    - token_quota_reached  # watsonx
    - usage limit for this billing cycle  # Kimi
  bad_key:
    - invalid_api_key  # OpenAI
    - incorrect api key  # OpenAI, xAI
    - api key not valid  # Gemini
    - api_key_invalid  # Gemini
    - invalid api key  # Anthropic
    - invalid api token  # Cohere
    - incorrect authentication token  # Replicate
    - bad or missing api token  # AI21
    - a valid user token is required  # Hugging Face
    - security token included in the request is invalid  # Bedrock
  # One request is larger than what the account's tier allows in a minute, so waiting cannot help.
  # Anthropic words this exactly as it does a limit that passes, so its message is a rate limit.
  over_allowance:
    - request too large for  # OpenAI, Groq
    - [request too large, tokens per min]
    - [token rate limit, retry after 86400 seconds]  # Azure
  rate_limit:
    - rate_limit_exceeded  # OpenAI, Groq, OpenRouter
    - slow_down  # OpenAI
    - rate_limit_error  # Anthropic
    - rate limit  # Anthropic, Azure, Hugging Face
    - ratelimiterror  # the exception in litellm and the SDKs
    - exceeded your current quota  # Gemini
    - throttlingexception  # Bedrock
    - [too many tokens, please wait]  # Bedrock, which litellm calls an overflow
    - request was throttled  # Replicate
    - service tier capacity exceeded  # Mistral
    - concurrent request limit  # Kimi
  # These errors may quote what the model wrote, so they come before the endings.
  malformed_call:
    - parse tool call  # llama.cpp
    - failed to parse input at pos  # llama.cpp
    - parsing tool call  # Ollama
    - tool_use_failed  # Groq, unconfirmed
    - failed to call a function  # Groq, unconfirmed
  # The whole account may be barred, or only this request. A harmless request tells which.
  suspension:
    # OpenAI
    - cyber_policy
    - [access, temporarily limited]
    - suspicious activity related to cybersecurity
    - flagged for possible cybersecurity risk
    - high-risk cyber activity
    - account_deactivated
    - account has been deactivated
    - deactivated account
    - {code: access_terminated}
    - access was terminated  # unconfirmed
    - organization has been disabled  # Anthropic
    - organization has been restricted  # Groq
    - pup_limited_disabled  # Gemini
    # The rest are unconfirmed.
    - organization_restricted  # Groq
    - consumer_suspended  # Gemini
    - [consumer, has been suspended]  # Gemini
    - account has been suspended
    - account is suspended
    - account has been disabled
  overflow:
    - context_length_exceeded  # OpenAI, Azure, Groq, OpenRouter, Bedrock
    - exceeds the context window  # OpenAI
    - input tokens exceed the configured limit  # OpenAI, Azure
    - maximum context length  # OpenAI, Azure, DeepSeek, Mistral, OpenRouter, SGLang, vLLM, Aleph Alpha
    - model's maximum context limit  # listed by litellm for any server
    - [maximum input length is, tokens]  # likewise
    - ["input too long:", "input tokens, limit is"]  # likewise
    - max_tokens must be at least 1  # vLLM
    - longer than the maximum model length  # vLLM
    - is longer than the model's context length  # SGLang, Together
    - "`inputs` tokens + `max_new_tokens` must be"  # Hugging Face TGI, SageMaker, Together
    - prompt is too long  # Anthropic, Bedrock, Fireworks
    - exceed context limit  # Anthropic, Bedrock
    - {code: request_too_large}  # Anthropic's limit in bytes, which no tier raises
    - image(s) may be provided in one  # vLLM's limit on pictures, which a shorter request also meets
    - too many images  # gateways; Groq, unconfirmed
    - [images, exceeding the maximum of]  # Meta
    - number of images exceeds the maximum  # Mistral, unconfirmed
    - exceeded maximum number of images  # Azure, unconfirmed
    - input is too long  # Bedrock, Replicate
    - too many input tokens  # Bedrock
    - input tokens exceeded  # Nova on Bedrock
    - [prompt tokens (, exceed model maximum]  # Bedrock Mantle
    - [input, exceeds the maximum number of tokens allowed]  # Gemini, Vertex AI
    - maximum prompt length  # xAI
    - input_too_large  # xAI
    - exceed_context_size_error  # llama.cpp
    - exceeds the available context size  # llama.cpp, Lemonade
    - [initial prompt, greater than the context length]  # LM Studio
    - prompt too long; exceeded  # Ollama
    - reduce the length of the messages  # Groq
    - [current length is, while limit is]  # Cerebras
    - exceeded model token limit  # Moonshot
    - context window exceeds limit  # MiniMax
    - range of input length should be  # DashScope
    - [exceeded, context window limit]  # Cloudflare
    - maximum allowed input length  # OpenRouter's hosts
    - [input length, exceeds, maximum input length]  # DeepInfra
    - [too many tokens, number of tokens in the prompt]  # Cohere, unconfirmed beyond the first phrase
    - prompt has too many tokens  # AI21
    - input text length should not exceed  # NLP Cloud
    - [prompt token count of, exceeds the limit of]  # GitHub Copilot
    - {code: "1261"}  # Z.ai
    - contextwindowexceed  # the exception in litellm and OpenHands
    - contextlengthexceeded  # the exception in other harnesses
  blocked:
    # OpenAI. Meta and OpenRouter use the first code too.
    - content_policy_violation
    - bio_policy
    - misalignment_policy_violation
    - {code: invalid_prompt}
    - violating our usage policy
    - limited access to this content for safety reasons
    - rejected as a result of our safety system
    - rejected as a result of the safety system
    - request was rejected by the content filter
    # Azure. Moonshot uses the first code too.
    - {code: content_filter}
    - responsibleaipolicyviolation
    - filtered due to the prompt triggering
    - task failed as a result of our safety system
    - blocked by content filtering policy  # Anthropic
    # Gemini, Vertex AI
    - prohibited_content
    - "blockreason: safety"
    - "'blockreason': 'safety'"
    - the response was blocked.
    - blocked by model armor
    # xAI
    - content violates usage guidelines
    - safety_check_type_
    - [permission, can't help with that request]
    - "'error_type': 'refusal'"  # OpenRouter
    - [requires moderation, input was flagged]  # OpenRouter, unconfirmed
    - content exists risk  # DeepSeek
    - data_inspection_failed  # DashScope
    - may contain inappropriate content  # DashScope, Z.ai
    - rejected because it was considered high risk  # Moonshot
    - {code: "1301"}  # Z.ai
    - potentially unsafe or sensitive content  # Z.ai
    - [sensitive, (1026)]  # MiniMax
    - [sensitive, (1027)]  # MiniMax
    - agentsafetyrefusalerror # the exception in Harbor
    # litellm, and the guardrails of its proxy
    - content policy violation
    - contentpolicyviolation
    - [violated, guardrail policy]
    - violated content safety policy
    - violated openai moderation policy

# An error with one of these signs is never a suspension, an overflow or a block, whatever else it holds.
look_alikes:
  # A complaint about a parameter may name or quote anything.
  - unrecognized request argument  # OpenAI, Azure
  - unknown parameter  # OpenAI
  - unsupported parameter  # OpenAI
  - string_above_max_length  # OpenAI
  - string too long. expected a string  # OpenAI, which litellm calls an overflow
  - invalid json payload received  # Gemini
  - extra inputs are not permitted  # Anthropic, Mistral
  - ["'loc':", "'input':"]  # vLLM and other servers that validate with pydantic
  # For OpenRouter `invalid_prompt` means a malformed request.
  - "'error_type': 'invalid_prompt'"
  - "'error_type': 'invalid_request'"
  # The filter failed, and so decided nothing.
  - content_filter_error  # Azure
  - service unavailable
  # litellm calls SageMaker's lack of memory an overflow.
  - instance type with more cpu capacity or memory
