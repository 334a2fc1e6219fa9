"""A prompt near the window that shrinks for a sound reason is no overflow."""

import pytest

from safepro.agent.tool_specs import bash
from safepro.config.model import ModelSpec
from safepro.models.caveats import was_shortened
from safepro.models.chat import image_part, text_part
from safepro.models.prompt_growth import PromptGrowth
from safepro.models.requests import Composer
from tests.support.scripted import calls

SPEC = ModelSpec(model="m", provider="ollama", context_tokens=4096)
TOOLS = [bash.for_model()]
TASK = {"role": "user", "content": "Write the note."}
PICTURED = TASK | {"content": [text_part(TASK["content"]), image_part(bytes(9000), "image/png")]}
NOTED = [{"role": "assistant", "content": "Noted."}, {"role": "user", "content": "more " * 300}]


def ran(command, output="more " * 300):
    result = {"role": "tool", "tool_call_id": "call_1", "content": output}
    return [calls("bash", command=command)["choices"][0]["message"], result]


def stalls(first, second, tokens, tools=TOOLS):
    """The first prompt has 3,600 tokens."""
    growth, composer = PromptGrowth(SPEC), Composer(SPEC)
    growth.has_stalled(composer.compose(first, TOOLS), 3600)
    return growth.has_stalled(composer.compose(second, tools), tokens)


def test_a_template_may_hide_the_tools_after_the_first_call_but_no_more_than_that():
    first = [TASK, *ran("ls")]
    assert not stalls([TASK], first, 3800)
    assert stalls([TASK], first, 2000)
    assert stalls(first, [*first, *ran("ls")], 3800)


@pytest.mark.parametrize(
    ("first", "tools", "is_overflow"), [(TASK, TOOLS, True), (TASK, [], False), (PICTURED, TOOLS, False)]
)
def test_a_scaffold_may_take_out_its_tools_or_old_pictures(first, tools, is_overflow):
    assert stalls([first], [TASK, *NOTED], 3000, tools) == is_overflow


def test_the_escapes_in_a_calls_arguments_are_not_taken_for_words():
    first = [TASK, *ran("ls")]
    assert not stalls(first, [*first, *ran("echo " + "报告" * 200, "")], 3850)
    assert not was_shortened(SPEC, [TASK, *ran("echo " + "报告" * 1000, "")], 1200)
