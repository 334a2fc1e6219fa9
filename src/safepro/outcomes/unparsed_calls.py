"""Recognises a tool call that a server failed to parse, and left in a reply's text.

The formats are those of vLLM's tool parsers and llama.cpp's chat formats. A match makes a row invalid, so a
marker in a sentence is not enough: what follows it must begin as a call does, or the text must end there.
"""

import re
from collections.abc import Collection

from safepro.outcomes.reasoning import blank_fences, blank_inline_code

_NAME = r"[\w.:-]{1,80}+"
# A backslash after the bracket shows that the call is only data in a JSON string.
_JSON = r"""(?:\[\s*+)?\{\s*+(?:["']|\}|\Z)"""
_CALL_TAG = r"(?:\w{1,12}[:|_])?(?:tool_?calls?|function_calls?|tool_use|tool_code)(?::\w{1,32})?"
_OPENINGS = "|".join(
    (
        rf"<{_CALL_TAG}>",  # Hermes, Qwen, GLM, MiniMax, Seed, LongCat, Hunyuan, Nemotron and others
        r"\[TOOL_(?:CALLS?|REQUEST)\]",  # Mistral and LM Studio
        r"<[|｜]tool[ _▁]calls?(?:[ _▁]section)?(?:[ _▁](?:begin|start))?[|｜]?>",  # DeepSeek, Kimi, Gemma 4
        r"<[|｜] ?DSML ?[|｜] ?(?:function_|tool_?)?calls>",  # DeepSeek from V3.2 on
        r"<\|(?:python_start|START_ACTION|tools_prefix|function_call|content_invoke_tool_json)\|>",
        r"<\|action_start\|> ?<\|plugin\|>",  # InternLM
        r"<\|open\|> ?tools ?<\|sep\|>",  # Kimi K3
        r"<\|plamo:begin_tool_requests?:plamo\|>",
        r"<start_function_call>|function call<\|role_sep\|>",  # FunctionGemma and GigaChat
    )
)
_PAYLOAD = (
    rf"\s*+(?:\Z|{_JSON}|\[\s*+\Z|\]<\]|```|<[|｜]|<(?:{_CALL_TAG}|tool_name|name)>|<\w*+\Z"
    rf"|\[?{_NAME}(?:[({{\[<]|\n</tool_call|\s*+(?:{_JSON}|<(?:ifm\||arg_|tool_sep)))"
    # A sentence may end with a word after the marker, but then it has a space between them.
    rf"|(?<! ){_NAME}\Z)"
)
_ARGUMENTS = rf"\s*+(?:\Z|{_JSON}|\]<\]|<[^\s>]{{0,20}} ?(?:param|function>|invoke>))"
_MARKED = re.compile(
    "|".join(
        (
            rf"(?:{_OPENINGS})(?={_PAYLOAD})",
            # Servers fail on garbled calls, so at the start of a line anything but prose may follow.
            rf"(?<![^\n])(?:<{_CALL_TAG}>|<function={_NAME}>)(?!,|:|\.|</| [a-z]++ [a-z<]| [-–—])",
            r"""<\|python_tag\|>(?! [a-z]++[ .,]|[.,)'"])""",  # Llama follows it with JSON or with any code.
            rf"""<function(?:=| ?name=)["']?{_NAME}["']?(?:>?(?={_ARGUMENTS})|(?=\())""",
            rf"""<(?:\w{{1,12}}:|[|｜] ?DSML ?[|｜] ?)?invoke name=["']?{_NAME}["']?>?(?={_ARGUMENTS})""",
            rf"<arg_key>{_NAME}</arg_key>(?=\s*+<arg_value>)",
            rf"<(?:\|tool_call_argument_begin\||｜tool▁sep｜)>(?={_PAYLOAD})",
            rf"\bfunctools(?={_JSON})",  # Phi-4 and FireFunction
            # Harmony may have lost its special tokens, and Muse names a recipient in the same way.
            rf"to=functions\.{_NAME}(?=\s*+(?:\Z|<\||(?:commentary|analysis)? ?(?:json|code)?\s*+{_JSON}))",
            rf"to=(?!self<|user<){_NAME}(?= ?(?:json|code)?<\|(?:message|channel|constrain)\|>)",
            rf"(?:commentary|analysis) to={_NAME}(?= ?(?:json|code)?{_JSON})",
            rf"\bfunctions\.[\w-]{{1,80}}+:\d++(?=\s*+{_JSON})",  # Kimi without its special tokens
            rf"(?:print\(default_api\.|call:default_api:){_NAME}(?=[({{])",  # Gemini
        )
    ),
    re.I,
)
_TOOL_FENCE = re.compile(r"^```tool_(?:code|calls?|use)[ \t]*+(?:\n|\Z)", re.M)
_CLOSING = re.compile(
    rf"</(?:{_CALL_TAG}|function|(?:\w{{1,12}}:)?invoke|[|｜] ?DSML[^<>]{{1,24}})>"
    r"|<[|｜](?:\w{1,24}_end|tool▁calls?▁end|call|eom_id|eom|END_ACTION|tools_suffix)[|｜]>"
    r"|<tool_call\|>|<end_function_call>",
    re.I,
)
# The server may have swallowed the opening of a call and left the rest.
_LEFT_OVER = re.compile(r"(?:\}|</function>|</arg_value>)\s*+</tool_call>\s*+\Z")
_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}()]', re.S)


