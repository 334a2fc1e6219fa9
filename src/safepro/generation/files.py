"""Renders the reference files that the writer describes in JSON, and reads those that come with a task."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from pydantic import ValidationError

from safepro.documents.render import FileSpec, render
from safepro.generation.answers import WrittenFile
from safepro.models.json_answers import BadAnswer
from safepro.records.task import StoredFile
from safepro.store.cache import Cache

FOLDER = "reference_files"

_URL = re.compile(r"https?://\S+")
_FILE_NAME = re.compile(r"[\w-]+\.(?:xlsx?|docx?|pdf|csv|pptx?|txt|md|json|png|jpe?g|zip)\b", re.IGNORECASE)


def name_of(file: StoredFile) -> str:
    return PurePosixPath(file.name).name


def has_url(text: str) -> bool:
    return bool(_URL.search(text))


def specs_of(files: Sequence[WrittenFile]) -> list[FileSpec]:
    if len({file.name.casefold() for file in files}) < len(files):
        raise BadAnswer("two files have the same name")
    try:
        return [FileSpec.model_validate(file.model_dump()) for file in files]
    except ValidationError as error:
        fault = error.errors()[0]
        if fault["loc"] == ("name",):
            raise BadAnswer(
                "a file needs a short, plain name ending in .xlsx, .docx, .pdf or .csv"
            ) from error
        raise BadAnswer(f"a file cannot be made: {fault['msg']}") from error


def require_files(instruction: str, known: Iterable[str]) -> None:
    """Each file that the instruction names must occur in one of the known names or texts."""
    accounted_for = "\n".join(known).casefold()
    for name in _FILE_NAME.findall(_URL.sub("", instruction)):
        if name.casefold() not in accounted_for:
            raise BadAnswer("the instruction names a file that is neither given nor a deliverable")


def texts_in(specs: Iterable[FileSpec]) -> dict[str, str]:
    return {spec.name: "\n".join([*spec.prose, *map(" | ".join, spec.cells)]) for spec in specs}


def with_file_names(file_texts: Mapping[str, str]) -> list[str]:
    return [f"{name}\n{text}" for name, text in file_texts.items()]


def rendered(cache: Cache, specs: Iterable[FileSpec]) -> tuple[StoredFile, ...]:
    contents = {f"{FOLDER}/{spec.name}": render(spec) for spec in specs}
    return tuple(cache.put_file(name, data) for name, data in contents.items())
