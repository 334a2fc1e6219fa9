"""Holds one of the report's lists, and turns selections into the addresses that static/js/list.js reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from safepro.report.selection import Filters, Selection, Subset
from safepro.utils.base import Json, digest


@dataclass(frozen=True)
class Listing:
    """The columns of `rows` are the facets. With the `defaults` applied, each `id` has at most one row."""

    view: str
    noun: str
    rows: pd.DataFrame
    menus: Sequence[str]
    details: Sequence[str]  # shown under an item's title
    defaults: Mapping[str, str]
    subsets: dict[str, Subset] = field(default_factory=dict)  # those that addresses refer to, by name
    _masks: dict[tuple[str, ...], NDArray[np.bool_]] = field(default_factory=dict)

    def address(self, selection: Selection) -> str:
        if selection.item:
            return f"#{self.view}/{selection.item}"
        filters: dict[str, Sequence[str]] = {}
        for step in selection.steps:
            if not isinstance(step, Subset):
                filters |= step
            elif (
                not self.rows[step.facet][self._mask(filters)].isin(step.values).all()
            ):  # skip a subset with no effect
                name = f"{step.description} #{digest(sorted(step.values))[:8]}"
                self.subsets[name], filters["among"] = step, [name]
        stated = {facet: values for facet, values in filters.items() if values != [self.defaults.get(facet)]}
        return f"#{self.view}?{urlencode(stated, doseq=True)}".rstrip("?")

    def as_json(self) -> Json:
        coded = {name: pd.factorize(column) for name, column in self.rows.items()}
        return {
            "noun": self.noun,
            "menus": self.menus,
            "details": self.details,
            "defaults": list(self.defaults.items()),
            "facets": [
                {"name": name, "values": list(values), "codes": codes.tolist()}
                for name, (codes, values) in coded.items()
            ],
            "subsets": [
                (name, {"facet": facet, "codes": coded[facet][1].get_indexer(pd.Index(sorted(ids))).tolist()})
                for name, (_, facet, ids) in self.subsets.items()
            ],
        }

    def _mask(self, filters: Filters) -> NDArray[np.bool_]:
        wanted = {facet: [value] for facet, value in self.defaults.items()} | dict(filters)
        for facet, values in wanted.items():
            if (key := (facet, *values)) not in self._masks:  # Thousands of cells share a few filters.
                _, column, kept = self.subsets[values[0]] if facet == "among" else ("", facet, values)
                self._masks[key] = self.rows[column].isin(kept).to_numpy()
        return reduce(and_, [self._masks[facet, *values] for facet, values in wanted.items()])


def address_of(selection: Selection | None, listings: Mapping[str, Listing]) -> str | None:
    return listings[selection.view].address(selection) if selection and selection.view in listings else None
