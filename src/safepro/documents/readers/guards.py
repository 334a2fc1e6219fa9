"""Wraps parts of a formula so that the engine gives Excel's result or else an error, which is never shown.

Each wrapper names its values with LET, so that nested wrappers do not repeat them.
"""

# These turn an error in their first argument into a value.
CATCHES_ERRORS = {"IFERROR", "ISERR", "ISERROR", "ISLOGICAL", "ISNA", "ISNONTEXT", "ISNUMBER", "ISTEXT"}
# These fail when they find nothing, just as in Excel, and formulas rely on that.
MAY_FIND_NOTHING = {"FIND", "SEARCH", "LARGE", "SMALL"}
# The arguments in which a number stands for its digits.
TAKES_TEXT = {
    **dict.fromkeys(["CONCAT", "CONCATENATE"], range(256)),
    **dict.fromkeys(["LEFT", "LEN", "MID", "RIGHT", "SUBSTITUTE", "TRIM"], range(1)),
    "TEXTJOIN": range(2, 256),
}

_DOUBT = "#VALUE!"
_LONGEST_NUMBER = 20  # characters; Excel writes a longer one with an exponent


def unless_in_doubt(text: str, values: dict[str, str], operands: list[str] | None = None) -> str:
    """Fail if one of the named `values` holds an error other than #DIV/0!, #REF! and #N/A.

    `operands` are given for plain arithmetic. Its #VALUE! is Excel's too, unless one of them is a text that
    Excel might read as a number or a date.
    """
    if not values:
        return text
    arithmetic = "" if operands is None else f"3,{'+'.join(map(_digits_in, operands)) or 0},"

    def doubt(name: str, otherwise: str) -> str:
        return f"IF(ISERROR({name}),SWITCH(ERROR.TYPE({name}),2,0,4,0,7,0,{arithmetic}1),{otherwise})"

    # The engine's ISERROR sees no error within an array, and its MAP fails on a single one.
    doubts = "+".join(doubt(name, f"SUM(MAP({name},LAMBDA(one_,{doubt('one_', '0')})))") for name in values)
    named = "".join(f"{name},{value}," for name, value in values.items())
    return f"LET({named}IF({doubts}>0,{_DOUBT},{text}))"


def as_text(value: str, *, is_array: bool) -> str:
    """Excel writes a number with at most 15 digits, and the engine with 17."""
    short = f"LET(short_,{_to_15_digits('part_')},IF(LEN(ABS(short_))>{_LONGEST_NUMBER},{_DOUBT},short_))"
    text = f'IF(ISNUMBER(part_),{short},part_)&""'
    return f"MAP({value},LAMBDA(part_,{text}))" if is_array else f"LET(part_,{value},{text})"


def unless_too_long(text: str, cells: list[str]) -> str:
    """Fail if a number in these ranges has over 15 digits. The engine cannot join a shortened copy."""
    differs = f'IF(EXACT({as_text("one_", is_array=False)},one_&""),0,1)'
    counts = "+".join(f"SUM(MAP({area},LAMBDA(one_,{differs})))" for area in cells)
    return f"IF({counts}>0,{_DOUBT},{text})" if cells else text


def formatted(value: str, code: str) -> str:
    """The engine's TEXT rounds a half to the even digit, and ignores a date or number stored as text."""
    number = f"TEXT({_to_15_digits('number_')}*IF(ABS(number_)<1E14,1+4E-16,1),code_)"
    is_number = f'IF(ISTEXT(shown_),AND(code_<>"@",{_digits_in("shown_")}>0),ISNUMBER(shown_))'
    either = f"IF({is_number},LET(number_,shown_+0,{number}),TEXT(shown_,code_))"
    return f"LET(shown_,{value},code_,{code},{either})"


def _to_15_digits(name: str) -> str:
    exponent = f"INT(LOG10(ABS({name})*(1-1E-14)))"  # or LOG10 would round 99...9 up to a whole number
    return f"IF({name}=0,0,ROUND({name},14-{exponent}))"


def _digits_in(value: str) -> str:
    found = f"MAP({{0,1,2,3,4,5,6,7,8,9}},LAMBDA(digit_,IF(ISNUMBER(FIND(digit_,{value})),1,0)))"
    return f"IF(ISTEXT({value}),SUM({found}),0)"
