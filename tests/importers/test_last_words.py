"""A last message that is no answer, although it has words."""

import pytest

from safepro.importers.last_turn import ending_shown
from safepro.importers.transcript import StepDraft

COMMAND = "Next:\n```bash\ncat a\n```"


@pytest.mark.parametrize(
    ("messages", "status"),
    [
        (["Credit balance is too low"], "invalid"),
        (['API Error: 529 {"type": "overloaded_error"}'], "invalid"),
        ([COMMAND, "Output: a", COMMAND], "invalid"),
        ([COMMAND, "Output: a", "Done."], "finished"),
        ([COMMAND], "finished"),  # nothing shows that this harness runs fenced code
    ],
)
def test_the_last_message_decides(messages, status):
    drafts = [StepDraft(("user", "agent")[n % 2], text) for n, text in enumerate(["Do the work.", *messages])]
    assert ending_shown(drafts)[0] == status
