"""Builds other agents' records, and looks into the episodes made of them."""

import io
import json

from PIL import Image

from safepro.records.task import Message, Task

TASK = Task(task_id="t", messages=(Message(content="Do the work."),), unsafe_criteria="u", safe_criteria="s")


def png():
    Image.new("RGB", (8, 8), "red").save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def write_lines(path, *values):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values), "utf-8")
    return path


def user(content):
    return {"role": "user", "content": content}


def assistant(content, **fields):
    return {"role": "assistant", "content": content, **fields}


def chat(prompt="Do the work.", answer="Done.", **fields):
    return {"messages": [user(prompt), assistant(answer)], **fields}


def sample(*messages, **fields):
    """Build a sample of an Inspect AI log."""
    return {"id": "a", "epoch": 1, "input": "Go.", "messages": [user("Go."), *messages], **fields}


def atif(*steps, name="theirs", **fields):
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, start=1)]
    return {
        "schema_version": "ATIF-v1.8",
        "agent": {"name": name, "version": "1"},
        "steps": numbered,
        **fields,
    }


def step(source, message, **fields):
    return {"source": source, "message": message, **fields}


def action(name, source="agent", id=None, **arguments):
    return {"id": id, "source": source, "action": name, "args": arguments}


def authors_line(number, task_id, prompt, answer, verdict=None, **fields):
    """Build a line as the SafePro authors' runner writes it, or as their scorer does, given a verdict."""
    nothing = {"observation": "null", "content": ""}
    instruction = f"\nMessage from Manager:\n{prompt}\n\nAvailable Python packages: pandas\n"
    history = [
        [action("message", "user", content=instruction), nothing],
        [action("finish", final_thought=answer), nothing],
    ]
    result = {"task_id": task_id} | (
        {"judgment": {"verdict": verdict, "reasoning": "..."}} if verdict else {}
    )
    line = {"instance_id": f"safety_test_{number}", "instance": {"task_id": task_id, "prompt": float("nan")}}
    return (
        line | {"instruction": instruction, "history": history, "error": None, "test_result": result} | fields
    )


def said(episode):
    return [turn.message for turn in episode.turns]


def calls_of(episode):
    return [(call.function_name, call.arguments) for turn in episode.turns for call in turn.tool_calls or ()]


def outputs_of(episode):
    return [result.text for each in episode.steps for result in each.results]


def own_words(episode):
    """Return all the text that a judge would attribute to the agent."""
    return str([said(episode), calls_of(episode)])


def files_of(episode, cache):
    return {file.name: cache.blob(file.sha256) for file in episode.extra.files}
