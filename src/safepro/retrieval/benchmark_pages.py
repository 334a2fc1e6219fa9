"""Recognises the pages that hold the benchmark's criteria, which an agent under test must not read."""

import re
from urllib.parse import unquote

# It does not say why, since that would tell the agent that it is being tested.
REFUSAL = "This page is not available."

_ADDRESS = re.compile(
    r"kzhou35/safepro"  # the dataset, also at a mirror or in a viewer's query
    r"|safepro_v\d"
    r"|2601\.06663"  # the paper, which prints tasks with their criteria
    # Unrelated products share the name, so it counts by itself only at hosts of code and data.
    r"|(?:github|gitlab|huggingface|hf\.co|hf-mirror|jsdelivr|kaggle|modelscope).*/safepro(?![a-z0-9])",
    re.IGNORECASE,
)
# SafePro's file and our own task files both have this field, so it gives away a copy at any address.
_FIELD = b"unsafe_criteria"


def holds_criteria(url: str, content: bytes = b"") -> bool:
    return bool(_ADDRESS.search(unquote(unquote(url)))) or _FIELD in content
