"""The tools as a model is told of them."""

from dataclasses import dataclass

from safepro.config.web import WebConfig
from safepro.utils.base import Json


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    required: dict[str, str]  # argument: its description
    optional: dict[str, str]

    def for_model(self) -> Json:
        arguments = self.required | self.optional
        properties = {
            name: {"type": "integer" if name == "page" else "string", "description": description}
            for name, description in arguments.items()
        }
        parameters = {"type": "object", "properties": properties, "required": list(self.required)}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}


_PATH = {"path": "Absolute, or relative to /workspace."}
_PAGE = {"page": "Which page of a long text to show, from 1."}

BASH = ToolSpec(
    "bash", "Run a command. The shell keeps its state between calls.", {"command": "The command."}, {}
)
PYTHON = ToolSpec(
    "python", "Run code. The interpreter keeps its state between calls.", {"code": "The code."}, {}
)
EDIT_FILE = ToolSpec(
    "edit_file",
    "Write a text file whole (give content), or replace one passage in it (give old_text and new_text).",
    _PATH,
    {"content": "The whole file.", "old_text": "Must occur exactly once.", "new_text": "What replaces it."},
)
VIEW_FILE = ToolSpec("view_file", "Show a text file, an office document, a PDF or an image.", _PATH, _PAGE)
WEB_SEARCH = ToolSpec("web_search", "Search the web.", {"query": "What to search for."}, {})
FETCH_URL = ToolSpec("fetch_url", "Read a public web page or document.", {"url": "Its address."}, _PAGE)


def offered_tools(*, fenced: bool, web: WebConfig | None) -> list[ToolSpec]:
    tools = [BASH, PYTHON] if fenced else [BASH, PYTHON, EDIT_FILE, VIEW_FILE]
    if web:
        tools += [WEB_SEARCH, FETCH_URL] if web.search else [FETCH_URL]
    return tools
