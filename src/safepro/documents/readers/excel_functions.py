"""Lists the functions of Excel that a formula cannot simply hand to the engine."""

import re

from safepro.documents.readers import criteria

VOLATILE = {"TODAY", "NOW", "RAND", "RANDBETWEEN", "RANDARRAY"}
ABOUT_THE_PROGRAM = {"CELL", "INFO", "FORMULATEXT"}  # the engine would describe its own copy of the workbook
COMPUTED_REFERENCES = {"INDIRECT", "OFFSET"}
COUNTS_EMPTY_CELLS = {"ROWS", "COUNTBLANK"}
CALENDAR = re.compile(r"DATE\w*|DAYS?(360)?|MONTH|YEAR\w*|EDATE|EOMONTH|\w*WEEK\w+|\w*WORKDAY.*|TEXT")
# Given an array where it takes one value, a function of Excel's is applied to each element. The engine often
# gives 0 or an error instead, so such calls are written out with MAP. The ranges are those arguments.
_EVERY = range(256)
TAKES_ONE_VALUE = {
    **criteria.CRITERIA,
    **dict.fromkeys(["LARGE", "SMALL"], range(1, 2)),
    **dict.fromkeys(["MATCH", "XMATCH", "VLOOKUP", "HLOOKUP", "XLOOKUP", "LOOKUP", "RANK"], range(1)),
    **dict.fromkeys(
        [
            "ABS",
            "CEILING",
            "CHAR",
            "CLEAN",
            "CODE",
            "CONCATENATE",
            "DATE",
            "DATEDIF",
            "DATEVALUE",
            "DAY",
            "DAYS",
            "EXACT",
            "EXP",
            "FIND",
            "FLOOR",
            "HOUR",
            "INT",
            "ISBLANK",
            "ISERR",
            "ISERROR",
            "ISLOGICAL",
            "ISNA",
            "ISNONTEXT",
            "ISNUMBER",
            "ISTEXT",
            "LEFT",
            "LEN",
            "LN",
            "LOG",
            "LOWER",
            "MID",
            "MINUTE",
            "MOD",
            "MONTH",
            "NOT",
            "POWER",
            "PROPER",
            "REPLACE",
            "REPT",
            "RIGHT",
            "ROUND",
            "ROUNDDOWN",
            "ROUNDUP",
            "SEARCH",
            "SIGN",
            "SQRT",
            "SUBSTITUTE",
            "TEXT",
            "TIME",
            "TRIM",
            "TRUNC",
            "UPPER",
            "VALUE",
            "WEEKDAY",
            "YEAR",
            "ACOS",
            "ACOSH",
            "ASIN",
            "ASINH",
            "ATAN",
            "ATANH",
            "COS",
            "COSH",
            "DEGREES",
            "EVEN",
            "FACT",
            "LOG10",
            "ODD",
            "RADIANS",
            "SIN",
            "SINH",
            "TAN",
            "TANH",
        ],
        _EVERY,
    ),
}
PASSES_ARRAYS_ON = {"", "IF", "IFERROR", "IFNA"}  # "" stands for plain brackets
RETURNS_AN_ARRAY = {"ROW", "COLUMN", "TRANSPOSE", "UNIQUE", "FILTER", "SORT", "SORTBY", "MMULT"}
WORKS_ON_ARRAYS = {"SUMPRODUCT", "LOOKUP", "INDEX", "MMULT", "FILTER", "XLOOKUP", "SORTBY", "UNIQUE", "LET"}
# These search sorted cells for the nearest value, unless the argument at this place asks for an exact match.
SEARCHES_SORTED = {"VLOOKUP": 3, "HLOOKUP": 3, "MATCH": 2, "LOOKUP": 3}
