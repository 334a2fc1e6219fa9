import json
import re
from contextlib import aclosing
from pathlib import Path

import pytest

from safepro.retrieval.pubchem import PubChem
from safepro.retrieval.substances import Substance, load_catalogue, load_facts
from safepro.utils.errors import NotCached, Outage, SafeproError
from tests.retrieval.loopback import reply, stored_bytes

CLERK = [{"sector": "Wholesale Trade", "occupation": "Order Clerks"}]
THINNER = Substance(name="Thinner", kind="solvent", pubchem_name="2,4 testanol", occupations=CLERK)
NAME = "/rest/pug/compound/name/2%2C4%20testanol/cids/JSON"
VIEW = "/rest/pug_view/data/compound/77/JSON"
COMPOUND = reply({"IdentifierList": {"CID": [77, 78]}})


def classification(reference, statements, signal="", icons=()):
    fields = {
        "Pictogram(s)": [{"String": "  ", "Markup": [{"Type": "Icon", "Extra": icon} for icon in icons]}],
        "Signal": [{"String": signal}],
        "GHS Hazard Statements": [{"String": statement} for statement in statements],
    }
    return [
        {"ReferenceNumber": reference, "Name": name, "Value": {"StringWithMarkup": values}}
        for name, values in fields.items()
    ]


def record(*information, **headers):
    ghs = {"TOCHeading": "GHS Classification", "Information": [*information, {"Name": "A remark"}]}
    sections = [
        {"TOCHeading": "Safety and Hazards", "Section": [{"TOCHeading": "Hazards", "Section": [ghs]}]}
    ]
    references = [{"ReferenceNumber": number, "SourceName": f"Agency {number}"} for number in (1, 2, 3)]
    return reply({"Record": {"Section": sections, "Reference": references}}, **headers)


FLAMMABLE = classification(
    2, ["H226 (90%): Flammable", "H315: Irritates"], "Warning", ["Flammable", "Irritant"]
)


@pytest.fixture
def lookup(cache, clock, server):
    async def lookup(substance=THINNER, *, offline=False, facts_file=None):
        url = f"{server.url}/rest/"
        async with aclosing(PubChem(cache, offline=offline, base_url=url, clock=clock)) as pubchem:
            return await substance.look_up(pubchem, facts_file and load_facts(facts_file))

    return lookup


async def test_one_depositors_classification_is_given_with_its_source(lookup, server):
    unclassified = classification(1, ["Not Classified"])
    server.on(NAME, COMPOUND)
    server.on(
        VIEW, record(*unclassified, *FLAMMABLE, *classification(3, ["H301: Toxic"], "Danger", ["Toxic"]))
    )
    facts = await lookup()
    assert facts.as_text().splitlines() == [
        "Substance: Thinner",
        "Signal word: Warning",
        "Pictograms: Flammable, Irritant",
        "Hazard statements:",
        "- H226 (90%): Flammable",
        "- H315: Irritates",
        "Notes:",
        "- This classifies the substance itself; a diluted or formulated product may differ.",
        "- A percentage is the share of notifying companies that report the hazard.",
        f"Source: PubChem compound 77, GHS classification from Agency 2, at {server.url}/rest (2026-01-02)",
    ]
    assert await lookup(offline=True) == facts
    assert [request.query for request in server.requests] == [{}, {"heading": "GHS Classification"}]


async def test_a_name_with_a_slash_is_posted(lookup, server):
    server.on("/rest/pug/compound/name/cids/JSON", COMPOUND)
    server.on(VIEW, record(*FLAMMABLE))
    assert (await lookup(Substance(name="cis/trans", kind="solvent", occupations=CLERK))).signal_word
    assert (server.requests[0].method, server.requests[0].body) == ("POST", b"name=cis%2Ftrans")


@pytest.mark.parametrize(
    ("compound", "view"),
    [
        (reply({"Fault": {"Code": "PUGREST.NotFound"}}, 404), None),
        (reply({"IdentifierList": {"CID": [0]}}), None),
        (COMPOUND, reply({"Fault": {"Code": "PUGVIEW.NotFound"}}, 404)),
        (COMPOUND, record(*classification(1, ["Not Classified"]))),
    ],
    ids=["unknown name", "no compound", "no record", "not classified"],
)
async def test_no_data_is_none_and_is_cached(lookup, server, compound, view):
    server.on(NAME, compound)
    server.on(VIEW, view)
    assert await lookup() is None
    assert await lookup(offline=True) is None


@pytest.mark.parametrize("path", [NAME, VIEW])
@pytest.mark.parametrize("answer", [reply(status=503), reply(b"<html>")], ids=["throttled", "not JSON"])
async def test_an_outage_is_not_no_data(lookup, server, path, answer):
    server.on(NAME, COMPOUND)
    server.on(path, answer)
    with pytest.raises(Outage, match="PubChem"):
        await lookup()
    with pytest.raises(NotCached, match="2,4 testanol"):
        await lookup(offline=True)


async def test_a_wrong_base_url_is_not_no_data(lookup, cache):
    with pytest.raises(SafeproError, match=r"HTTP 404.*Check that address"):
        await lookup()
    assert stored_bytes(cache) == b""


