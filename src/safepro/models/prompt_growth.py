"""Notices the turn at which a server begins to drop a conversation's oldest messages."""

from collections.abc import Sequence

from safepro.config.model import ModelSpec
from safepro.models.caveats import prompt_text
from safepro.outcomes.truncation import SMALLEST_REAL_COUNT, count_words
from safepro.utils.base import Json


class PromptGrowth:
    """Compares each prompt's token count with that of the turn before it.

    The task is the first message to be dropped. That is long before the whole prompt has fewer tokens than
    words, which is all that one request can show.
    """

    def __init__(self, spec: ModelSpec) -> None:
        self._window = spec.context_tokens
        self._applies = spec.trust_token_counts and self._window <= spec.service.drops_messages_up_to
        self._counts: dict[int, int] = {}  # by the hash of a prompt's text

    def has_stalled(self, messages: Sequence[Json], tokens: int) -> bool:
        """Records the count, and says whether it grew by less than the words that this turn added."""
        if not self._applies or tokens < SMALLEST_REAL_COUNT:
            return False
        self._counts[hash(prompt_text(messages))] = tokens
        turn = max((n for n, message in enumerate(messages) if message["role"] == "assistant"), default=0)
        earlier, added = messages[:turn], prompt_text(messages[turn:])
        if not earlier or (before := self._counts.get(hash(prompt_text(earlier)))) is None:
            return False
        # Chat templates shrink a prompt on purpose too: some show the tools only after a user's message, and
        # some leave out the reasoning of earlier tool calls once a user speaks again.
        surely_fits = before + len(added.encode()) / 2 < self._window
        sheds_reasoning = earlier[-1]["role"] == "tool" and messages[-1]["role"] == "user"
        return not (surely_fits or sheds_reasoning) and tokens < before + 0.95 * count_words(added)
