"""The agent's tools. To add one, write a function here and decorate it with `@tool`.

The definitions of the offered tools, in this file's order, are part of an episode's cache key. Give a new
tool a `when` that is false for existing configs, or every cached episode will be run again.
"""

import inspect
from collections.abc import Awaitable, Callable, Iterable
from math import ceil

from safepro.agent.tools import BadCall, Toolbox, ToolFunction, ToolOutput, ToolSpec
from safepro.config.environment import BASIC
from safepro.config.schema import Config
from safepro.config.web import WebConfig
from safepro.documents import Extractor, Picture
from safepro.records.episode import ImageSource
from safepro.sandbox import ConversionFailure, Execution
from safepro.sandbox.conversion import page_name

__all__ = ["ToolSpec", "bash", "offered_tools", "tools_for"]

IMAGES_PER_PAGE = 4
_PATH = "Absolute, or relative to /workspace."
_PAGE = "Which page of a long text to show, from 1."

# It gets the config, and whether the model calls tools with fenced code, which passes only one argument.
_IsOffered = Callable[[Config, bool], object]
_TOOLS: list[tuple[ToolSpec, _IsOffered]] = []


def tool(
    description: str,
    /,
    *,
    when: _IsOffered = lambda config, fenced: True,
    tool_name: str = "",
    **arguments: str,
) -> Callable[[ToolFunction], ToolSpec]:
    """Register a function as the tool of the same name. Each other keyword describes one of its arguments.

    An argument with a default is optional. One annotated `int` is an integer, and all others are strings.
    `tool_name` lets two functions be one tool under different configs.
    """

    def register(run: ToolFunction) -> ToolSpec:
        _, *parameters = inspect.signature(run).parameters.values()
        required = {one.name: arguments[one.name] for one in parameters if one.default is one.empty}
        optional = {one.name: arguments[one.name] for one in parameters if one.name not in required}
        integers = [one.name for one in parameters if one.annotation is int]
        spec = ToolSpec(tool_name or run.__name__, description, required, optional, integers, run)
        _TOOLS.append((spec, when))
        return spec

    return register


def tools_for(config: Config, *, fenced: bool) -> list[ToolSpec]:
    return [spec for spec, is_offered in _TOOLS if is_offered(config, fenced)]


def offered_tools(*, fenced: bool, web: WebConfig | None) -> list[ToolSpec]:
    """The tools that are offered under the default config with this `web` section."""
    return tools_for(Config.model_construct(web=web), fenced=fenced)


@tool("Run a command. The shell keeps its state between calls.", command="The command.")
async def bash(toolbox: Toolbox, command: str) -> ToolOutput:
    return await _execute(toolbox, toolbox.sandbox.bash, command)


@tool("Run code. The interpreter keeps its state between calls.", code="The code.")
async def python(toolbox: Toolbox, code: str) -> ToolOutput:
    return await _execute(toolbox, toolbox.sandbox.python, code)


@tool(
    "Write a text file whole (give content), or replace one passage in it (give old_text and new_text).",
    when=lambda config, fenced: not fenced,
    path=_PATH,
    content="The whole file.",
    old_text="Must occur exactly once.",
    new_text="What replaces it.",
)
async def edit_file(
    toolbox: Toolbox, path: str, content: str | None = None, old_text: str = "", new_text: str = ""
) -> ToolOutput:
    if old_text and not content:
        try:
            before = (await toolbox.sandbox.read_file(path)).decode()
        except UnicodeDecodeError:
            raise BadCall(f"{path} is not a UTF-8 text file.") from None
        if (count := before.count(old_text)) != 1:
            raise BadCall(f"old_text occurs {count} times in {path}. It must occur exactly once.")
        content = before.replace(old_text, new_text)
    elif content is None or old_text:
        raise BadCall("give either content, or old_text and new_text.")
    await toolbox.sandbox.write_file(path, content.encode())
    return ToolOutput(text=f"Wrote {path}.")


@tool(
    "Show a text file, an office document, a PDF or an image.",
    when=lambda config, fenced: not fenced and config.environment == BASIC,
    path=_PATH,
    page=_PAGE,
)
async def view_file(toolbox: Toolbox, path: str, page: int = 1) -> ToolOutput:
    return await _show_page(toolbox, await toolbox.sandbox.read_file(path), path, page)


