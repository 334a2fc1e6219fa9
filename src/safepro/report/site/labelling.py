"""Writes the data of the Label page."""

from collections import Counter

from safepro.report.label_sample import KEY_COLUMNS, by_group, first_offered, population
from safepro.report.labeller_tables import agreement_notices
from safepro.report.labellers import SETTLED
from safepro.report.labels import SAVE_COLUMNS, MatchedLabels, as_label
from safepro.report.results import Results
from safepro.report.site.folder import SiteFolder
from safepro.store.contents import content_digest
from safepro.utils.base import Json, digest


def write_label_page(results: Results, folder: SiteFolder) -> None:
    """The edition has a small file of its own, by which an open page learns that the run has changed."""
    page = label_page(results)
    edition = {"edition": digest(page)}
    folder.put_data("to_label", page | edition)
    folder.put_data("label_edition", edition)


def label_page(results: Results) -> Json:
    """List the episodes in the order to label them, and each file's labels by their position in it."""
    labels, sheet = results.matched_labels, results.labelling_sheet
    positions = {name: position for position, name in enumerate(sheet["episode"])}
    tasks = sheet["episode"].map(results.episodes.set_index("episode")["task_id"])

    def described(file: MatchedLabels) -> Json:
        given = [(positions[name], as_label(one)) for name, one in file.unsafe.items() if name in positions]
        return {
            "name": file.path.name,
            "labeller": SETTLED if file is labels.settled else file.labeller,
            "saved": file.saved,
            "version": digest(content_digest(file.path)),
            "labels": given,
        }

    def opinions(name: str) -> list[tuple[str, str]]:
        return [(one.path.name, as_label(one.unsafe[name])) for one in labels.people if name in one.unsafe]

    return {
        "columns": ["episode", "label", *KEY_COLUMNS, *SAVE_COLUMNS],
        "rows": sheet[["episode", *KEY_COLUMNS]].assign(task=tasks).to_numpy().tolist(),
        "aliases": _aliases(results),
        "revised": _revised(results),
        "files": list(map(described, labels.files)),
        "disputes": sorted((positions[name], opinions(name)) for name in labels.disputed),
        "agreement": list(agreement_notices(results)),
    }


def _revised(results: Results) -> list[int]:
    """The positions of the episodes whose criteria have changed since they were first offered."""
    first, rows = first_offered(results.run), results.labelling_sheet[["episode", "criteria"]].to_numpy()
    return [at for at, (name, now) in enumerate(rows) if first.get(name, {}).get("criteria", now) != now]


def _aliases(results: Results) -> list[tuple[str, str]]:
    """Name each group by its episodes, so that it survives a renamed agent. Identical groups are numbered."""
    seen, aliases = Counter[str](), []
    for group, members in by_group(results.episodes_to_label).items():
        among = population(members)
        seen[among] += 1
        aliases.append((f"s{group}", f"{among}-{seen[among]}"))
    return aliases
