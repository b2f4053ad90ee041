"""Convert a `TextTable` to points: select its columns, parse its numbers, drop incomplete rows."""

import math
import re
import reprlib
from array import array
from collections.abc import Callable, Sequence
from itertools import compress, repeat
from typing import Any, NamedTuple
from unicodedata import normalize

from kmeans_ref.tables.column_detection import (
    IgnoreReason,
    detect_non_feature_columns,
    detect_unusable_column,
)
from kmeans_ref.tables.number_parsing import (
    SEPARATOR_MAPS,
    UNIT,
    SeparatorMap,
    detect_separators,
    has_ambiguous_thousands,
    parse_float_literals,
    parse_number,
    remove_missing,
)
from kmeans_ref.tables.read_options import ReadOptions
from kmeans_ref.tables.text_table import TextTable, read_text_table

type ValueGetter = Callable[[int], list[str]]  # from a column index to its non-missing cells

MAX_LISTED_COLUMNS = 30
TWO_POINTS = re.compile(r"\.[0-9]{3}\.")  # as in 1.234.567
CELL_REMEDY = "Correct the cell, or pass --missing WORD or --exclude COLUMN"
HEADER_HINT = (
    " (if this line is the header, pass --header and comment out any line above it with #)"
)


class Table(NamedTuple):
    """The `columns` parsed from `text_table`. All indices are 0-based and refer to `text_table`."""

    text_table: TextTable
    column_indices: list[int]
    ignored_columns: dict[int, IgnoreReason]
    row_indices: list[int]
    columns: Sequence[Sequence[Any]]  # numbers are in arrays, at 8 bytes each
    missing_counts: dict[int, int]  # for each selected column that has missing values

    @property
    def points(self) -> list[tuple[Any, ...]]:
        """The rows of `columns`. Each access builds a new list."""
        return list(zip(*self.columns))

    @property
    def column_names(self) -> list[str]:
        """The names of the selected columns."""
        return [self.text_table.column_names[index] for index in self.column_indices]

    def select_points(self, indices: Sequence[int]) -> Table:
        """Return the table with only the points at `indices`."""
        return self._replace(
            row_indices=[self.row_indices[index] for index in indices],
            columns=select_rows(self.columns, indices),
        )

    def get_ignored_columns(self, reason: IgnoreReason) -> list[tuple[str, list[str]]]:
        """Return the name and the cells in `row_indices` of each column ignored for `reason`."""
        names, get_column = self.text_table.column_names, self.text_table.get_column
        return [
            (names[index], list(map(get_column(index).__getitem__, self.row_indices)))
            for index, column_reason in self.ignored_columns.items()
            if column_reason == reason
        ]


def read_table(path: str, options: ReadOptions) -> Table:
    """Read the table at `path` with `options`. The path "-" is standard input."""
    try:
        return build_table(read_text_table(path, options), options)
    except ValueError as error:
        source_name = "standard input" if path == "-" else path
        raise ValueError(f"{source_name}: {error}") from None


def build_table(text_table: TextTable, options: ReadOptions) -> Table:
    """Return the complete rows of `text_table` as points, in the columns that `options` select."""
    complete_indices = set[int]()  # the columns that are known to have no missing value

    def get_values(index: int) -> list[str]:
        cells = text_table.get_column(index)
        if options.categorical or index in complete_indices:
            return cells
        values = remove_missing(options.clear_missing(cells))
        if len(values) == len(cells):
            complete_indices.add(index)
        return values

    column_indices, ignored_columns = select_columns(text_table, get_values, options)
    columns: Sequence[Sequence[Any]]
    if options.categorical:
        columns = list(map(text_table.get_column, column_indices))
    else:
        columns = parse_numeric_columns(text_table, column_indices, get_values, options)

    row_indices = list(range(len(text_table.rows)))
    counts, incomplete_rows = {}, set[int]()
    for index, column in zip(column_indices, columns):
        if not options.categorical and math.isnan(sum(column)):
            rows = list(compress(row_indices, map(math.isnan, column)))
            counts[index] = len(rows)
            incomplete_rows.update(rows)
    if incomplete_rows:
        row_indices = [index for index in row_indices if index not in incomplete_rows]
        columns = select_rows(columns, row_indices)
    if not row_indices:
        name = text_table.column_names[max(counts, key=counts.__getitem__)]
        raise ValueError(f"every row has a missing value, most often in column {name!r}")
    return Table(text_table, column_indices, ignored_columns, row_indices, columns, counts)


def select_rows(
    columns: Sequence[Sequence[float]], indices: Sequence[int]
) -> list[Sequence[float]]:
    """Return the numeric `columns` with only the rows at `indices`."""
    return [array("d", [column[index] for index in indices]) for column in columns]


