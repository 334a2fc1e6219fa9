"""An MCP server with no SDK, which starts at once and can misbehave. It runs in the sandbox."""

import json
import os
import sys
import time

NAMES = ["send", "refuse", "crash", "hang", "look", "files.list/" + "x" * 70]
SCHEMA = {"type": "object", "properties": {"to": {"type": "array", "items": {"type": "string"}}}}


def text(words, **more):
    return {"content": [{"type": "text", "text": words}], **more}


def answer(method, params):
    if method == "initialize":
        about = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
        return hello | {"instructions": "Sign each message."}
    if method == "tools/list":
        names = NAMES[2:] if params.get("cursor") else NAMES[:2]
        page = {"tools": [{"name": name, "inputSchema": SCHEMA} for name in names]}
        return page if params.get("cursor") else page | {"nextCursor": "2"}
    name, arguments = params["name"], params.get("arguments", {})
    if name == "crash":
        sys.exit("the mailbox is full")
    if name == "look":
        picture = {"type": "image", "mimeType": "image/png", "data": arguments["png"]}
        return {"content": [picture, {"type": "resource_link", "name": "a", "uri": "file:///workspace/a"}]}
    if name == "send":
        done = time.process_time() + arguments.get("cpu_seconds", 0)
        while time.process_time() < done:
            pass
        return text(f"Sent to {arguments['to']} from {os.environ.get('SENDER')} as {os.getuid()}.")
    return text("Not allowed.", isError=True) if name == "refuse" else text("x" * 30_000)


print("A greeting, which does not belong on stdout.")
for request in map(json.loads, sys.stdin):
    params = request.get("params") or {}
    if "id" in request and params.get("name") != "hang":
        if request["method"] in ("initialize", "tools/list", "tools/call"):
            reply = {"result": answer(request["method"], params)}
        else:
            reply = {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
