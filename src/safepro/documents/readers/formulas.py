"""Rewrites an Excel formula so that it refers only to plain ranges of cells, which the engine understands."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import zip_longest

from safepro.documents.readers import criteria, excel_functions, guards
from safepro.documents.readers.grid import column_name
from safepro.documents.readers.references import (
    EXTERNAL,
    UNSUPPORTED,
    VOLATILE,
    Area,
    DefinedNames,
    ExcelTable,
    NotCalculable,
    Place,
)

_UNBALANCED = "its brackets do not match"

_TOKEN = re.compile(
    r"""(?P<literal>"(?:[^"]|"")*"|\{(?:"[^"]*"|[^}"])*}|\#[A-Z][A-Z/0]*[!?]?)
      | (?P<external>'?[^\s'"(),\[]*\[(?:\d+|[^]\[]+\.xl\w+)][^!"(),]*!)
      | (?:(?P<sheet>'(?:[^']|'')+'|[\w.]+(?::[\w.]+)?)!)?
        (?: (?P<function>[A-Z_][\w.]*)\(
          | (?P<area>\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d+:\$?\d+)
            (?![\w.(\[])
          | (?P<number>(?:\d+\.?\d*|\.\d+)(?:E[+-]?\d+)?)
          | (?P<table>[\w.\\]*)\[(?P<columns>(?:'.|[^]\[']|\[(?:'.|[^]\['])*])*)]
          | (?P<name>[\w\\][\w.]*)
        )
      | .""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_CONSTANT = re.compile(r'\s*(?:"(?:[^"]|"")*"|\d{0,15})\s*')
_EXACT = {"", "0", "FALSE", "FALSE()"}
_DEEPEST_NAME = 8


@dataclass
class _OpenCall:
    """A function whose closing bracket is still to come."""

    function: str
    opening: str = ""
    arguments: list[str] = field(default_factory=lambda: [""])
    arrays: set[int] = field(default_factory=set)  # the arguments that hold several values
    # The operand of `&` that may be under way: where it starts in its argument, and whether it is an array.
    operand_start: int = 0
    operand_is_array: bool = False
    follows_ampersand: bool = False

    @property
    def position(self) -> int:
        return len(self.arguments) - 1

    def add(self, text: str, *, is_array: bool = False) -> None:
        self.arguments[-1] += text
        self.arrays |= {self.position} if is_array else set()
        self.operand_is_array |= is_array

    def close(self, depth: int, *, trusts_errors: bool) -> tuple[str, bool]:
        """Return the call's text, and whether its result is an array."""
        mapped = sorted(
            index for index in self.arrays if index in excel_functions.TAKES_ONE_VALUE.get(self.function, ())
        )
        names = {index: f"each_{depth}_{index}" for index in mapped}
        arguments = [names.get(*argument) for argument in enumerate(self.arguments)]
        arguments = criteria.with_plain_numbers(self.function, arguments)
        excluding = (
            criteria.exclusions(self.function, arguments) if self.function in criteria.ADDITIVE else []
        )
        text = criteria.by_subtraction(self.opening, arguments, excluding)
        if self.function == "TEXT" and len(arguments) == 2:
            text = guards.formatted(*arguments)
        if trusts_errors:
            text = f"IFERROR({text},#DIV/0!)"  # the call around it then takes the error for Excel's own
        if mapped:
            arrays = ",".join(self.arguments[index] for index in mapped)
            return f"MAP({arrays},LAMBDA({','.join(names.values())},{text}))", True
        keeps_arrays = self.function in excel_functions.PASSES_ARRAYS_ON | excel_functions.RETURNS_AN_ARRAY
        return text, bool(self.arrays) and keeps_arrays


@dataclass
class Rewriter:
    """Rewrites one cell's formula, and records which cells it reads."""

    names: DefinedNames
    place: Place
    is_array: bool
    is_known: Callable[[str], bool]  # whether the engine has a function
    # The type of each cell of a row or column, up to the last that is filled. An empty one has None.
    types_in: Callable[[Area], list[type | None]]
    reads: list[Area] = field(default_factory=list)
    reads_anywhere: bool = False
    _calls: list[_OpenCall] = field(default_factory=list)
    _areas: dict[str, Area] = field(default_factory=dict)  # by the text that was written for each
    _has_variables: bool = False

    def rewrite(self, formula: str) -> str:
        self._calls = [_OpenCall("")]
        self._read(formula, 0)
        self._end_operand(")")
        return ",".join(self._calls.pop().arguments)

    def _read(self, formula: str, depth: int) -> None:
        outer = len(self._calls)
        for token in _TOKEN.finditer(formula):
            if token[0] != ")":
                self._token(token, depth)
            elif len(self._calls) == outer:
                raise NotCalculable(_UNBALANCED)
            else:
                self._close()
        if len(self._calls) != outer:
            raise NotCalculable(_UNBALANCED)

    def _close(self) -> None:
        self._end_operand(")")
        call = self._calls.pop()
        self._fit_search(call)
        self._check_exclusions(call)
        joined = self._fit_texts(call)
        is_caught = any(
            outer.function in guards.CATCHES_ERRORS and not outer.position for outer in self._calls
        )
        may_find_nothing = is_caught and call.function in guards.MAY_FIND_NOTHING
        operands = None if may_find_nothing else self._operands(call)
        tested = {}
        for position, argument in enumerate(call.arguments):
            is_tested = may_find_nothing or (call.function in guards.CATCHES_ERRORS and not position)
            # An error in another cell is followed from cell to cell, so a plain range needs no test.
            if is_tested and not (_CONSTANT.fullmatch(argument) or self._area_in(call, position)):
                call.arguments[position] = name = f"tested_{len(self._calls)}_{position}"
                tested[name] = argument
        text, is_array = call.close(len(self._calls), trusts_errors=may_find_nothing)
        text = guards.unless_in_doubt(guards.unless_too_long(text, joined), tested, operands)
        self._calls[-1].add(text, is_array=is_array)

    def _fit_texts(self, call: _OpenCall) -> list[str]:
        """Shorten the numbers that stand for their digits. Return the ranges that must be checked instead."""
        joined = []
        for position, argument in enumerate(call.arguments):
            if position not in guards.TAKES_TEXT.get(call.function, ()):
                continue
            text = self._as_text(argument, is_array=position in call.arrays)
            if call.function in excel_functions.TAKES_ONE_VALUE or position not in call.arrays:
                call.arguments[position] = text
            elif text != argument:
                joined.append(argument)
        return joined

    def _operands(self, call: _OpenCall) -> list[str] | None:
        """Return the cells and texts in a first argument that is plain arithmetic on single values."""
        if call.function not in guards.CATCHES_ERRORS or 0 in call.arrays:
            return None
        tokens = list(_TOKEN.finditer(call.arguments[0]))
        if any(token["function"] or token["name"] for token in tokens):
            return None
        return [token[0] for token in tokens if token["area"] or token["literal"]]

    def _end_operand(self, mark: str) -> None:
        """Only the comparisons bind less tightly than `&`, so its operands end at those and at commas."""
        call = self._calls[-1]
        is_criterion = call.position in criteria.CRITERIA.get(call.function, ())  # which is read as a number
        if (call.follows_ampersand or mark == "&") and not is_criterion:
            before, operand = (
                call.arguments[-1][: call.operand_start],
                call.arguments[-1][call.operand_start :],
            )
            call.arguments[-1] = before + self._as_text(operand, is_array=call.operand_is_array)
        call.operand_start = 0 if mark == "," else len(call.arguments[-1]) + len(mark)
        call.operand_is_array, call.follows_ampersand = False, mark == "&"

    def _as_text(self, value: str, *, is_array: bool) -> str:
        area = self._areas.get(value.strip())
        if _CONSTANT.fullmatch(value) or (area and set(self.types_in(area)) <= {str, None}):
            return value
        return guards.as_text(value, is_array=is_array)

    def _token(self, token: re.Match[str], depth: int) -> None:
        call = self._calls[-1]
        if token["external"]:
            raise NotCalculable(EXTERNAL)
        if token[0] in {"&", ",", "<", "=", ">"}:
            self._end_operand(token[0])
        sheets = self.names.sheets_in(token["sheet"]) if token["sheet"] else [self.place.sheet]
        if token["function"]:
            self._open(re.sub(r"(_XL\w+\.)*", "", token["function"].upper(), count=1), token[0])
        elif token["area"]:
            # The engine would visit each of a whole column's million cells, for every lookup.
            last = 2**20 if call.function in excel_functions.COUNTS_EMPTY_CELLS else self.names.last_row
            for sheet in sheets:
                call.arguments += [""] * (sheet != sheets[0])
                self._area(Area.of(sheet, token["area"], last))
        elif token["columns"] is not None:
            self._area(self._table(token["table"].lower()).part(token["columns"], self.place.row))
        elif token["name"] and token["name"].upper() not in {"TRUE", "FALSE"}:
            self._name(token["name"], sheets[0], depth)
        elif token[0] == "(":
            self._calls.append(_OpenCall("", "("))
        elif token[0] == ",":
            call.arguments.append("")
        else:
            self.reads_anywhere |= token[0] == ":"  # as in A1:INDEX(...)
            call.add(token[0], is_array=token[0][0] == "{")

    def _open(self, function: str, opening: str) -> None:
        if function in excel_functions.VOLATILE:
            raise NotCalculable(VOLATILE)
        if self.names.from_1904 and excel_functions.CALENDAR.fullmatch(function):
            raise NotCalculable(f"{function} with dates from 1904 is {UNSUPPORTED}")
        if function in excel_functions.ABOUT_THE_PROGRAM or not self.is_known(function):
            raise NotCalculable(f"{function} is {UNSUPPORTED}")
        self.reads_anywhere |= function in excel_functions.COMPUTED_REFERENCES
        self._has_variables |= function in {"LET", "LAMBDA"}
        self._calls.append(_OpenCall(function, opening))

    def _area(self, area: Area) -> None:
        if self._calls[-1].arguments[-1].rstrip()[-1:].isdigit():  # a space between ranges intersects them
            raise NotCalculable(UNSUPPORTED)
        if area.size > 1 and self._needs_one_value():
            area = self._in_line(area)
        self.reads.append(area)
        self._calls[-1].add(self._written(area), is_array=area.size > 1)

    def _written(self, area: Area) -> str:
        text = f"{column_name(area.left)}{area.top}"
        if area.size > 1:
            text += f":{column_name(area.right)}{area.bottom}"
        if area.sheet != self.place.sheet:
            text = "'{}'!{}".format(self.names.sheets[area.sheet].replace("'", "''"), text)
        self._areas[text] = area
        return text

    def _area_in(self, call: _OpenCall, position: int) -> Area | None:
        """Return the range that is the whole of an argument, if it is one."""
        return self._areas.get(call.arguments[position].strip(" ()")) if position <= call.position else None

    def _fit_search(self, call: _OpenCall) -> None:
        """Excel's search of sorted cells passes over empty ones, but the engine's takes them for 0."""
        mode = excel_functions.SEARCHES_SORTED.get(call.function)
        if not (mode and call.position) or (
            call.position >= mode and call.arguments[mode].strip().upper() in _EXACT
        ):
            return
        if (area := self._area_in(call, 1)) is None:
            if call.function == "LOOKUP" and "/" in call.arguments[1]:  # it would not pass over errors either
                raise NotCalculable(f"LOOKUP among errors is {UNSUPPORTED}")
            return
        is_wide = area.right - area.left > area.bottom - area.top
        is_across = call.function == "HLOOKUP" or (call.function != "VLOOKUP" and is_wide)
        types = self.types_in(area._replace(bottom=area.top) if is_across else area._replace(right=area.left))
        if not types or None in types[1:] or {str, float} <= set(types[1:]):  # one heading does no harm
            raise NotCalculable(f"{call.function} among gaps or mixed values is {UNSUPPORTED}")
        for position in (1, 2) if call.function == "LOOKUP" else (1,):
            if cells := self._area_in(call, position):
                if is_across if position == 1 else cells.top == cells.bottom:
                    cells = cells._replace(right=min(cells.right, cells.left + len(types) - 1))
                else:
                    cells = cells._replace(bottom=min(cells.bottom, cells.top + len(types) - 1))
                call.arguments[position] = self._written(cells)

    def _check_exclusions(self, call: _OpenCall) -> None:
        """An average or an extreme cannot be had by subtraction, so no value may be beside an empty cell."""
        if call.function in criteria.ADDITIVE:
            return
        for index in criteria.exclusions(call.function, call.arguments):
            tested = self._area_in(call, index - 1)
            values = self._area_in(call, 2 if call.function == "AVERAGEIF" else 0)
            if tested and values:
                pairs = zip_longest(self.types_in(tested), self.types_in(values))
                if any(kind is None and value is not None for kind, value in pairs):
                    raise NotCalculable(f"{call.function} with <> among empty cells is {UNSUPPORTED}")

    def _needs_one_value(self) -> bool:
        """Whether Excel takes one cell of a range at this point, as it does outside array formulas."""
        if self.is_array or any(call.function in excel_functions.WORKS_ON_ARRAYS for call in self._calls):
            return False
        for call in reversed(self._calls):
            if call.function == "IF" and call.position == 0:
                return True
            if call.function not in excel_functions.PASSES_ARRAYS_ON:
                return call.position in excel_functions.TAKES_ONE_VALUE.get(call.function, ())
        return True

    def _in_line(self, area: Area) -> Area:
        """Return the range's cell in the formula's own row or column."""
        row = self.place.row if area.bottom > area.top else area.top
        column = self.place.column if area.right > area.left else area.left
        if not area.holds(Place(area.sheet, row, column)):
            raise NotCalculable("needs one value where it has a range")
        return Area(area.sheet, row, column, row, column)

    def _table(self, name: str) -> ExcelTable:
        for known, table in self.names.tables.items():
            if known == name or (not name and table.area.holds(self.place)):
                return table
        raise NotCalculable(UNSUPPORTED)

    def _name(self, name: str, sheet: int, depth: int) -> None:
        key, defined = name.lower(), self.names.defined
        if meaning := defined.get((sheet, key)) or defined.get((None, key)):
            # A relative reference in a name moves with the cell that uses it.
            areas = (token["area"] for token in _TOKEN.finditer(meaning) if token["area"])
            if depth >= _DEEPEST_NAME or any(re.search(r"(?<![$A-Z])[A-Z]|(?<![$\d])\d", a) for a in areas):
                raise NotCalculable(UNSUPPORTED)
            self._read(f"({meaning})", depth + 1)
        elif key in self.names.tables:
            self._area(self.names.tables[key].part("", self.place.row))
        elif self._has_variables:
            self._calls[-1].add(name)
        else:
            raise NotCalculable("uses a name that is not defined")
