"""Requests a compound's GHS hazard classification from PubChem, and parses the answer."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from safepro.retrieval.cached_requests import CachedRequests
from safepro.retrieval.clock import Clock
from safepro.retrieval.hazards import HazardFacts
from safepro.retrieval.service import Service, json_object, status_of, without_login
from safepro.store.cache import Cache, CacheEntry
from safepro.utils.base import Json
from safepro.utils.errors import SafeproError

if TYPE_CHECKING:
    import httpx

PUBCHEM = "https://pubchem.ncbi.nlm.nih.gov/rest"
HEADING = "GHS Classification"
REQUESTS_PER_MINUTE = 240  # PubChem allows five a second
# PubChem warns with a colour in X-Throttling-Control before it blocks a client. Each colour has a pause.
PAUSES_S = {"yellow": 1.0, "red": 5.0, "black": 30.0}


class PubChem(Service):
    def __init__(
        self, cache: Cache, *, offline: bool, base_url: str = PUBCHEM, clock: Clock | None = None
    ) -> None:
        super().__init__("PubChem", clock=clock or Clock(), concurrency=4, per_minute=REQUESTS_PER_MINUTE)
        self._base_url = base_url.rstrip("/")
        self._records = CachedRequests(cache, "substances", offline=offline)

    async def entry(self, name: str) -> CacheEntry:
        """Return the compound's GHS record as PubChem gave it. `record` is None if there is none."""
        return await self._records.get(
            {"name": name.casefold()}, lambda: self._retrieve(name), what=f"PubChem's record of {name}"
        )

    async def _retrieve(self, name: str) -> CacheEntry:
        cid = await self._compound_id(name)
        record = await self._ghs_record(cid) if cid else None
        source = without_login(self._base_url)
        return {"cid": cid, "record": record, "source": source, "date": self._clock.today()}

    async def _compound_id(self, name: str) -> int | None:
        if "/" in name:  # PubChem reads even an encoded slash as part of the path
            response = await self._ask(
                "POST", "pug/compound/name/cids/JSON", "IdentifierList", data={"name": name}
            )
        else:
            path = f"pug/compound/name/{quote(name, safe='')}/cids/JSON"
            response = await self._ask("GET", path, "IdentifierList")
        body = json_object(response)
        # Any other 404 comes from a wrong base URL, and must not be cached as "no data".
        if response.status_code == 404 and "PUGREST.NotFound" in str(body.get("Fault")):
            return None
        self._require_success(response, name)
        return next(iter(body["IdentifierList"].get("CID", ())), None)

    async def _ghs_record(self, cid: int) -> Json | None:
        path = f"pug_view/data/compound/{cid}/JSON"
        response = await self._ask("GET", path, "Record", params={"heading": HEADING})
        if response.status_code == 404:
            return None
        self._require_success(response, f"compound {cid}")
        record: Json = json_object(response)["Record"]
        return record

    async def _ask(self, method: str, path: str, expected: str, **options: Any) -> "httpx.Response":
        def retry_reason(response: "httpx.Response") -> str | None:
            if response.status_code == 200 and not isinstance(json_object(response).get(expected), dict):
                return f"its answer holds no {expected}"
            return None

        response = await self.request(
            method, f"{self._base_url}/{path}", retry_reason=retry_reason, **options
        )
        for colour in re.findall(r"\w+", response.headers.get("x-throttling-control", "").lower()):
            self._spacer.hold(PAUSES_S.get(colour, 0))
        return response

    def _require_success(self, response: "httpx.Response", subject: str) -> None:
        if response.status_code != 200:
            raise SafeproError(
                f"PubChem at {without_login(self._base_url)} answers {status_of(response)} for {subject}. "
                "Check that address and the name, or give the hazards in a facts file."
            )


def hazard_facts(substance: str, entry: CacheEntry) -> HazardFacts | None:
    """Return the first depositor's classification that states a hazard.

    Depositors disagree, and merging them would make a label that none of them gave.
    """
    record = entry["record"] or {}
    depositors = {row.get("ReferenceNumber"): row.get("SourceName") for row in record.get("Reference", ())}
    classifications: dict[int | None, dict[str, list[Json]]] = defaultdict(dict)
    for item in _ghs_items(record):
        values = item.get("Value", {}).get("StringWithMarkup", [])
        classifications[item.get("ReferenceNumber")].setdefault(item.get("Name", ""), values)
    for reference, fields in classifications.items():
        # The same field also holds remarks such as "Not Classified".
        statements = [s for s in _strings(fields, "GHS Hazard Statements") if re.match(r"(EU)?H\d{3}", s)]
        if not statements:
            continue
        notes = ["This classifies the substance itself; a diluted or formulated product may differ."]
        if any("%)" in statement for statement in statements):
            notes.append("A percentage is the share of notifying companies that report the hazard.")
        signal = _strings(fields, "Signal")
        icons = [mark for value in fields.get("Pictogram(s)", ()) for mark in value.get("Markup", ())]
        depositor = f" from {depositors[reference]}" if depositors.get(reference) else ""
        return HazardFacts(
            substance=substance,
            signal_word="Danger" if "Danger" in signal else "Warning" if "Warning" in signal else "",
            hazard_statements=tuple(dict.fromkeys(statements)),
            pictograms=tuple(dict.fromkeys(icon["Extra"] for icon in icons if icon.get("Extra"))),
            notes=tuple(notes),
            source=f"PubChem compound {entry['cid']}, GHS classification{depositor}, at {entry['source']}",
            date=entry["date"],
        )
    return None


def _ghs_items(section: Json) -> Iterator[Json]:
    if section.get("TOCHeading") == HEADING:
        yield from section.get("Information", ())
    for child in section.get("Section", ()):
        yield from _ghs_items(child)


def _strings(fields: dict[str, list[Json]], name: str) -> list[str]:
    return [value.get("String", "").strip() for value in fields.get(name, ())]