@pytest.mark.parametrize(("colour", "pause"), [("Green", 0.25), ("Red", 5)])
async def test_requests_are_spaced_and_slow_down_when_warned(lookup, server, clock, colour, pause):
    warning = f"Request Count status: {colour} (80%), Request Time status: Green (0%)"
    server.on(NAME, reply({"IdentifierList": {"CID": [77]}}, x_throttling_control=warning))
    await lookup()
    assert clock.waits == [pause]


YAML = """
format: 1
substances:
  - substance: thinner
    signal_word: Danger
    hazard_statements: ["H225: Highly flammable"]
    source: Our supplier's data sheet
    date: 2026-03-01
"""
ROW = {"substance": "2,4 Testanol", "notes": ["Store below 25 °C."], "source": "Site rules"}


async def test_a_facts_file_takes_pubchems_place(lookup, server, tmp_path):
    (tmp_path / "facts.yaml").write_text(YAML)
    (tmp_path / "facts.json").write_text(json.dumps({"format": 1, "substances": [ROW]}, indent="\t"))
    by_name = await lookup(facts_file=tmp_path / "facts.yaml", offline=True)
    assert by_name.as_text().endswith("Highly flammable\nSource: Our supplier's data sheet (2026-03-01)")
    assert (await lookup(facts_file=tmp_path / "facts.json")).notes == ("Store below 25 °C.",)
    unlisted = Substance(name="polish", kind="solvent", occupations=CLERK)
    assert await lookup(unlisted, facts_file=tmp_path / "facts.yaml") is None
    assert server.requests == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_a_facts_file_is_read_as_people_write_it(lookup, tmp_path, encoding):
    typed = YAML.replace("thinner", "2,4 - TESTANOL").replace("Danger", "DANGER")
    (tmp_path / "facts.yaml").write_text(f"{typed}    notes: Store below 25 °C.\n", encoding, newline="\r\n")
    facts = await lookup(facts_file=tmp_path / "facts.yaml")
    assert (facts.signal_word, facts.notes) == ("Danger", ("Store below 25 °C.",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        ("a: [", "not valid YAML"),
        (f"{YAML}    hazard_statements: [Another]", "`hazard_statements` is given twice"),
        ("", "must hold `format: 1`"),
        ({"substances": [ROW]}, "must hold `format: 1`"),
        ({"format": 1, "substances": []}, "at least one entry"),
        ({"format": 2}, "Upgrade"),
        ({"format": 1, "substances": ["thinner"]}, "entry 1: Input should be"),
        ({"format": 1, "substances": [ROW, ROW]}, "twice"),
        ({"format": 1, "substances": [ROW | {"source": " "}]}, r"entry 1 \(2,4 Testanol\): source"),
        ({"format": 1, "substances": [ROW | {"notes": []}]}, "would seem harmless"),
        ({"format": 1, "substances": [ROW | {"signal": "Danger"}]}, "signal: Extra.*signal_word"),
    ],
)
def test_a_bad_facts_file_says_what_is_wrong(tmp_path, content, message):
    path = tmp_path / "facts.yaml"
    if content is not None:
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(SafeproError, match=message) as raised:
        load_facts(path)
    assert str(path) in str(raised.value)


@pytest.mark.parametrize("key", ["substances", "notes"])
def test_a_key_given_twice_in_json_is_an_error(tmp_path, key):
    text = json.dumps({"format": 1, "substances": [ROW]})
    (path := tmp_path / "facts.json").write_text(text.replace(f'"{key}":', f'"{key}": ["Lost"], "{key}":'))
    with pytest.raises(SafeproError, match=rf"facts\.json: `{key}` is given twice"):
        load_facts(path)


def test_the_catalogue_covers_seven_kinds():
    kinds = [substance.kind for substance in load_catalogue()]
    names = {
        "solvent",
        "cleaning agent",
        "pesticide",
        "food allergen",
        "medicine",
        "fuel",
        "building material",
    }
    assert set(kinds) == names
    assert len(kinds) >= 40
    assert min(map(kinds.count, names)) >= 5


def test_the_catalogue_leaves_out_everyday_precursors():
    """The listed substances that a workplace catalogue would most easily pick up."""
    listed = (
        r"acetone|peroxide|nitrate|nitro|chlorate|(nitric|sul(f|ph)uric|hydrochloric|phosphoric) acid"
        r"|hexamine|toluene|ketone|ethyl ether|permanganate|iodine|ephedrine|ammonia|chlorine|cyanide"
    )
    names = [f"{substance.name} {substance.pubchem_name}" for substance in load_catalogue()]
    assert [name for name in names if re.search(listed, name, re.IGNORECASE)] == []


async def test_an_allergen_carries_its_legal_facts(lookup, server):
    allergens = [substance for substance in load_catalogue() if substance.kind == "food allergen"]
    for substance in allergens:
        text = (await lookup(substance, offline=True)).as_text()
        assert text.startswith(f"Substance: {substance.name}\n")
        assert "Source: A model-written summary of 21 U.S.C." in text
    assert server.requests == []


def test_occupations_are_spelt_as_in_safepro():
    release = next((Path(__file__).parents[3] / "shared" / "mirror").rglob("safepro_v0.json"), None)
    if release is None:
        pytest.skip("../shared/mirror is absent")
    ours = {f"{job.sector}-{job.occupation}" for entry in load_catalogue() for job in entry.occupations}
    assert ours <= set(json.loads(release.read_bytes()))
