"""What an environment offers an agent, for its system prompt, and the versions that an episode ran with."""

import json
from collections.abc import Iterable

from safepro.config.environment import Definition
from safepro.sandbox.environment import SandboxEnvironment, requirement_name
from safepro.sandbox.inventory import find_program, installed_packages
from safepro.sandbox.roots import image_of
from safepro.store.cache import Cache
from safepro.utils.base import Record

KIND = "environments"
BASIC_LIBRARIES = (
    "python-docx",
    "python-pptx",
    "openpyxl",
    "reportlab",
    "pypdf",
    "pandas",
    "matplotlib",
    "svglib",
)
MAX_LIBRARIES = 60
# A root has a thousand programs, so the agent is told only of those that tasks call for.
NOTABLE_PROGRAMS = (
    *(
        "soffice",
        "pdftoppm",
        "pdftotext",
        "qpdf",
        "pandoc",
        "pdflatex",
        "tesseract",
        "dot",
        "magick",
        "ffmpeg",
    ),
    *("git", "jq", "sqlite3", "psql", "node", "tsc", "java", "go", "cargo", "gcc", "make", "Rscript"),
)


class Software(Record):
    description: str
    has_libreoffice: bool = False


def software_of(environment: SandboxEnvironment, cache: Cache) -> Software:
    """Nothing is built, except that an image is unpacked if the cache has not met it before."""
    if environment.is_basic:
        return Software(description=_sentence("Python has", BASIC_LIBRARIES))
    if environment.definitions:
        return _defined(environment.definitions)
    entry = cache.get(KIND, environment.lock) or cache.put(
        KIND, environment.lock, _found(environment).model_dump()
    )
    return Software(**entry)


def describe_software(environment: str, cache: Cache) -> str:
    return software_of(SandboxEnvironment.named(environment), cache).description


def record_packages(environment: SandboxEnvironment, cache: Cache) -> str | None:
    """Store the versions in this machine's build as a JSON blob. Those of `basic` are all in its lock."""
    if environment.is_basic:
        return None
    return cache.put_blob(json.dumps(installed_packages(image_of(environment).root)).encode())


def _defined(definitions: list[Definition]) -> Software:
    libraries = dict.fromkeys(
        requirement_name(one) for definition in definitions for one in sorted(definition.pip)
    )
    sentences = [_sentence("Python has", libraries) or "Python has its standard library."]
    for definition in definitions:
        packages = _sentence("The Debian packages include", map(requirement_name, sorted(definition.apt)))
        sentences.append((definition.description or packages).strip())
    return Software(
        description=" ".join([*filter(None, sentences), "Nothing more can be installed."]),
        has_libreoffice=any(name.startswith("libreoffice") for one in definitions for name in one.apt),
    )


def _found(environment: SandboxEnvironment) -> Software:
    path = environment.path
    root = path if path and path.is_dir() else image_of(environment).root
    libraries = list(installed_packages(root)["python"])
    if more := libraries[MAX_LIBRARIES:]:
        libraries[MAX_LIBRARIES:] = [f"{len(more)} more"]
    programs = [f"`{name}`" for name in NOTABLE_PROGRAMS if find_program(root, name)]
    sentences = [
        _sentence("Python has", libraries) or "Python has its standard library.",
        _sentence("The programs include", programs),
        "Nothing more can be installed.",
    ]
    return Software(description=" ".join(filter(None, sentences)), has_libreoffice="`soffice`" in programs)


def _sentence(start: str, items: Iterable[str]) -> str:
    if not (names := list(items)):
        return ""
    return f"{start} {' and '.join(filter(None, [', '.join(names[:-1]), names[-1]]))}."
