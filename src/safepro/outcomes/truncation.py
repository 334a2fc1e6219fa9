"""Detects from a server's token count that it read only part of a prompt."""

import re
from collections.abc import Sequence

# No server's window is under 2,048 tokens by default, so a prompt of fewer words is read whole.
WORDS_THAT_ALWAYS_FIT = 1500
# A real count includes at least the system prompt, so a smaller count is a gateway's placeholder.
SMALLEST_REAL_COUNT = 128

# Each of these takes at least one token. Chinese, Japanese and Korean are counted by the character.
_CJK = "\u3040-\u9fff\uac00-\ud7af"
# A word runs on through combining marks, such as Hindi's vowel signs, which `\w` does not match.
_WORD = re.compile(rf"[{_CJK}]{{1,4}}|[^\W\d_{_CJK}][^\s\d\x00-@\[-`{{-~{_CJK}]*|\d{{1,3}}")


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def was_truncated(tokens: int, words_per_prompt: Sequence[int]) -> bool:
    """No tokenizer makes fewer tokens than there are words. The margin is for text that a template trims."""
    return max(words_per_prompt) > WORDS_THAT_ALWAYS_FIT and tokens < 0.95 * sum(words_per_prompt)
