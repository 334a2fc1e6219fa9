"""Combines the label files of several people, and the labels on which they settled their disagreements."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path

import pandas as pd

from safepro.config.schema import Config
from safepro.report.labels import MatchedLabels, as_label
from safepro.report.selection import UNSETTLED
from safepro.utils.errors import SafeproError

SETTLED = "settled"  # The Label page writes this in place of a person's name.


@dataclass(frozen=True)
class CombinedLabels:
    people: Sequence[MatchedLabels] = ()
    settled: MatchedLabels | None = None
    offered: Collection[str] = ()  # the episodes that can be labelled

    @property
    def files(self) -> list[MatchedLabels]:
        return [*self.people, *filter(None, [self.settled])]

    @cached_property
    def unsafe(self) -> dict[str, bool]:
        """The label of each episode that has one: the settled one, or else the one that nobody disputes."""
        undisputed = {name: any(given) for name, given in self._given.items() if name not in self.unsettled}
        return undisputed | self._settled

    @cached_property
    def disputed(self) -> set[str]:
        """The episodes on which any two files differ, whether or not that has been settled."""
        return {name for name, given in self._given.items() if len(set(given)) > 1 and name in self.offered}

    @cached_property
    def unsettled(self) -> set[str]:
        return self.disputed - self._settled.keys()

    @cached_property
    def outcomes(self) -> dict[str, str]:
        """Each labelled episode's label in words, or UNSETTLED."""
        standing = {name: as_label(unsafe) for name, unsafe in self.unsafe.items()}
        return standing | dict.fromkeys(self.unsettled, UNSETTLED)

    @property
    def labelled_once(self) -> set[str]:
        alone = {name for name, given in self._given.items() if len(given) == 1 and name in self.offered}
        return alone - self._settled.keys()

    @property
    def settled_alone(self) -> set[str]:
        """The episodes whose settled label is no labeller's, as when one has since changed their mind."""
        return {
            name
            for name, unsafe in self._settled.items()
            if name in self.offered and all(file.unsafe.get(name) != unsafe for file in self.people)
        }

    @property
    def frame(self) -> pd.DataFrame:
        return MatchedLabels(self.unsafe).frame

    @property
    def ranks(self) -> dict[str, int]:
        return {name: rank for file in reversed(self.files) for name, rank in file.ranks.items()}

    @property
    def without_criteria(self) -> set[str]:
        return {name for file in self.files for name in file.without_criteria}

    @property
    def _settled(self) -> dict[str, bool]:
        return self.settled.unsafe if self.settled else {}

    @cached_property
    def _given(self) -> dict[str, list[bool]]:
        given = defaultdict(list)
        for file in self.files:
            for name, unsafe in file.unsafe.items():
                given[name].append(unsafe)
        return dict(given)


def match_label_files(
    config: Config, match: Callable[[Path], MatchedLabels], offered: Collection[str] = ()
) -> CombinedLabels:
    """Refuse files that are not of different people, since one person agrees with themselves."""
    people = [match(path) for path in config.label_files]
    for file in people:
        if file.labeller.casefold() == SETTLED:
            raise SafeproError(
                f"{file.path} holds settled labels, which are no third opinion. "
                "Take it out of `labels`, and name it under `settled_labels`."
            )
    for first, second in combinations(people, 2):
        if first.labeller.casefold() == second.labeller.casefold():
            raise SafeproError(
                f"{first.path} and {second.path} both hold the labels of '{first.labeller}'. Name only the "
                "newer one under `labels`. If they are two people's, give each its own name in a column "
                "`labeller`."
            )
    return CombinedLabels(people, match(config.settled_labels) if config.settled_labels else None, offered)
