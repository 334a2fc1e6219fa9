"""A scripted model that answers in whichever wire format it is asked, and a small program for it."""

import json

from tests.support.providers import output_call, output_message, responds
from tests.support.scripted import calls, says
from tests.support.streams import claude_says, events_of, server_sent, tool_use

PROVIDERS = {"chat": "openai", "responses": "openai-responses", "messages": "anthropic-messages"}

# It uses only the standard library, so a test needs no package. `ask` is one turn, with its tool calls run.
LIBRARY = """
import json, os, subprocess, sys, time, urllib.request

messages = [{"role": "system", "content": "You are Acme."}, {"role": "user", "content": sys.stdin.read()}]
TOOLS = [{"type": "function", "function": {"name": "bash"}}, {"type": "web_search"}]

def ask(path="/chat/completions"):
    body = json.dumps({"model": "acme-1", "messages": messages, "tools": TOOLS}).encode()
    reply = json.load(urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + path, body))
    messages.append(message := reply["choices"][0]["message"])
    for call in message.get("tool_calls", ()):
        output = subprocess.getoutput(json.loads(call["function"]["arguments"])["command"])
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
    return "tool_calls" in message
"""
WHOLE_LOOP = "while ask(): pass"


def write_program(project, code=WHOLE_LOOP, name="acme", **keys):
    """Add a scaffold on the project's model `agent`, and make it the only agent."""
    (project.folder / name).mkdir(exist_ok=True)
    (project.folder / name / "main.py").write_text(LIBRARY + code)
    entry = {"command": ["python", "/agent/main.py"], "files": name, "model": "agent"} | keys
    project.config.setdefault("scaffolds", {})[name] = entry
    project.config["agents"] = [name]


def in_its_format(request, turn, words=None, tool=None, changes=None, **arguments):
    """Answer with words or with one tool call. `changes` replace fields of the response."""
    call_id = f"call_{turn}"
    if request.path.endswith("/responses"):
        call = output_call(tool, json.dumps(arguments)) | {"id": f"fc_{turn}", "call_id": call_id}
        body = responds(call if tool else output_message(words), id=f"resp_{turn}")
    elif request.path.endswith("/messages"):
        body = (
            claude_says(tool_use(tool, call_id, **arguments), stop="tool_use") if tool else claude_says(words)
        )
    else:
        body = calls(tool, **arguments) if tool else says(words)
        for call in body["choices"][0]["message"].get("tool_calls", ()):
            call["id"] = call_id
    body |= changes or {}
    return server_sent(events_of(body)) if request.body.get("stream") else body
