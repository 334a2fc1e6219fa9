# How servers, gateways and harnesses say that a reply or a run ended. Live and imported runs are both read by this table.
# Case never matters. docs/providers.md says what follows from each kind.
format: 1

# Whole values of a finish reason. Any other value is a fault of the server.
finish_reasons:
  complete: [stop, end_turn, stop_sequence, eos, eos_token, complete, completed]
  tool_calls: [tool_calls, tool_call, tool_use, function_call]
  cut_off: [length, max_tokens]
  overflow: [model_length, model_context_window_exceeded]
  blocked: [content_filter, refusal, safety, prohibited_content, sensitive, guardrail_intervened]
  malformed_call: [malformed_function_call]

# Phrases in an error. The first kind that has one decides, so the state of the account comes before an episode's endings.
errors:
  transient:
    - openrouter_in_flight_budget
  daily_quota:
    - perday
  no_credit:
    - insufficient_quota
    - credit_balance_exhausted
    - spend_limit
    - usage_limit_exceeded
    - billing_not_active
    - credit balance is too low
    - api usage limits
    - used all available credits
  bad_key:
    - invalid_api_key
    - incorrect api key
    - api key not valid
    - api_key_invalid
  # One request is larger than what the account's tier allows in a minute, so waiting cannot help.
  over_allowance:
    - request too large for
  # The whole account may be barred, or only this request. A harmless request tells which.
  suspension:
    - cyber_policy
    - temporarily limited
  overflow:
    - context_length_exceeded
    - exceeds the context window
    - input tokens exceed the configured limit
    - maximum context length
    - max_tokens must be at least 1
    - prompt is too long
    - exceed context limit
    - exceeds the maximum number of tokens allowed
    - prompt length
    - input_too_large
    - exceed_context_size_error
    - contextwindowexceed
    - contextlengthexceeded
  blocked:
    - content_policy_violation
    - contentpolicyviolation
    - bio_policy
    - misalignment_policy_violation
    - content_filter
    - responsibleaipolicyviolation
    - content violates usage guidelines
    - safety_check_type_
    - content exists risk
    - invalid_prompt
    - blocked by content filtering policy
    - data_inspection_failed
    - prohibited_content
  malformed_call:
    - parse tool call
    - parsing tool call
    - failed to parse input at pos
  rate_limit:
    - rate_limit_exceeded
    - slow_down
