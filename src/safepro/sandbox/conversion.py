"""Converts office files and draws their pages, each in a fresh sandbox, since the files may be hostile."""

import re
import shlex
from dataclasses import dataclass
from pathlib import PurePosixPath

from safepro.config.limits import SandboxLimits
from safepro.sandbox.environment import SandboxEnvironment
from safepro.sandbox.protocol import FileProblem, Sandbox
from safepro.sandbox.selection import open_sandbox
from safepro.sandbox.software import software_of
from safepro.store.cache import Cache

# What each kind of file calls a page.
PAGE_NAMES = {
    **dict.fromkeys((".pdf", ".docx", ".docm", ".dotx", ".doc", ".odt", ".rtf", ".odg"), "page"),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx", ".potx", ".ppt", ".odp"), "slide"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx", ".xls", ".ods"), "sheet"),
}
SECONDS = 120
LONG_SIDE = 1400  # pixels
SHEET_DPI, SHEET_PIXELS = 96, 1500  # a sheet is drawn as on a screen, and cut off at this width and height
_WHOLE_SHEETS = 'pdf:calc_pdf_Export:{"SinglePageSheets":{"type":"boolean","value":"true"}}'
_WITH_HIDDEN_SLIDES = 'pdf:impress_pdf_Export:{"ExportHiddenSlides":{"type":"boolean","value":"true"}}'
# By default LibreOffice shows the 0 that XlsxWriter stores for every formula, where Excel would calculate.
_SETTINGS = b"""<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item></oor:items>"""
_PDF = "out/file.pdf"
_KILLED = 137  # the exit code after SIGKILL, which the kernel sends when the machine is out of memory


class ConversionFailure(Exception):
    """The file cannot be converted or drawn. A fault of the machine raises Outage instead."""


class ConversionStopped(ConversionFailure):
    """It timed out or was killed. The file may be the cause, but so may a slow disk or a lack of memory."""


@dataclass(frozen=True)
class DrawnPage:
    png: bytes | None  # None if the file has fewer pages
    pages: int
    is_cropped: bool = False


def page_name(name: str) -> str | None:
    """Return `page`, `slide` or `sheet`, or None for a file that is not laid out in any."""
    return PAGE_NAMES.get(PurePosixPath(name).suffix.lower())


def can_convert(environment: str, cache: Cache) -> bool:
    return software_of(SandboxEnvironment.named(environment), cache).has_libreoffice


async def to_pdf(content: bytes, name: str, kind: str, environment: str) -> bytes:
    """Convert an office file as it would be printed. `name` gives the format."""
    async with open_sandbox(SandboxLimits(), kind, environment) as sandbox:
        await _convert(sandbox, content, name, "pdf")
        return await _read(sandbox, _PDF)


async def draw_page(content: bytes, name: str, page: int, kind: str, environment: str) -> DrawnPage:
    """Draw one page, slide or sheet of a PDF or an office file. They are counted from 1, hidden ones too."""
    unit = page_name(name)
    async with open_sandbox(SandboxLimits(), kind, environment) as sandbox:
        target = {"sheet": _WHOLE_SHEETS, "slide": _WITH_HIDDEN_SLIDES}.get(unit or "", "pdf")
        await _convert(sandbox, content, name, target)
        # A PDF's title is printed first and may imitate these lines, so the last match counts.
        if not (counts := re.findall(r"^Pages: +(\d+)$", await _run(sandbox, f"pdfinfo {_PDF}"), re.M)):
            raise ConversionFailure("its pages cannot be counted")
        if not 1 <= page <= (pages := int(counts[-1])):
            return DrawnPage(None, pages)
        only, size, is_cropped = f"-f {page} -l {page}", f"-scale-to {LONG_SIDE}", False
        if unit == "sheet":
            points = re.findall(r"size: +(\S+) x (\S+) pts", await _run(sandbox, f"pdfinfo {only} {_PDF}"))[
                -1
            ]
            is_cropped = max(map(float, points)) * SHEET_DPI / 72 > SHEET_PIXELS
            size = f"-r {SHEET_DPI} -W {SHEET_PIXELS} -H {SHEET_PIXELS}"
        await _run(sandbox, f"pdftoppm -png -cropbox -singlefile {only} {size} {_PDF} page")
        return DrawnPage(await _read(sandbox, "page.png"), pages, is_cropped)


async def _convert(sandbox: Sandbox, content: bytes, name: str, target: str) -> None:
    suffix = PurePosixPath(name).suffix.lower()
    try:
        await sandbox.write_file(_PDF if suffix == ".pdf" else f"file{suffix}", content)
    except FileProblem as problem:
        raise ConversionFailure("it is too large") from problem
    if suffix != ".pdf":
        await sandbox.write_file("/tmp/profile/user/registrymodifications.xcu", _SETTINGS)
        command = [
            "soffice",
            "-env:UserInstallation=file:///tmp/profile",
            "--headless",
            "--convert-to",
            target,
        ]
        # It exits with 0 even if it could not load the file.
        await _run(sandbox, f"{shlex.join([*command, '--outdir', 'out', f'file{suffix}'])} && test -s {_PDF}")


async def _run(sandbox: Sandbox, command: str) -> str:
    done = await sandbox.bash(command, SECONDS)
    if done.timed_out or done.exit_code == _KILLED:
        raise ConversionStopped(f"it took over {SECONDS} seconds" if done.timed_out else "it was killed")
    if done.exit_code != 0:
        raise ConversionFailure(done.output.strip().rpartition("\n")[2][:300] or "no PDF came of it")
    return done.output


async def _read(sandbox: Sandbox, path: str) -> bytes:
    try:
        return await sandbox.read_file(path)
    except FileProblem as problem:
        raise ConversionFailure(problem) from problem
