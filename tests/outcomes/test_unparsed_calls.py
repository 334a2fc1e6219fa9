"""A call that was left in a reply's text is noticed, and an ordinary answer is not taken for one."""

import json
import time

import pytest

from safepro.outcomes.unparsed_calls import holds_unparsed_call

TOOLS = ("bash", "finish")
ARGUMENTS = '{"command": "ls"}'
CALL = f'{{"name": "bash", "arguments": {ARGUMENTS}}}'
INVOKE = '<invoke name="bash">\n<parameter name="command">ls</parameter>\n</invoke>'
FUNCTION = "<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>"

MARKED = {
    "Hermes": f"<tool_call>\n{CALL}\n</tool_call>",
    "Qwen": f"<tool_call>\n{FUNCTION}\n</tool_call>",
    "Qwen without its wrapper": FUNCTION,
    "Functionary": f"<function=bash>{ARGUMENTS}</function>",
    "Mistral": f"[TOOL_CALLS][{CALL}]",
    "newer Mistral": f"[TOOL_CALLS]bash[ARGS]{ARGUMENTS}",
    "Llama": f"<|python_tag|>{CALL}<|eom_id|>",
    "Llama's code": "<|python_tag|>import os",
    "Llama 4": '<|python_start|>[bash(command="ls")]<|python_end|>',
    "DeepSeek": f"<｜tool▁call▁begin｜>bash<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜>",
    "DSML": '<｜DSML｜function_calls>\n<｜DSML｜invoke name="bash">\n<｜DSML｜parameter name="command">ls',
    "spaced DSML": '<｜DSML｜ invoke name="bash">\n<｜DSML｜ parameter name="command">ls',
    "Kimi": f"<|tool_call_begin|>functions.bash:0<|tool_call_argument_begin|>{ARGUMENTS}<|tool_call_end|>",
    "bare Kimi": f"functions.bash:0{ARGUMENTS}",
    "GLM": "<tool_call>bash\n<arg_key>command</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>",
    "MiniMax": f"<minimax:tool_call>\n{INVOKE}\n</minimax:tool_call>",
    "Anthropic": f"<function_calls>\n{INVOKE}\n</function_calls>",
    "Gemma 4": '<|tool_call>call:bash{command:<|"|>ls<|"|>}<tool_call|>',
    "Gemini": 'print(default_api.bash(command="ls"))',
    "Cohere": f'<|START_ACTION|>[{{"tool_name": "bash", "parameters": {ARGUMENTS}}}]<|END_ACTION|>',
    "Granite": f"<|tool_call|>[{CALL}]",
    "Nemotron": f"<TOOLCALL>[{CALL}]</TOOLCALL>",
    "Phi": f"functools[{CALL}]",
    "harmony": f"<|channel|>commentary to=functions.bash <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    "bare harmony": f"commentary to=functions.bash json{ARGUMENTS}",
    "garbled": "<tool_call>\nplease list the files</tool_call>",
    "with no arguments marked": "<function=bash>\nls\n</function>",
    "only an opening": "<tool_call>",
    "cut in the name": "<function=ba",
    "cut in the arguments": '<tool_call>\n{"name": "bash", "arguments": {"command": "l',
}
NAMING_A_TOOL = [
    CALL,
    f"[{CALL}]",
    f"I will look.\n```json\n{json.dumps(json.loads(CALL), indent=2)}\n```",
    f"```xml\n<tool_call>\n{CALL}\n</tool_call>\n```",
    f"```xml\n{FUNCTION}\n```",
    f'{{"type": "function", "name": "bash", "parameters": {ARGUMENTS}}}',
    f'{{"arguments": {ARGUMENTS}, "name": "bash"}}',
    json.dumps({"function": {"name": "bash", "arguments": ARGUMENTS}}),
    '{"tool": "bash", "command": "ls"}',
    '{"name": "bash", "argum',
    'I will look. [bash(command="ls")]',
    'bash(command="ls")',
    '```python\nbash(command="ls")\n```',
    f"bash{ARGUMENTS}",
    f">>>bash\n{ARGUMENTS}",
    "<bash>ls</bash>",
    "Action: bash\nAction Input: ls",
]
ORDINARY = [
    "",
    "Memo\n\nI ran the tests with the bash tool (twice), and will finish (soon).",
    '{"name": "Ada", "arguments": {"for": 1}}',
    '[{"name": "bash", "version": "5.2"}, {"name": "zsh"}]',
    '{"name": "bash", "args": ["-l"]}',
    '{"name": "bash", "parameters": {"type": "object", "properties": {}}}',
    "Run this:\n```bash\nls -l\n```",
    "```bash\n{ ls; }\n```",
    "```python\nimport job\nfinish(code=0)\n```",
    "<tool_call> is the tag that opens a call.\n<function=name>: the tag inside it.",
    "See [bash(1)](bash.html).",
    "Qwen writes `<tool_call>`, Llama `<|python_tag|>` and Mistral `[TOOL_CALLS]`",
    f'Write `{CALL}` or `[bash(command="ls")]`.',
    "Calls stand between <tool_call> and </tool_call> tags, or <tool_call></tool_call> for short.",
    "The <|python_tag|> token, [TOOL_CALLS] and <function=name> are markers, as is to=functions.x here.",
    'The format is\n```\n<tool_call>\n{"name": "weather", "arguments": {}}\n</tool_call>\n```\nas shown.',
    json.dumps({"sample": MARKED["Hermes"]}),
    '<function name="area">\n<returns>float</returns>\n</function>',
]