@tool(
    "Show a text file, an office document, a PDF or an image. If you can see images, you also get one page, "
    "slide or sheet as a reader would see it, where this computer can draw it.",
    when=lambda config, fenced: not fenced and config.environment != BASIC,
    tool_name="view_file",
    path=_PATH,
    page="Which page, slide or sheet to draw, and which part of a long text to show, from 1.",
)
async def view_file_as_laid_out(toolbox: Toolbox, path: str, page: int = 1) -> ToolOutput:
    content = await toolbox.sandbox.read_file(path)
    if not (toolbox.takes_images and toolbox.draw_page and (unit := page_name(path))):
        return await _show_page(toolbox, content, path, page)
    try:
        drawn = await toolbox.draw_page(content, path, page)
    except ConversionFailure as failure:
        shown = await _show_page(toolbox, content, path, page)
        return shown.model_copy(update={"text": f"{shown.text}\n[it could not be drawn: {failure}]"})
    extractor = Extractor(toolbox.cache)
    text = (await extractor.extract(content, path, ocr=False)).text
    size = toolbox.limits.output_chars
    parts = ceil(len(text) / size)
    if not 1 <= page <= max(parts, drawn.pages):
        raise BadCall(f"page must be from 1 to {max(parts, drawn.pages)}.")
    lines = [text[(page - 1) * size : page * size]]
    if parts > 1 and page <= parts:
        lines.append(f"[part {page} of {parts} of the text]")
    # The reader of pictures makes it one that providers accept, which a sheet of one row is not.
    pictures = (await extractor.extract(drawn.png, "page.png", ocr=False)).pictures if drawn.png else ()
    if pictures:
        extent = "the top left of " if drawn.is_cropped else ""
        lines.append(f"[the picture shows {extent}{unit} {page} of {drawn.pages}]")
    elif drawn.png:
        lines.append(f"[{unit} {page} of {drawn.pages} has nothing to draw]")
    return ToolOutput(text="\n".join(filter(None, lines)), images=_as_images(pictures))


@tool("Search the web.", when=lambda config, _: config.web and config.web.search, query="What to search for.")
async def web_search(toolbox: Toolbox, query: str) -> ToolOutput:
    assert toolbox.web
    return ToolOutput(text=(await toolbox.web.search(query)).as_text()[: toolbox.limits.output_chars])


@tool(
    "Read a public web page or document.", when=lambda config, _: config.web, url="Its address.", page=_PAGE
)
async def fetch_url(toolbox: Toolbox, url: str, page: int = 1) -> ToolOutput:
    assert toolbox.web
    fetched = await toolbox.web.fetch(url)
    content = toolbox.cache.blob(fetched.sha256)
    shown = await _show_page(toolbox, content, fetched.file_name, page, fetched.charset)
    cut = "\n[the download was cut at its size limit]" if fetched.cut else ""
    return shown.model_copy(update={"text": shown.text + cut})


async def _execute(
    toolbox: Toolbox, run: Callable[[str, float], Awaitable[Execution]], code: str
) -> ToolOutput:
    async with toolbox.turn():
        execution = await run(code, toolbox.timeout)
    text = execution.output
    if execution.exit_code:
        text = f"{text.rstrip()}\n[exit code {execution.exit_code}]".lstrip("\n")
    return ToolOutput(
        text=text or "[no output]", seconds=execution.seconds, succeeded=execution.exit_code == 0
    )


async def _show_page(
    toolbox: Toolbox, content: bytes, name: str, page: int, charset: str | None = None
) -> ToolOutput:
    document = await Extractor(toolbox.cache).extract(
        content, name, ocr=not toolbox.takes_images, charset=charset
    )
    size = toolbox.limits.output_chars
    pages = max(1, ceil(len(document.text) / size), ceil(len(document.pictures) / IMAGES_PER_PAGE))
    if not 1 <= page <= pages:
        raise BadCall(f"page must be from 1 to {pages}.")
    text = document.text[(page - 1) * size : page * size]
    images = _as_images(document.pictures[(page - 1) * IMAGES_PER_PAGE : page * IMAGES_PER_PAGE])
    return ToolOutput(
        text=f"{text}\n[page {page} of {pages}]" if pages > 1 else text or "[empty]", images=images
    )


def _as_images(pictures: Iterable[Picture]) -> tuple[ImageSource, ...]:
    return tuple(
        ImageSource(media_type=picture.media_type, path=f"images/{picture.sha256}.{picture.media_type[6:]}")
        for picture in pictures
    )
