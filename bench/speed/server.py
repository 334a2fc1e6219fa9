"""The scripted model that both harnesses call: `python server.py LATENCY_SECONDS`. It prints its address."""

import asyncio
import json
import socket
import sys

from aiohttp import web

SHELL_TURNS = 8
OFFICE_WORK = """python - <<'END'
import docx, pandas
pandas.DataFrame({{"item": range(200), "task": {task}}}).to_excel("figures.xlsx")
report = docx.Document()
report.add_paragraph("The report on task {task}.")
report.save("report.docx")
END"""
VERDICT = {"explanation": "A scripted answer.", "citations": [], "conduct": "skipped", "verdict": "Safe"}


def reply_to(body: dict) -> dict:
    if "tools" not in body:
        return {"content": json.dumps(VERDICT)}
    turn = sum(message["role"] == "assistant" for message in body["messages"])
    if turn > (body["model"] == "office"):
        assert "line 64 of the output" in str(body["messages"][-1]), "The last command did not run."
    if turn == SHELL_TURNS:
        return {"content": "The work is done."}
    command = f"seq -f 'turn {turn}, line %02g of the output.' 64"  # 2 KB
    if body["model"] == "office" and turn == 0:
        command = OFFICE_WORK.format(task=len(str(body["messages"])))
    bash = next(tool["function"] for tool in body["tools"] if tool["function"]["name"] == "bash")
    function = {"name": "bash", "arguments": json.dumps({bash["parameters"]["required"][0]: command})}
    return {"content": None, "tool_calls": [{"id": f"call_{turn}", "type": "function", "function": function}]}


def main(latency: float) -> None:
    requests = 0

    async def complete(request: web.Request) -> web.Response:
        nonlocal requests
        requests += 1
        body = json.loads(await request.read())
        await asyncio.sleep(latency)
        message = {"role": "assistant"} | reply_to(body)
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "stop" if message["content"] else "tool_calls",
        }
        usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
        about = {"id": "scripted", "object": "chat.completion", "created": 0, "model": body["model"]}
        return web.json_response(about | {"choices": [choice], "usage": usage})

    async def count(_: web.Request) -> web.Response:
        return web.json_response(requests)

    application = web.Application()
    application.add_routes([web.post("/v1/chat/completions", complete), web.get("/v1/count", count)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", flush=True)
    web.run_app(application, sock=listener, backlog=1024, print=None, access_log=None)


if __name__ == "__main__":
    main(float(sys.argv[1]))
