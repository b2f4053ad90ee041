"""Parse numbers in regional formats: 1234.5, 1234,5, 1,234.5, 1.234,5, $12, ($12) and 40%."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import filterfalse

from kmeans_ref.validation.scalars import MAX_MAGNITUDE

# Maps a decimal separator to "." and a thousands separator to "". An ambiguous one is absent.
type SeparatorMap = dict[str, str]

SEPARATOR_MAPS = {"point": {".": ".", ",": ""}, "comma": {",": ".", ".": ""}}
DASHES = {"-", "--", "–", "—"}
MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "null", "?", "..", *DASHES}

FLOAT_LITERAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
NON_NUMERIC_LETTER = re.compile("[A-DF-Za-df-z]")
# "1,234" is 1.234 or 1234, depending on the file's decimal separator.
AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9][0-9]{0,2}(?P<separator>[.,])[0-9]{3}")
GROUPED_NUMBER = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<separator>[.,' ])[0-9]{3}(\1[0-9]{3})*(?!\1)(?P<fraction>[.,][0-9]+)?"
)
UNIT = re.compile(r"[$€£¥₹%]")
UNIT_AFFIX = re.compile(rf"^([+-]?){UNIT.pattern} *| *{UNIT.pattern}$")
# The accounting format writes a negative amount in parentheses, and zero as a dash with a unit.
ACCOUNTING_NEGATIVE = re.compile(rf"({UNIT.pattern}?) *\( *([^-+()]+?) *\) *({UNIT.pattern}?)")
TRAILING_MINUS = re.compile(r"[0-9][0-9., ]*[.,][0-9]+-")  # "65-" may be an age group
FLOAT_CHARACTER_DELETION = str.maketrans("", "", "0123456789.eE+-")
ASCII_TRANSLATION = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "’": "'"})


def is_missing(cell: str) -> bool:
    """Return whether `cell` denotes a missing value."""
    return cell.lower() in MISSING_VALUES


def remove_missing(cells: list[str]) -> list[str]:
    """Return the `cells` that do not denote a missing value."""
    if not "".join(cells).translate(FLOAT_CHARACTER_DELETION):  # fast path for plain numbers
        return list(filterfalse(MISSING_VALUES.__contains__, cells))
    return [cell for cell in cells if cell.lower() not in MISSING_VALUES]


def is_number(cell: str) -> bool:
    """Return whether `cell` is a number in any supported format."""
    if FLOAT_LITERAL.fullmatch(cell):
        return True
    if not cell or NON_NUMERIC_LETTER.search(cell):
        return False
    cell = strip_units(cell)
    return bool(FLOAT_LITERAL.fullmatch(cell.replace(",", ".")) or GROUPED_NUMBER.fullmatch(cell))


def is_text(cell: str) -> bool:
    """Return whether `cell` is neither a number nor a missing value."""
    return not is_number(cell) and not is_missing(cell)


def is_numeric_column(column: Sequence[str]) -> bool:
    """Return whether at least half of the non-missing values in `column` are numeric.

    "[1" and "inf" count as numeric, so that they raise an error instead of excluding the column.
    """
    nonempty_cells = list(filter(None, column))
    if parse_float_literals(nonempty_cells[len(nonempty_cells) // 2 :]):  # fast path
        return True
    counts = {cell: count for cell, count in Counter(column).items() if not is_missing(cell)}
    numeric_count = sum(
        count
        for cell, count in counts.items()
        if is_number(cell) or is_number(cell.strip("()[]")) or cell.lower().lstrip("+-") == "inf"
    )
    return numeric_count > 0 and 2 * numeric_count >= sum(counts.values())


def parse_float_literals(column: Sequence[str]) -> list[float]:
    """Return `column` as floats, or an empty list unless every cell is a float literal in range."""
    if not column or "".join(column).translate(FLOAT_CHARACTER_DELETION):
        return []
    try:
        values = list(map(float, column))
    except ValueError:
        return []
    return values if math.hypot(*values) <= MAX_MAGNITUDE else []


def has_ambiguous_thousands(column: Sequence[str]) -> bool:
    """Return whether `column` is a mix of unsigned integers and ambiguous numbers like 1.250."""
    non_integers = list(filterfalse(str.isdigit, column))
    if not 0 < len(non_integers) < len(column):
        return False
    return all(AMBIGUOUS_NUMBER.fullmatch(strip_units(cell)) for cell in non_integers)


def strip_units(cell: str) -> str:
    """Return `cell` with ASCII punctuation, and without a unit symbol or accounting notation.

    >>> strip_units("40 %"), strip_units("$(1,200.50)"), strip_units("$ -")
    ('40', '-1,200.50', '0')
    """
    cell = cell.translate(ASCII_TRANSLATION)
    if ")" in cell and (match := ACCOUNTING_NEGATIVE.fullmatch(cell)):
        cell = "-" + "".join(match.groups())
    number = UNIT_AFFIX.sub(r"\1", cell, count=1)
    if TRAILING_MINUS.fullmatch(number):
        return "-" + number[:-1]
    return "0" if number == "-" != cell and "%" not in cell else number


def detect_separators(cells: Iterable[str], assume_point: bool) -> SeparatorMap:
    """Infer the decimal and thousands separators from the unambiguous numbers in `cells`.

    If none of them has a decimal separator, `assume_point` makes "." the default.

    >>> detect_separators(["0,5", "1,234"], assume_point=True)
    {',': '.'}
    >>> detect_separators(["2,000.5", "1,234"], assume_point=True)
    {'.': '.', ',': ''}
    """
    decimal_separators: set[str] = set()
    thousands_separators: set[str] = set()
    numbers = map(strip_units, filter(is_number, cells))
    for number in filterfalse(AMBIGUOUS_NUMBER.fullmatch, numbers):
        if match := GROUPED_NUMBER.fullmatch(number):
            thousands_separators.add(match["separator"])
            number = match["fraction"] or ""
        decimal_separators.update(separator for separator in ".," if separator in number)

    separators = {}
    candidates = decimal_separators or ({"."} if assume_point else set())
    if len(candidates) == 1:
        separators = dict.fromkeys(candidates - thousands_separators, ".")
    return separators | dict.fromkeys(thousands_separators - decimal_separators, "")


def parse_number(cell: str, separators: SeparatorMap) -> float:
    """Return the value of `cell`, resolving an ambiguous separator with `separators`.

    The caller prefixes the message of a ValueError with the cell and its position.
    """
    if not is_number(cell):
        raise ValueError("is not a number")
    number = strip_units(cell)
    if match := AMBIGUOUS_NUMBER.fullmatch(number):
        separator = match["separator"]
        if separator not in separators:
            raise ValueError(
                "could have a decimal or a thousands separator; pass --decimal point or comma"
            )
        number = number.replace(separator, separators[separator])
    elif match := GROUPED_NUMBER.fullmatch(number):
        number = number.replace(match["separator"], "")
    value = float(number.replace(",", "."))
    if abs(value) > MAX_MAGNITUDE:
        raise ValueError(f"exceeds the maximum magnitude of {MAX_MAGNITUDE}; rescale the column")
    return value


def parse_numbers_leniently(cells: Sequence[str], separators: SeparatorMap) -> list[float]:
    """Return the value of each of `cells`, or NaN for one that cannot be parsed."""
    if separators.get(".") != "" and (values := parse_float_literals(cells)):
        return values
    numbers = dict.fromkeys(cells, math.nan)
    present_cells = remove_missing(list(numbers))
    if separators.get(".") != "" and (values := parse_float_literals(present_cells)):
        numbers.update(zip(present_cells, values))
    else:
        for cell in present_cells:
            with suppress(ValueError):
                numbers[cell] = parse_number(cell, separators)
    return list(map(numbers.__getitem__, cells))
