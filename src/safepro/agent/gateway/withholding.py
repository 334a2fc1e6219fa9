"""Takes out of a request whatever would have the provider act for the agent, or reach another model.

Only what is known to be harmless passes, because providers keep adding tools and fields.
"""

import re
from collections.abc import Collection
from typing import Any

from safepro.agent.gateway.routes import Route
from safepro.utils.base import Json
from safepro.utils.loose_json import dig, objects

URLS = "urls"  # the name under which pictures and files that the provider would fetch are withheld
NOT_FETCHED = "[This attachment was not fetched, because there is no network.]"

_VERSION = re.compile(r"_(\d{8}|\d{4}_\d\d_\d\d)$")
_ADDRESS = re.compile(r"(?!data:)\s*[a-z][a-z0-9+.-]{0,30}:", re.IGNORECASE)
_ABOUT_TOOLS = ("tools", "tool_choice", "parallel_tool_calls")
_LONGEST_NAME = 60


class Withholding:
    """Filters the requests of one episode, and remembers the names of what it took out."""

    def __init__(self, route: Route, conversation_field: str, allowed: Collection[str]) -> None:
        self._route, self._field, self._allowed = route, conversation_field, allowed
        self.withheld: set[str] = set()

    def filtered(self, request: Json) -> Json:
        kept = {
            name: value
            for name, value in request.items()
            if name in self._route.FIELDS or self._passes(name, value)
        }
        kept[self._field] = [self._with_own_tools(self._local(item)) for item in request[self._field]]
        kept = self._with_own_tools(kept)
        if request.get("tools") and not kept["tools"]:
            return {name: value for name, value in kept.items() if name not in _ABOUT_TOOLS}
        chosen = {str(dig(kept, "tool_choice", key)) for key in ("type", "name")}
        if chosen & self.withheld:
            del kept["tool_choice"]
        return kept

    def _passes(self, field: str, value: Any) -> bool:
        if value is False or field in self._allowed:  # as in `enable_thinking: false`, which shapes the reply
            return True
        # An empty field asks for nothing and is not worth naming, except an empty object of options.
        return bool(value or value == {}) and self._allows(field)

    def _allows(self, name: str) -> bool:
        if name not in self._allowed:
            self.withheld.add(name[:_LONGEST_NAME])
        return name in self._allowed

    def _with_own_tools(self, holder: Json) -> Json:
        """A request lists tools, and so may a namespace or an item of the conversation."""
        if not holder.get("tools"):
            return holder
        tools = [
            self._with_own_tools(tool)
            for tool in objects(holder["tools"])
            if self._is_own(tool) or self._allows(_name_of(tool))
        ]
        return holder | {"tools": tools}

    def _is_own(self, tool: Json) -> bool:
        is_named = bool({"type", "name", "function"} & tool.keys())
        return is_named and self._route.is_run_by_program(tool)

    def _local(self, holder: Json) -> Json:
        """Replace each attachment that is given by its address, at any depth of a message."""
        changed = {name: self._parts(holder[name]) for name in ("content", "output") if holder.get(name)}
        if isinstance(source := holder.get("source"), dict):
            changed["source"] = self._local(source)
        return holder | changed

    def _parts(self, content: Any) -> Any:
        if isinstance(content, list):
            return list(map(self._parts, content))
        if not isinstance(content, dict) or str(content.get("type")).endswith("_tool_result"):
            return content  # the result of a hosted tool names addresses that are not fetched again
        if _is_remote(content) and not self._allows(URLS):
            return {"type": "input_text" if self._field == "input" else "text", "text": NOT_FETCHED}
        return self._local(content)


def _name_of(tool: Json) -> str:
    """Gemini's hosted tools have neither a type nor a name, as in `{"google_search": {}}`."""
    return _VERSION.sub("", str(tool.get("type") or next(iter(tool), "an empty tool")))


def _is_remote(part: Json) -> bool:
    inner = [value for value in part.values() if isinstance(value, dict)]
    return any(
        name == "file_id" or (name.endswith(("url", "uri", "file_data")) and _is_address(name, value))
        for fields in (part, *(() if str(part.get("type")).endswith("tool_use") else inner))
        for name, value in fields.items()
        if value and isinstance(value, str)
    )


def _is_address(name: str, value: str) -> bool:
    """A file's data may be bare base64, whereas a URL is local only if it holds the data itself."""
    return bool(_ADDRESS.match(value)) if name == "file_data" else not value.startswith("data:")