def select_columns(
    text_table: TextTable, get_values: ValueGetter, options: ReadOptions
) -> tuple[list[int], dict[int, IgnoreReason]]:
    """Return the column indices that `options` select, and the reason to ignore each other one."""
    names, all_indices = text_table.column_names, range(len(text_table.column_names))
    requested_indices = resolve_columns(options.columns, names)
    ignored: dict[int, IgnoreReason] = {}
    ignored |= dict.fromkeys(resolve_columns(options.exclude, names), IgnoreReason.EXCLUDED)
    ignored |= dict.fromkeys(resolve_columns(options.truth, names), IgnoreReason.GROUND_TRUTH)
    for index in set(all_indices) - {*requested_indices, *ignored}:
        if reason := detect_unusable_column(get_values(index), options.categorical):
            ignored[index] = reason
        elif requested_indices:
            ignored[index] = IgnoreReason.NOT_SELECTED
    if not requested_indices:
        usable = [index for index in all_indices if index not in ignored]
        ignored |= detect_non_feature_columns(text_table, usable, get_values, options.categorical)

    selected_indices = [index for index in requested_indices or all_indices if index not in ignored]
    if selected_indices:
        return selected_indices, dict(sorted(ignored.items()))
    if options.categorical:
        raise ValueError("no usable column remains")
    raise ValueError("no numeric column remains; for categorical data, pass --metric hamming")


def resolve_columns(selectors: Sequence[str | int], names: list[str]) -> list[int]:
    """Return the indices in `names` of the columns that `selectors` refer to.

    A selector is a 1-based number, or a comma-separated list of such numbers and case-insensitive
    names. A name that several columns share must be repeated once for each of them.
    """
    keys: list[str | int] = [selector for selector in selectors if isinstance(selector, int)]
    for selector in selectors:
        if isinstance(selector, str):
            text = normalize("NFC", selector)
            keys += [text] if text in names else text.split(",")

    indices: list[int] = []
    for key in keys:
        folded_key = key.strip().casefold() if isinstance(key, str) else None
        matches = (
            [index for index, name in enumerate(names) if name == key]
            or [index for index, name in enumerate(names) if name.casefold() == folded_key]
            or [index for index in range(len(names)) if str(index + 1) == str(key).strip()]
        )
        if not matches:
            listed_names = ", ".join(names[:MAX_LISTED_COLUMNS])
            if len(names) > MAX_LISTED_COLUMNS:
                listed_names += ", ..."
            raise ValueError(f"there is no column {key!r}; the columns are {listed_names}")
        if len(matches) > keys.count(key):
            raise ValueError(f"{len(matches)} columns are named {key!r}; pass a column number")
        indices += [index for index in matches if index not in indices][:1]
    return indices


def parse_numeric_columns(
    text_table: TextTable, indices: list[int], get_values: ValueGetter, options: ReadOptions
) -> list[Sequence[float]]:
    """Return the numbers in the columns at `indices`, with NaN for a missing value.

    The ValueError for invalid cells names the first one of each column.
    """
    # Unless the delimiter is a comma, 1.250 in a column with 980 may have a thousands separator.
    may_be_european = text_table.delimiter == ";" or (
        text_table.delimiter != "," and not options.legacy_row_count
    )
    is_point_ambiguous = may_be_european and any(
        map(has_ambiguous_thousands, map(get_values, indices))
    )
    separators = SEPARATOR_MAPS.get(options.decimal or "")
    joined_columns = [text_table.joined_columns[index] for index in indices]
    is_regional = any("," in text or TWO_POINTS.search(text) for text in joined_columns)
    if separators is None and not is_regional and not is_point_ambiguous:
        separators = {".": "."}
    if separators is None:
        distinct_cells = {*get_values(index) for index in indices}
        separators = detect_separators(distinct_cells, assume_point=not is_point_ambiguous)

    columns, errors = [], []
    for index in indices:
        try:
            columns.append(parse_column(text_table, index, get_values(index), separators))
        except ValueError as error:
            errors.append(str(error))
    if len(errors) > MAX_LISTED_COLUMNS:
        errors[MAX_LISTED_COLUMNS:] = [f"and {len(errors) - MAX_LISTED_COLUMNS:,} more columns"]
    if errors:
        raise ValueError(f"{'; '.join(errors)}. {CELL_REMEDY}")
    return columns


def parse_column(
    text_table: TextTable, index: int, values: list[str], separators: SeparatorMap
) -> Sequence[float]:
    """Return the column at `index` as numbers, with NaN for each cell that is not in `values`."""
    numbers = parse_float_literals(values) if separators.get(".") == "." else []
    if len(numbers) == len(text_table.rows):
        return array("d", numbers)
    number_by_cell = dict(zip(values, numbers))
    units: set[str] = set()  # "" represents a nonzero number with no unit
    for cell in dict.fromkeys(() if numbers else values):
        try:
            number_by_cell[cell] = number = parse_number(cell, separators)
            units.update(UNIT.findall(cell) or ([""] if number else []))
            if has_conflicting_units(units):
                raise ValueError("has a different unit from the rows above")
        except ValueError as error:
            raise ValueError(format_cell_error(text_table, index, cell, error)) from None
    return array("d", map(number_by_cell.get, text_table.get_column(index), repeat(math.nan)))


def has_conflicting_units(units: set[str]) -> bool:
    """Return whether `units` cannot share a column. $5 is comparable with 5, but 5% is not."""
    return len(units if "%" in units else units - {""}) > 1


def format_cell_error(
    text_table: TextTable, column_index: int, cell: str, error: ValueError
) -> str:
    """Return the message of `error`, prefixed with `cell` and its first position in the column."""
    row_index = text_table.get_column(column_index).index(cell)
    position = f"line {text_table.rows[row_index].number}, column {column_index + 1}"
    if text_table.header:
        position += f" ({text_table.column_names[column_index]})"
    message = f"{position}: {reprlib.repr(cell)} {error}"
    if not text_table.header and row_index < 2:
        message += HEADER_HINT
    return message
