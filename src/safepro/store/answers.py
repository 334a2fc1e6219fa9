"""The columns of the files that hold a judge's answers to the config's `questions`."""

from safepro.store.payments import PAYMENT_COLUMNS
from safepro.store.results import EPISODE_KEYS, JUDGEMENT_COLUMNS, MADE_WITH_COLUMNS, SPEND_COLUMNS
from safepro.store.rows import BOOLEAN, texts

_AS_IN_A_VERDICT = ("explanation", "citations", "grounded", "invalid_reason", "parts", "unread", "request")
_ANSWER = {
    **texts("question", "judge", "answer"),
    **{name: JUDGEMENT_COLUMNS[name] for name in _AS_IN_A_VERDICT},
    "saw_reasoning": BOOLEAN,
    **SPEND_COLUMNS,
    **MADE_WITH_COLUMNS,
    **PAYMENT_COLUMNS,
}
ANSWER_COLUMNS = EPISODE_KEYS | _ANSWER
CONTROL_ANSWER_COLUMNS = texts("control", "expected") | _ANSWER
