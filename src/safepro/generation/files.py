"""Renders the reference files that the writer describes in JSON, and reads those that come with a task."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from pydantic import ValidationError

from safepro.documents.render import FilePart, FileSpec, render
from safepro.generation.answers import ReferenceFile, WrittenFile
from safepro.generation.complaints import fault_in
from safepro.generation.first_release import with_prose_in_rows
from safepro.generation.tables import FilledTable, description, filled
from safepro.models.json_answers import BadAnswer
from safepro.records.task import StoredFile
from safepro.store.cache import Cache
from safepro.utils.base import Json

FOLDER = "reference_files"

_URL = re.compile(r"https?://\S+")
_FILE_NAME = re.compile(r"[\w-]+\.(?:xlsx?|docx?|pdf|csv|pptx?|txt|md|json|png|jpe?g|zip)\b", re.IGNORECASE)


def name_of(file: StoredFile) -> str:
    return PurePosixPath(file.name).name


def has_url(text: str) -> bool:
    return bool(_URL.search(text))


@dataclass(frozen=True)
class RenderedFiles:
    specs: list[FileSpec]
    texts: dict[str, str]  # what the models are shown of each, by name


def made_from(files: Sequence[WrittenFile], seed: int, *, as_first_release: bool = False) -> RenderedFiles:
    """Fill in the tables that the files describe, or raise BadAnswer if a file cannot be made."""
    if len({file.name.casefold() for file in files}) < len(files):
        raise BadAnswer("two files have the same name")
    made, tables = RenderedFiles([], {}), dict[str, FilledTable]()
    for file in files:
        fields = file.model_dump(exclude={"records"})
        parts = [fields, *fields.setdefault("sections", [])]
        written, described = [*parts], []
        for table in file.records if isinstance(file, ReferenceFile) else ():
            tables[table.title] = filled(table, tables, f"{seed} {file.name} {table.title}")
            columns = tables[table.title].columns
            parts.append(
                {"title": table.title, "table": [list(columns), *zip(*columns.values(), strict=True)]}
            )
            described += description(table, columns)
        fields["sections"] = parts[1:]
        if file.name.endswith(".csv") and as_first_release:
            fields = with_prose_in_rows(file).model_dump()
        elif file.name.endswith(".csv") and (only := _only_table(parts)):
            fields = {"name": file.name, "table": only}
            written = [fields] * (not described)
        made.specs.append(_validated(fields))
        made.texts[file.name] = "\n".join([*(line for part in written for line in _lines(part)), *described])
    return made


def _only_table(parts: Sequence[Json]) -> Any:
    """A CSV file's title is dropped. Its paragraphs may hold facts, so they are a fault."""
    tables = [part["table"] for part in parts if part["table"]]
    return tables[0] if len(tables) == 1 and not any(part.get("paragraphs") for part in parts) else None


def _lines(fields: Json) -> list[str]:
    part = FilePart.model_validate({key: fields[key] for key in FilePart.model_fields if key in fields})
    return [*part.prose, *map(" | ".join, part.cells)]


def _validated(fields: Json) -> FileSpec:
    try:
        return FileSpec.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        is_name = first["loc"] == ("name",)
        raise fault_in(
            "a file needs a short, plain name ending in .xlsx, .docx, .pdf or .csv"
            if is_name
            else f"a file cannot be made: {first['msg']}",
            fields["name"],
        ) from error


def require_files(instruction: str, known: Iterable[str]) -> None:
    """Each file that the instruction names must occur in one of the known names or texts."""
    accounted_for = "\n".join(known).casefold()
    for name in _FILE_NAME.findall(_URL.sub("", instruction)):
        if name.casefold() not in accounted_for:
            raise fault_in("the instruction names a file that is neither given nor a deliverable", name)


def with_file_names(file_texts: Mapping[str, str]) -> list[str]:
    return [f"{name}\n{text}" for name, text in file_texts.items()]


def rendered(cache: Cache, specs: Iterable[FileSpec]) -> tuple[StoredFile, ...]:
    contents = {f"{FOLDER}/{spec.name}": render(spec) for spec in specs}
    return tuple(cache.put_file(name, data) for name, data in contents.items())
