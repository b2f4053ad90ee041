"""Separate the data rows below the header from footnotes and summary rows."""

import math
import re
from array import array

from kmeans_ref.tables.delimiters import SAMPLE_LINE_COUNT, Line, split_cells
from kmeans_ref.tables.header_detection import LineClassifier
from kmeans_ref.tables.number_parsing import (
    SEPARATOR_MAPS,
    detect_separators,
    is_number,
    is_text,
    parse_numbers_leniently,
)
from kmeans_ref.tables.summary_rows import find_summary_rows

SUMMARY_LABEL = re.compile(r"(grand )?totals?|sum|count|average|avg|mean|median|std?\.? ?dev|std")
# These are summary labels only in pairs, because "Max" is also a name and "SD" a US state.
SUMMARY_LABEL_PAIRS = {"min", "max"}, {"mean", "sd"}
SUBTOTAL_LABEL = re.compile(r"\b(sub)?total\b", re.IGNORECASE)
MAX_SUMMARY_COLUMNS = 8  # the number of columns in which sums and means are compared
# In bits, as in `summary_rows`.
EMPTY_LABEL_EVIDENCE = 4
TOTAL_LABEL_EVIDENCE = 32


def drop_footnotes(rows: list[Line], classifier: LineClassifier) -> list[Line]:
    """Return `rows` without the lines of text below the last data row."""
    end = len(rows)
    while end and not classifier.is_data(rows[end - 1].cells):
        end -= 1
    for index in reversed(range(end or len(rows), len(rows))):
        follows_blank_line = rows[index].number - rows[end - 1].number > index - end + 1
        if not is_footnote(rows[index].cells, follows_blank_line, classifier):
            return rows[: index + 1]
    return rows[:end] or rows


def is_footnote(cells: list[str], follows_blank_line: bool, classifier: LineClassifier) -> bool:
    """Return whether `cells`, below the data, are a note and not an incomplete or invalid row."""
    if not is_text(cells[0]):
        return False
    if any(map(is_number, classifier.select_numeric_columns(cells))):
        return len(cells) != classifier.width and (follows_blank_line or ":" in cells[0])
    if follows_blank_line or len(cells) != classifier.width:
        return True
    is_sentence = " " in cells[0] and not any(cells[1:])
    return is_sentence and classifier.has_numeric_data


def drop_labeled_summaries(rows: list[Line], min_row_count: int) -> list[Line]:
    """Return `rows` without trailing rows labeled as a statistic, keeping `min_row_count` rows."""
    last_labels = set(map(get_label, rows[-9:]))
    paired_labels = {*pair for pair in SUMMARY_LABEL_PAIRS if pair <= last_labels}
    end = len(rows)
    while end > min_row_count:
        label = get_label(rows[end - 1])
        if not SUMMARY_LABEL.fullmatch(label) and label not in paired_labels:
            break
        if "total" not in label and label in map(get_label, rows[: end - 1]):
            break  # a category
        end -= 1
    return rows[:end]


def get_label(row: Line) -> str:
    """Return the first non-empty cell of `row`, in lowercase and without a trailing colon."""
    return next(filter(None, row.cells)).lower().rstrip(":")


def has_subtotal_label(text: str) -> bool:
    """Return whether `text` contains the word "total" or "subtotal"."""
    return "total" in text.lower() and bool(SUBTOTAL_LABEL.search(text))  # the pattern is slower


def find_computed_summaries(
    rows: list[Line], columns: list[str], classifier: LineClassifier
) -> set[int]:
    """Return the indices of the `rows` that are sums or means of others in `columns`."""
    options = classifier.options
    indices = [index for index, is_numeric in enumerate(classifier.numeric_mask) if is_numeric]
    indices = indices[:: math.ceil(len(indices) / MAX_SUMMARY_COLUMNS)]
    sample = [row.cells for row in rows[:: 1 + len(rows) // SAMPLE_LINE_COUNT]]
    separators = SEPARATOR_MAPS.get(options.decimal or "") or detect_separators(
        [cells[index] for cells in sample for index in indices if "," in cells[index]], True
    )
    label_indices = [
        index
        for index, column in enumerate(zip(*sample))
        if index not in indices and column.count("") <= len(column) // 3
    ]

    word_count = sum(has_subtotal_label(" ".join(cells)) for cells in sample)
    is_word_selective = 3 * word_count <= 2 * len(sample)  # not so if each row has "% of total"

    def get_label_evidence(row_index: int) -> float:
        row = rows[row_index]
        if has_subtotal_label(row.text) and is_word_selective:
            return TOTAL_LABEL_EVIDENCE
        return 0 if all(map(row.cells.__getitem__, label_indices)) else EMPTY_LABEL_EVIDENCE

    numbers = [
        array(
            "d",
            parse_numbers_leniently(options.clear_missing(split_cells(columns[index])), separators),
        )
        for index in indices
    ]
    return find_summary_rows(numbers, get_label_evidence)
