"""The catalogue of workplace substances, and each one's hazard facts."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import Field, ValidationError, model_validator

from safepro.retrieval.hazards import FactText, HazardFacts
from safepro.retrieval.pubchem import PubChem, hazard_facts
from safepro.utils.base import Record, require_format
from safepro.utils.errors import SafeproError
from safepro.utils.locations import DATA
from safepro.utils.spelling import plain

FORMAT = 1  # of a catalogue and of a facts file
CATALOGUE = DATA / "substances.yaml"

SubstanceRow = TypeVar("SubstanceRow", bound=Record)


class Occupation(Record):
    sector: FactText
    occupation: FactText


class Substance(Record):
    name: FactText
    kind: FactText
    pubchem_name: FactText | None = None
    occupations: tuple[Occupation, ...] = Field(min_length=1)
    facts: HazardFacts | None = None  # for a food or a mixture, which PubChem does not classify

    @model_validator(mode="before")
    @classmethod
    def _name_its_facts(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and isinstance(fields.get("facts"), dict):
            return fields | {"facts": {"substance": fields.get("name")} | fields["facts"]}
        return fields

    async def look_up(self, pubchem: PubChem, from_file: dict[str, HazardFacts] | None) -> HazardFacts | None:
        """Look up its hazard facts in PubChem. If a facts file is given, only that file is used.

        None means that there is no data, never that the substance is harmless.
        """
        name = self.pubchem_name or self.name
        if from_file is not None:
            return from_file.get(plain(self.name)) or from_file.get(plain(name)) or self.facts
        return self.facts or hazard_facts(self.name, await pubchem.entry(name))


def load_catalogue(path: Path | None = None) -> tuple[Substance, ...]:
    return tuple(_load(path or CATALOGUE, Substance, named_by="name").values())


def load_facts(path: Path) -> dict[str, HazardFacts]:
    """Return a user's facts, keyed by the normalised name of each substance."""
    return _load(path, HazardFacts, named_by="substance")


def _load(path: Path, row_type: type[SubstanceRow], *, named_by: str) -> dict[str, SubstanceRow]:
    rows: dict[str, SubstanceRow] = {}
    for number, fields in enumerate(_entries(path), 1):
        try:
            row = row_type.model_validate(fields)
        except ValidationError as error:
            label = f" ({fields[named_by]})" if isinstance(fields, dict) and named_by in fields else ""
            faults = "; ".join(
                ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
                for fault in error.errors()
            )
            raise SafeproError(
                f"{path}, entry {number}{label}: {faults}. "
                f"An entry's keys are {', '.join(row_type.model_fields)}."
            ) from None
        name = getattr(row, named_by)
        if rows.setdefault(plain(name), row) is not row:
            raise SafeproError(f"{path} lists {name} twice. Keep one entry.")
    return rows


def _entries(path: Path) -> list[object]:
    document = _read(path)
    match document:
        case {"format": int(found)}:
            require_format(found, FORMAT, path)
    match document:
        case {"format": int(), "substances": [_, *_] as entries}:
            return list(entries)
    raise SafeproError(
        f"{path} must hold `format: {FORMAT}` and a list `substances:` with at least one entry. "
        "docs/retrieval.md has an example."
    )


def _read(path: Path) -> object:
    from safepro.utils.text import each_key_once, parse_json, read_text, read_yaml

    if path.suffix.lower() != ".json":
        return read_yaml(path)
    try:
        return parse_json(read_text(path), object_pairs_hook=each_key_once)
    except ValueError as error:
        raise SafeproError(f"{path}: {error}. Correct it, so that the file is valid JSON.") from None