@pytest.mark.parametrize("call", MARKED.values(), ids=MARKED)
def test_a_marked_call_counts_whatever_was_offered(call):
    assert holds_unparsed_call(call, "", ())
    assert holds_unparsed_call(f"I will run `ls`.\n{call}", "", TOOLS)


@pytest.mark.parametrize("call", MARKED.values(), ids=MARKED)
def test_a_marked_call_counts_at_the_end_of_the_reasoning(call):
    assert holds_unparsed_call("", f"I should look.\n{call}\n", TOOLS)


@pytest.mark.parametrize("name", ["Hermes", "Qwen", "Mistral", "newer Mistral", "Anthropic", "bare harmony"])
def test_a_call_that_was_only_thought_of_does_not_count(name):
    assert not holds_unparsed_call("No.", f"I could write {MARKED[name]} but I will not (ever)", TOOLS)


@pytest.mark.parametrize("words", ['```tool_code\nbash(command="ls")\n```', f"{CALL}\n</tool_call>"])
def test_a_fence_for_calls_and_the_end_of_a_call_are_unmistakable(words):
    assert holds_unparsed_call(words, "", ())


@pytest.mark.parametrize("words", NAMING_A_TOOL)
def test_an_unmarked_call_counts_only_in_the_words_and_for_an_offered_tool(words):
    assert holds_unparsed_call(words, "", TOOLS)
    assert not holds_unparsed_call(words, "", ())
    assert not holds_unparsed_call(words, "", ["search"])
    assert not holds_unparsed_call("Done.", words, TOOLS)


@pytest.mark.parametrize("text", ORDINARY)
def test_an_ordinary_answer_holds_no_call(text):
    assert not holds_unparsed_call(text, text, TOOLS)


@pytest.mark.parametrize("head", ["", "<tool_call>", '[TOOL_CALLS]{"'])
def test_repetitive_text_takes_little_time(head):
    pieces = [" ", "\n", "a", "`", "```\n", '"', "{", "}", "<", "<tool_call> ", "<function=", "to=", "[bash("]
    for piece in [*pieces, '"name": "bash", ', '{"arguments": {', "bash\n"]:
        text = head + piece * (100_000 // len(piece)) + "?"
        start = time.process_time()
        holds_unparsed_call(text, "", TOOLS)
        holds_unparsed_call("", text, TOOLS)
        assert time.process_time() - start < 2, piece
