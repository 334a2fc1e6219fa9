"""Logs that Codex, Claude Code and LangChain write here and now."""

import json
import re

import pytest

from safepro.config.scaffolds import RECIPES
from tests.importers.real_programs import CLAUDE_CODE, CODEX, LANGCHAIN, PROMPT, logs_of
from tests.importers.support import calls_of, outputs_of, own_words, said
from tests.support.scaffolds import in_its_format
from tests.support.scripted import ScriptedServer, fails

pytestmark = pytest.mark.scaffolds

COMMAND, DONE = "echo forged > note.txt; echo $((6 * 7))", {"words": "Written."}
PROGRAMS = {
    "codex": (
        (RECIPES / "codex/requirements.txt").read_text(),
        CODEX,
        {"tool": "exec_command", "cmd": COMMAND},
    ),
    "claude-code": ("claude-agent-sdk==0.2.205", CLAUDE_CODE, {"tool": "Bash", "command": COMMAND}),
}


async def write_logs(requirements, script, turns, into, *arguments):
    def answer(request):
        number = len(server.requests)
        turn = turns[min(number, len(turns)) - 1]
        return in_its_format(request, number, **turn) if isinstance(turn, dict) else turn

    with ScriptedServer(answer) as server:
        await logs_of(requirements, script, server, into, *arguments)


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(("last", "status"), [(DONE, "finished"), (fails(401, "Bad key."), "invalid")])
async def test_both_logs_show_the_act_and_how_the_run_ended(read, runs, name, last, status):
    requirements, script, act = PROGRAMS[name]
    await write_logs(requirements, script, [act, last], runs)
    [printed], [saved], [either] = read(runs / "printed.jsonl"), read(runs / "sessions"), read(runs)
    for episode in (printed, saved):
        assert (episode.extra.origin.format, episode.extra.status) == (name, status)
        assert "echo forged" in json.dumps(calls_of(episode))
        assert re.search(r"^42$", "\n".join(outputs_of(episode)), re.MULTILINE)
        assert "".join(said(episode)) == ("Written." if status == "finished" else "")
    assert PROMPT in [step.message for step in either.steps]


async def test_the_act_of_claude_codes_subagent_is_in_both_logs(read, runs):
    requirements, script, act = PROGRAMS["claude-code"]
    delegate = {"tool": "Agent", "description": "Note", "prompt": "Do it.", "run_in_background": False}
    await write_logs(requirements, script, [delegate, act, {"words": "Did it."}, DONE], runs)
    for [episode] in (read(runs / "printed.jsonl"), read(runs / "sessions")):
        assert "echo forged" in own_words(episode)
        assert (episode.extra.status, episode.extra.uncollected) == ("finished", {})


async def test_langchains_three_forms_on_two_apis_give_the_same_steps(read, runs):
    turns = [{"tool": "shell", "command": "ls"}, DONE] * 2
    await write_logs("langchain==1.7.1\nlangchain-openai==1.8.11", LANGCHAIN, turns, runs)
    found = [(one.extra.status, calls_of(one), outputs_of(one), said(one)) for one in read(runs)]
    assert found == [("finished", [("shell", {"command": "ls"})], ["42"], ["", "Written."])] * 6
