"""Compare a clustering with the ground-truth classes in a column of the table."""

from collections import defaultdict
from typing import NamedTuple

from kmeans_ref.clustering.result import Clustering
from kmeans_ref.tables.column_detection import IgnoreReason
from kmeans_ref.tables.number_parsing import DASHES, is_missing
from kmeans_ref.tables.table import Table
lazy from kmeans_ref.evaluation.external_indices import adjusted_rand, labeling_errors


class TruthComparison(NamedTuple):
    """The agreement of a clustering with the ground truth, on the rows that have a class."""

    column_name: str
    row_count: int
    adjusted_rand: float
    labeling_errors: int
    contingency_table: dict[str, list[int]]  # for each class, its row count in each cluster


def is_class(cell: str) -> bool:
    """Return whether `cell` names a class. A dash does, because classes may be + and -."""
    return cell in DASHES or not is_missing(cell)


def get_truth_column(table: Table) -> tuple[str, list[str]] | None:
    """Return the name and the cells of the ground-truth column of `table`, or None."""
    columns = table.get_ignored_columns(IgnoreReason.GROUND_TRUTH)
    if not columns:
        return None
    if len(columns) > 1:
        names = [name for name, _ in columns]
        raise ValueError(f"--truth must select one column, not {len(columns)}: {names}")
    name, cells = columns[0]
    cells = table.text_table.options.clear_missing(cells)
    if not any(map(is_class, cells)):
        raise ValueError(f"--truth column {name!r} has a missing value in every clustered row")
    return name, cells


def compare_with_truth(column_name: str, cells: list[str], result: Clustering) -> TruthComparison:
    """Compare the labels of `result` with the classes in `cells`, skipping missing values."""
    pairs = [(cell, label) for cell, label in zip(cells, result.labels) if is_class(cell)]
    counts = defaultdict[str, list[int]](lambda: [0] * len(result.centroids))
    for class_name, label in pairs:
        counts[class_name][label] += 1
    classes, labels = zip(*pairs)
    return TruthComparison(
        column_name=column_name,
        row_count=len(pairs),
        adjusted_rand=adjusted_rand(classes, labels),
        labeling_errors=labeling_errors(classes, labels),
        contingency_table=dict(counts),
    )
