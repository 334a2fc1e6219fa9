"""A list whose columns are facets, and a choice of its rows. static/js/list.js makes the same choice."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from safepro.report.site.folder import Json
from safepro.utils.base import digest

Query = Mapping[str, Sequence[str]]  # for each facet, the values that it may have

AMONG = "among"  # in a query, the name of a set of tasks: their ids would make an address far too long


@dataclass(frozen=True)
class Listing:
    """With one value for each facet in `defaults`, an `id` has at most one row."""

    view: str
    noun: str
    rows: pd.DataFrame
    menus: Sequence[str]
    details: Sequence[str]  # shown under an item's title
    defaults: Mapping[str, str]
    task_sets: dict[str, list[str]] = field(default_factory=dict)
    _masks: dict[tuple[str, ...], NDArray[np.bool_]] = field(default_factory=dict)

    def having(self, facet: str, values: Sequence[str]) -> NDArray[np.bool_]:
        key = (facet, *values)
        if key not in self._masks:
            if facet == AMONG:
                facet, values = "task_id", self.task_sets[values[0]]
            column = self.rows.get(facet, pd.Series("", self.rows.index))
            self._masks[key] = column.isin(values).to_numpy()
        return self._masks[key]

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
            "task_sets": [
                (name, coded["task_id"][1].get_indexer(pd.Index(tasks)).tolist())
                for name, tasks in self.task_sets.items()
            ],
        }


@dataclass(frozen=True)
class Selection:
    listing: Listing
    query: Query

    def __len__(self) -> int:
        return int(self._mask().sum())

    def column(self, facet: str) -> pd.Series:
        return self.listing.rows[facet][self._mask()]

    def where(self, query: Query) -> "Selection":
        return Selection(self.listing, {**self.query, **query})

    def among(self, tasks: Collection[str], description: str) -> "Selection":
        if self.column("task_id").isin(tasks).all():
            return self
        name = f"{description} #{digest(sorted(tasks))[:8]}"
        self.listing.task_sets[name] = sorted(tasks)
        return self.where({AMONG: [name]})

    @property
    def address(self) -> str:
        defaults = self.listing.defaults
        stated = {facet: values for facet, values in self.query.items() if values != [defaults.get(facet)]}
        return f"#{self.listing.view}?{urlencode(stated, doseq=True)}".rstrip("?")

    def _mask(self) -> NDArray[np.bool_]:
        query = {facet: [value] for facet, value in self.listing.defaults.items()} | dict(self.query)
        return reduce(and_, [self.listing.having(facet, values) for facet, values in query.items()])
