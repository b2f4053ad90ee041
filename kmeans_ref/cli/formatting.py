"""Format lists, numbers, bars, tables and progress messages for a terminal."""

import sys
from collections.abc import Iterable, Sequence
lazy from textwrap import wrap

from kmeans_ref.escaping import escape_control_characters

# Widths, in characters.
MAX_LINE_WIDTH = 100
MAX_CELL_WIDTH = 28
BAR_WIDTH = 24
PROGRESS_WIDTH = 60


def show_progress(message: str = "") -> None:
    """Overwrite the progress line with `message`, if standard error is a terminal.

    An empty `message` clears the line.
    """
    if sys.stderr.isatty():
        print(f"\r{message:<{PROGRESS_WIDTH}}\r", end="", file=sys.stderr, flush=True)


def wrap_sentences(sentences: Iterable[str]) -> list[str]:
    """Escape `sentences` and wrap them to `MAX_LINE_WIDTH`, starting each on a new line."""
    return [
        *wrap(escape_control_characters(sentence), MAX_LINE_WIDTH, break_on_hyphens=False)
        for sentence in sentences
    ]


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by the singular or plural of `noun`, such as "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_list(items: Sequence[object], max_count: int = 6) -> str:
    """Join the first `max_count` of `items` with commas, and append the number omitted."""
    text = ", ".join(truncate_text(str(item), 2 * MAX_CELL_WIDTH) for item in items[:max_count])
    if len(items) > max_count:
        text += f" and {len(items) - max_count:,} more"
    return text


def format_line_numbers(line_numbers: Sequence[int], max_count: int = 6) -> str:
    """Format the first `max_count` of `line_numbers` as "line 3" or "lines 3, 4"."""
    noun = "lines" if len(line_numbers) > 1 else "line"
    return f"{noun} {format_list(line_numbers, max_count)}"


def format_number(value: float | str, precision: int = 4) -> str:
    """Format `value` with `precision` significant digits, or with all its integer digits.

    A string, which is a category, is returned unchanged.

    >>> format_number(3.14159), format_number(89337.83), format_number(2e20)
    ('3.142', '89338', '2e+20')
    """
    if isinstance(value, str):
        return value
    if 10 ** (precision - 1) <= abs(value) < 1e12:
        return f"{value:.0f}"
    return f"{value:z.{precision}g}"


def format_bar(fraction: float) -> str:
    """Return a bar that fills `fraction` of `BAR_WIDTH`, padded with spaces."""
    return ("#" * round(BAR_WIDTH * fraction)).ljust(BAR_WIDTH)


def truncate_text(text: str, max_width: int) -> str:
    """Escape the control characters in `text`, and truncate it to `max_width` with an ellipsis."""
    text = escape_control_characters(text)
    return text if len(text) <= max_width else text[: max_width - 3] + "..."


def format_table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Return one line for each of `rows`, with right-aligned columns."""
    rows = [[truncate_text(cell, MAX_CELL_WIDTH) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(map(str.rjust, row, widths)) for row in rows]
