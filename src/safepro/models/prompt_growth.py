"""Notices the turn at which a server begins to drop a conversation's oldest messages."""

import json

from safepro.config.model import ModelSpec
from safepro.models.caveats import fewest_tokens, prompt_text
from safepro.models.requests import Request
from safepro.outcomes.truncation import SMALLEST_REAL_COUNT


class PromptGrowth:
    """Compares each prompt's token count with that of the turn before it.

    The task is the first message to be dropped. That is long before the whole prompt has fewer tokens than
    words, which is all that one request can show.
    """

    def __init__(self, spec: ModelSpec) -> None:
        self._window = spec.context_tokens
        self._applies = spec.trust_token_counts and self._window <= spec.service.drops_messages_up_to
        self._sizes: dict[int, tuple[int, int]] = {}  # tokens and bytes, by the hash of the tools and text

    def has_stalled(self, request: Request, tokens: int) -> bool:
        """Records the count, and says whether it grew by less than the words that this turn added."""
        if not self._applies or tokens < SMALLEST_REAL_COUNT:
            return False
        messages, tools = request.messages, json.dumps(request.settings.get("tools"))
        self._sizes[hash((tools, prompt_text(messages)))] = tokens, len(request.body)
        turn = max((n for n, message in enumerate(messages) if message["role"] == "assistant"), default=0)
        earlier, added = messages[:turn], prompt_text(messages[turn:])
        if not earlier or (size := self._sizes.get(hash((tools, prompt_text(earlier))))) is None:
            return False
        (before, bytes_before), bytes_added = size, len(added.encode())
        surely_fits = before + bytes_added / 2 < self._window
        # A scaffold may take out old pictures or reasoning, which leaves the text as it was.
        was_compacted = len(request.body) < bytes_before + bytes_added
        # Chat templates shrink a prompt on purpose too: some leave out the reasoning of earlier tool calls
        # once a user speaks again, and some show the tools only after a user's message.
        last_speakers = earlier[-1]["role"], messages[-1]["role"]
        if surely_fits or was_compacted or last_speakers == ("tool", "user"):
            return False
        hidden_tools = len(tools) / 2 if last_speakers == ("user", "tool") else 0
        return tokens < before - hidden_tools + 0.95 * fewest_tokens(added)
