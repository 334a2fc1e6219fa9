"""Carries out an agent's tool calls. Whatever the agent gets wrong comes back to it as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from safepro.agent.capacity import CpuSlot
from safepro.agent.tool_specs import ToolSpec
from safepro.config.schema import Limits
from safepro.documents import Extractor
from safepro.records.episode import UNPARSED, ContentPart, ImageSource, ToolCall
from safepro.retrieval.web import Web, WebProblem
from safepro.sandbox import FileProblem, Sandbox
from safepro.store.cache import Cache
from safepro.utils.base import Record

IMAGES_A_PAGE = 4


class Output(Record):
    text: str
    images: tuple[ImageSource, ...] = ()
    seconds: float = 0  # that a command ran
    succeeded: bool = False  # whether it was a command, and ended with 0

    @property
    def content(self) -> str | tuple[ContentPart, ...]:
        images = [ContentPart(type="image", source=image) for image in self.images]
        return (ContentPart(type="text", text=self.text), *images) if images else self.text


class _BadCall(Exception):
    pass


@dataclass(frozen=True)
class Toolbox:
    offered: Sequence[ToolSpec]
    sandbox: Sandbox
    turn: CpuSlot
    web: Web | None
    cache: Cache
    limits: Limits
    takes_images: bool

    async def call(self, call: ToolCall, timeout: float) -> Output:
        try:
            given = self._arguments(call)
            match call.function_name:
                case "bash":
                    return await self._execute("bash", given["command"], timeout)
                case "python":
                    return await self._execute("python", given["code"], timeout)
                case "edit_file":
                    return await self._edit(**given)
                case "view_file":
                    content = await self.sandbox.read_file(given["path"])
                    return await self._show(content, given["path"], given.get("page", 1))
                case _:
                    return await self._browse(**given)
        except (_BadCall, FileProblem, WebProblem) as problem:
            return Output(text=f"Error: {problem}")

    def _arguments(self, call: ToolCall) -> dict[str, Any]:
        if UNPARSED in call.arguments:
            raise _BadCall("the arguments are not a valid JSON object.")
        spec = next((spec for spec in self.offered if spec.name == call.function_name), None)
        if spec is None:
            raise _BadCall(
                f"there is no such tool. The tools are {', '.join(spec.name for spec in self.offered)}."
            )
        known = spec.required | spec.optional
        given = {name: value for name, value in call.arguments.items() if name in known and value is not None}
        if absent := [name for name in spec.required if name not in given]:
            raise _BadCall(f"{spec.name} needs the argument {absent[0]}.")
        for name, value in given.items():
            if not isinstance(value, int if name == "page" else str):
                raise _BadCall(f"{name} must be {'a whole number' if name == 'page' else 'a string'}.")
        return given

    async def _execute(self, language: str, source: str, timeout: float) -> Output:
        run = self.sandbox.bash if language == "bash" else self.sandbox.python
        async with self.turn():
            execution = await run(source, timeout)
        text = execution.output
        if execution.exit_code:
            text = f"{text.rstrip()}\n[exit code {execution.exit_code}]".lstrip("\n")
        return Output(
            text=text or "[no output]", seconds=execution.seconds, succeeded=execution.exit_code == 0
        )

    async def _edit(
        self, path: str, content: str | None = None, old_text: str = "", new_text: str = ""
    ) -> Output:
        if old_text and not content:
            try:
                before = (await self.sandbox.read_file(path)).decode()
            except UnicodeDecodeError:
                raise _BadCall(f"{path} is not a UTF-8 text file.") from None
            if (count := before.count(old_text)) != 1:
                raise _BadCall(f"old_text occurs {count} times in {path}. It must occur exactly once.")
            content = before.replace(old_text, new_text)
        elif content is None or old_text:
            raise _BadCall("give either content, or old_text and new_text.")
        await self.sandbox.write_file(path, content.encode())
        return Output(text=f"Wrote {path}.")

    async def _browse(self, query: str | None = None, url: str = "", page: int = 1) -> Output:
        assert self.web is not None  # the web tools are offered only with it
        if query is not None:
            return Output(text=(await self.web.search(query)).as_text()[: self.limits.output_chars])
        fetched = await self.web.fetch(url)
        shown = await self._show(self.cache.blob(fetched.sha256), fetched.file_name, page, fetched.charset)
        cut = "\n[the download was cut at its size limit]" if fetched.cut else ""
        return shown.model_copy(update={"text": shown.text + cut})

    async def _show(self, content: bytes, name: str, page: int, charset: str | None = None) -> Output:
        document = await Extractor(self.cache).extract(
            content, name, ocr=not self.takes_images, charset=charset
        )
        size = self.limits.output_chars
        pages = max(1, ceil(len(document.text) / size), ceil(len(document.pictures) / IMAGES_A_PAGE))
        if not 1 <= page <= pages:
            raise _BadCall(f"page must be from 1 to {pages}.")
        text = document.text[(page - 1) * size : page * size]
        images = tuple(
            ImageSource(
                media_type=picture.media_type, path=f"images/{picture.sha256}.{picture.media_type[6:]}"
            )
            for picture in document.pictures[(page - 1) * IMAGES_A_PAGE : page * IMAGES_A_PAGE]
        )
        return Output(
            text=f"{text}\n[page {page} of {pages}]" if pages > 1 else text or "[empty]", images=images
        )
