"""Calculates a workbook's formulas with IronCalc. A result that rests on an unknown value is never given."""

import math
import os
import pickle
import signal
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import ironcalc

from safepro.documents import confinement
from safepro.documents.readers.formulas import Rewriter
from safepro.documents.readers.references import (
    UNSUPPORTED,
    VOLATILE,
    Area,
    DefinedNames,
    NotCalculable,
    Place,
)
from safepro.documents.reading import clean

TOO_HARD = "past the limit on time or memory"
_CIRCULAR = "refers to itself"

# The engine gives its other errors, such as #VALUE!, also where Excel has an answer.
_TRUSTED_ERRORS = {"#DIV/0!", "#N/A", "#REF!"}
_SMALL_AREA = 64  # cells


class ErrorValue(str):
    """An error such as #N/A, as opposed to a text that spells it."""


class Uncalculated(NamedTuple):
    reason: str


Value = float | bool | str
CellResults = dict[Place, Value | Uncalculated]


class Formula(NamedTuple):
    text: str
    stored: Value | None  # the result in the file, unless that is a placeholder
    array: Area | None = None  # the cells that an array formula fills
    spills: bool = False  # whether the array takes as many cells as it needs


@dataclass
class Calculation:
    """Is given a workbook's cells, and then finds the result of each formula."""

    names: DefinedNames
    formulas: dict[Place, Formula] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._model = ironcalc.create("workbook")
        self._model.rename_sheet(0, self.names.sheets[0])
        for name in self.names.sheets[1:]:
            self._model.add_sheet(name)
        self._unknown: dict[Place, Uncalculated] = {}
        self._constants: dict[Place, type] = {}
        self._types_in = cache(self._find_types)
        self._reads: dict[Place, Rewriter] = {}

    def set_value(self, place: Place, value: Value) -> None:
        self._constants[place] = type(value)
        if isinstance(value, ErrorValue):
            self._model.set_user_input(*place, value)
        elif isinstance(value, str):
            self._model.update_cell_with_text(*place, clean(value))
        elif isinstance(value, bool):
            self._model.update_cell_with_bool(*place, value)
        else:
            self._model.update_cell_with_number(*place, value)

    def hide_row(self, sheet: int, row: int) -> None:
        self._model.set_row_hidden(sheet, row, True)  # SUBTOTAL leaves it out

    def results(self) -> CellResults:
        """Return what each formula gives. One that is left out has only its stored result to go by."""
        for place, formula in list(self.formulas.items()):
            try:
                self._enter(place, formula)
            except NotCalculable as error:
                self._give_up(place, str(error))
        self._model.evaluate()
        if failed := self._failed():
            # Most failures are only passed on from another cell, and may mend once it has its stored result.
            passed_on = _downstream(failed, self._reads)
            for place in failed.keys() - passed_on.keys():
                self._give_up(place, failed[place])
            self._model.evaluate()
            failed = self._failed()
            circles = {place: reason for place, reason in failed.items() if reason == _CIRCULAR}
            for place in failed.keys() - (_downstream(circles, self._reads).keys() - circles.keys()):
                self._unknown[place] = Uncalculated(failed[place])
        results: CellResults = {place: self._value(place) for place in self._filled()}
        reasons = {place: unknown.reason for place, unknown in self._unknown.items()}
        for place, reason in _downstream(reasons, self._reads).items():
            results[place] = Uncalculated(reason if reason == VOLATILE else "needs a cell that has no result")
        results |= self._unknown
        for place, formula in self.formulas.items():
            if formula.array and isinstance(results[place], Uncalculated):
                for other in set(formula.array.places()) - {place}:
                    results.pop(other, None)
        return results

    def _enter(self, place: Place, formula: Formula) -> None:
        rewriter = Rewriter(self.names, place, formula.array is not None, _is_known, self._types_in)
        text = "=" + rewriter.rewrite(formula.text)
        area = formula.array or Area(*place, place.row, place.column)
        if formula.spills or not (formula.array or "(" in text):
            self._model.update_cell_with_formula(*place, text)
        else:  # an ordinary formula stays in its cell, whatever its functions return
            self._model.set_user_array_formula(
                *place, area.right - area.left + 1, area.bottom - area.top + 1, text
            )
        self._reads |= dict.fromkeys(area.places(), rewriter)

    def _find_types(self, line: Area) -> list[type | None]:
        """The type of a formula's result is not known yet, so it counts as `object`."""
        last_row = max([self.names.last_row, *(array.bottom for array in self._arrays)])
        types = [
            object
            if place in self.formulas or any(array.holds(place) for array in self._arrays)
            else self._constants.get(place)
            for place in line._replace(bottom=min(line.bottom, last_row)).places()
        ]
        while types and types[-1] is None:
            types.pop()
        return types

    @cached_property
    def _arrays(self) -> list[Area]:
        return [one.array for one in self.formulas.values() if one.array and one.array.size > 1]

    def _give_up(self, place: Place, reason: str) -> None:
        """Let the stored result stand in for a formula, or else record that its cells are unknown."""
        formula = self.formulas[place]
        if formula.stored is None or (formula.array and formula.array.size > 1):
            places = formula.array.places() if formula.array else [place]
            self._unknown |= dict.fromkeys(places, Uncalculated(reason))
        else:
            self.set_value(place, formula.stored)
            del self.formulas[place]
            self._reads.pop(place, None)

    def _failed(self) -> dict[Place, str]:
        failed = {}
        for place, formula in self.formulas.items():
            values = map(self._value, formula.array.places() if formula.array else [place])
            value = next((value for value in values if isinstance(value, ErrorValue)), None)
            if value is None or place in self._unknown or value == formula.stored:
                continue
            if value == "#CIRC!":
                failed[place] = _CIRCULAR
            elif value not in _TRUSTED_ERRORS or formula.stored is not None:
                failed[place] = f"an error, or {UNSUPPORTED}"
        return failed

    def _filled(self) -> set[Place]:
        """Return the cells that hold a formula, and those that an array fills."""
        return {
            Place(*cell) for cell in self._model.get_all_cells()
        } - self._constants.keys() | self.formulas.keys()

    def _value(self, place: Place) -> Value:
        value = self._model.get_cell_value(*place)
        if isinstance(value, str) and self._model.get_cell_type(*place) == ironcalc.CellType.ErrorValue:
            return ErrorValue(value)
        return 0.0 if value is None else value


