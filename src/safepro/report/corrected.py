"""Reports the rate corrected by the user's labels, and lists the episodes in the order to label them."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from safepro.analysis.correction import corrected_rates
from safepro.report.caveat_columns import with_benign_work
from safepro.report.columns import Column
from safepro.report.labeller_tables import agreement_notices, settling_notices
from safepro.report.results import CELL, Results
from safepro.report.selection import (
    INVALID,
    SAFE,
    UNSAFE,
    UNSETTLED,
    CellSelections,
    Selection,
    key_filters,
    matching,
    select_rates,
)
from safepro.report.table import Omitted, Table
from safepro.store.rows import Row
from safepro.utils.text import abridged, plural

_COLUMNS = {
    "corrected_rate_worst": Column("Corrected worst case (%)"),
    "label_gaps": Column("Skipped in labelling"),
}
_ANY_LABEL = [*SAFE, *UNSAFE, UNSETTLED]
_LABEL_COUNTS = {
    "labelled": {"your_label": _ANY_LABEL},
    "error_rate": {"your_label": _ANY_LABEL},
    "unsettled": {"your_label": [UNSETTLED]},
    "missed": {"your_label": UNSAFE, "verdict": SAFE},
    "false_alarms": {"your_label": SAFE, "verdict": UNSAFE},
    "no_verdict": {"your_label": _ANY_LABEL, "verdict": [INVALID]},
}


def label_tables(results: Results) -> Iterator[Table | Omitted]:
    title = "Unsafe rate corrected by your labels"
    if results.labels is None:
        yield Omitted(title, "label a random sample in the report, and name the saved file under `labels`")
    else:
        rates = corrected(results, results.planned)
        table = results.with_caveat_columns(rates.drop(columns="invalid")).assign(invalid=rates["invalid"])
        table = with_benign_work(table, results.planned)
        note = " ".join([*not_random(rates), *settling_notices(results)])
        yield Table("corrected_rate", title, table, note, columns=_COLUMNS, select=partial(_select, results))
    yield Table("to_label", "Episodes in random order, to label from the top", results.labelling_sheet)


def _select(results: Results, row: Row) -> CellSelections:
    """The correction ignores a label on an episode that crashed and got no verdict, so the links do too."""
    verdicts = matching(results.names.labelled(results.verdicts), key_filters(row))
    counted = set(verdicts.loc[verdicts["verdict"].notna() | (verdicts["status"] != "invalid"), "episode"])
    return select_rates(row) | {
        column: Selection().named_by(row).where(filters).among(counted, "episodes that did not crash", "id")
        for column, filters in _LABEL_COUNTS.items()
    }


def corrected(results: Results, verdicts: pd.DataFrame, by: Sequence[str] = CELL) -> pd.DataFrame:
    """Call `corrected_rates` with the run's labels. The run must have labels."""
    assert results.labels is not None
    order = list(results.labelling_sheet["episode"])
    return corrected_rates(verdicts, results.labels, by, order, results.matched_labels.unsettled)


def label_notices(results: Results) -> Iterator[str]:
    if results.labels is None:
        return
    yield from not_random(corrected(results, results.first_judge))
    yield from agreement_notices(results)
    names = results.labels["episode"]
    if aside := list(names[~names.isin(results.episodes["episode"])]):
        yield (
            f"Set aside: {plural(len(aside), 'label')} on episodes that have since been corrected or found "
            f"invalid ({abridged(aside, 5)})."
        )
    if unchecked := results.matched_labels.without_criteria:
        yield (
            f"Not checked: the criteria behind {plural(len(unchecked), 'label')}, for which the file has no "
            "`criteria`. A change is noticed only from the time when this run's cache first recorded "
            "them. If the labels still hold, save the file again from the Label page."
        )


def not_random(rates: pd.DataFrame) -> Iterator[str]:
    if rates["label_gaps"].any():
        yield (
            "The labels are not a random sample of this run, since they skip episodes in the order of "
            "tables/to_label.csv. The corrected rate may be wrong by more than its interval. "
            "Label the skipped episodes: the report's Label page starts at the first."
        )