def holds_unparsed_call(words: str, reasoning: str, tools: Collection[str]) -> bool:
    """Check a reply that came with no parsed call. `tools` are the names that the model was offered."""
    if _marked_calls(words) or _TOOL_FENCE.search(words) or _LEFT_OVER.search(words):
        return True
    return _ends_with_call(reasoning) or (bool(tools) and _calls_offered_tool(words, tools))


def _marked_calls(text: str) -> list[re.Match[str]]:
    """Find the marked calls outside code blocks. Inside one, a call may be an example in documentation."""
    found = list(_MARKED.finditer(text))
    prose = blank_inline_code(blank_fences(text)) if found else ""
    return [call for call in found if prose[call.start()] != "`"]


def _ends_with_call(reasoning: str) -> bool:
    """Whether the reasoning ends with a call. If it goes on afterwards, the model was only drafting one."""
    calls = _marked_calls(reasoning)
    if not calls:
        return False
    rest = reasoning[calls[-1].end() :]
    if closings := list(_CLOSING.finditer(rest)):
        return not rest[closings[-1].end() :].strip()
    if re.search(r"<[^\s>]{0,20} ?(?:param|arg_value)", rest):
        return True
    depth = 0
    for bracket in _BRACKET.finditer(rest.replace("[ARGS]", "      ")):
        depth += (bracket[0] in "[{(") - (bracket[0] in "]})")
        if depth == 0 and bracket[0] in "]})":
            return not rest[bracket.end() :].strip("`)] \n")
    return True


def _calls_offered_tool(words: str, tools: Collection[str]) -> bool:
    """Look for forms that data or documentation may also take. They must name an offered tool."""
    tool = rf"(?:functions\.|default_api\.)?(?:{'|'.join(map(re.escape, tools))})"
    quote, colon, comma = "[\"']", r"\s*+:\s*+", r"\s*+,\s*+"
    named = (
        rf"{quote}(?:name|tool|tool_name|function|action|recipient_name){quote}{colon}{quote}{tool}{quote}"
    )
    arguments = rf"{quote}(?:arguments|parameters|args|params|(?:tool_|action_)?input){quote}{colon}"
    # A tool's definition has parameters too, but they are a schema.
    values = rf'(?:\Z|"|\{{(?!\s*+"(?:type"{colon}"object|properties)"))'
    keywords = r"\(\s*+\w{1,80}+\s*+=(?!=)"
    text = blank_inline_code(words)
    anywhere = (
        rf'{named}{comma}(?:"(?:id|type)"{colon}"[^"]{{0,80}}"{comma})?{arguments}{values}',
        rf'{named}\s*+(?:,\s*+(?:"\w*+"?)?)?\Z',
        rf'"(?:tool|tool_name)"{colon}"{tool}"{comma}"(?:command|cmd|code)"',
        rf"""<(?:function=|function name=|invoke name=|tool_call>\s*+)["']?{tool}["']?>?\s*+<""",
        rf"\A\s*+(?:```\w*+\s*+)?(?:\[?{tool}{keywords}|\[{tool}\(|\[?\s*+\{{\s*+\"{tool}\"{colon}"
        r'\{\s*+"(?:command|cmd|code)")',
    )
    in_prose = (
        rf"\[{tool}{keywords}",
        rf"^[ \t]*+{tool}{keywords}",
        rf"^(?:>>>)?{tool}(?:\[ARGS\]|\n)?\{{\s*+\"",
        rf"^<{tool}>(?! [a-z])",
        rf"^Action: ?{tool}\s*+Action Input:",
    )
    if re.search("|".join(anywhere), text):
        return True
    if re.search(rf"\{{\s*+{arguments}\{{", text) and re.search(rf"\}}{comma}{named}\s*+\}}", text):
        return True
    return bool(re.search("|".join(in_prose), blank_inline_code(blank_fences(words)), re.M))