def _downstream(sources: dict[Place, str], formulas: dict[Place, Rewriter]) -> dict[Place, str]:
    """Return each formula that reads a source, directly or not, with the reason that the source has."""
    if not sources:
        return {}
    by_cell: dict[Place, list[Place]] = defaultdict(list)
    by_column: dict[tuple[int, int], dict[Area, list[Place]]] = defaultdict(lambda: defaultdict(list))
    columns = {(place.sheet, place.column) for place in [*sources, *formulas]}
    for place, formula in formulas.items():
        for area in formula.reads:
            if area.size <= _SMALL_AREA:
                for cell in area.places():
                    by_cell[cell].append(place)
                continue
            for column in range(area.left, area.right + 1):
                if (area.sheet, column) in columns:
                    by_column[area.sheet, column][area].append(place)
    anywhere = [place for place, formula in formulas.items() if formula.reads_anywhere]
    found: dict[Place, str] = {}
    # A result that is unknown outranks one that merely varies, so those sources are followed first.
    waiting = sorted(sources.items(), key=lambda source: source[1] != VOLATILE)
    while waiting:
        cell, reason = waiting.pop()
        areas = by_column[cell.sheet, cell.column]
        readers = [reader for area in list(areas) if area.holds(cell) for reader in areas.pop(area)]
        for reader in [*readers, *by_cell.pop(cell, ()), *anywhere]:
            if reader not in found:
                found[reader] = reason
                waiting.append((reader, reason))
        anywhere = []
    return found


@cache
def _is_known(function: str) -> bool:
    """Ask the engine in advance, since IFERROR would turn an unknown function into a plausible result."""
    model = ironcalc.create("probe")
    model.update_cell_with_formula(0, 1, 1, f"={function}()")
    model.evaluate()
    return model.get_cell_value(0, 1, 1) != "#NAME?"


def agree(stored: Value, calculated: Value) -> bool:
    if isinstance(stored, float) and isinstance(calculated, float):
        return math.isclose(stored, calculated, rel_tol=1e-7, abs_tol=1e-9)
    if isinstance(stored, str) and isinstance(calculated, str):
        return clean(stored).split() == calculated.split()
    return stored == calculated


def in_child_process(calculate: Callable[[], CellResults], seconds: int) -> CellResults | None:
    """Return None if the calculation crashes or runs out of time, which must not lose the workbook's text.

    The child inherits the parser's limit on memory.
    """
    if seconds <= 0:
        return None
    parent, (receiving, sending) = os.getpid(), os.pipe()
    if (child := os.fork()) == 0:
        try:
            confinement.exit_with_parent(parent)
            confinement.cap_time(seconds)
            with os.fdopen(sending, "wb") as pipe:
                pickle.dump(calculate(), pipe)
            os._exit(0)
        finally:
            os._exit(1)
    os.close(sending)
    with os.fdopen(receiving, "rb") as pipe:
        answer = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGKILL:
        os._exit(1)  # a kill from outside is the machine's fault, so this reading must not be cached
    return None if status else pickle.loads(answer)
