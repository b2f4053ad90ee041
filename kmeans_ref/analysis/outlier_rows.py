"""Detect the rows that would distort a clustering.

k-means gives a distant row a cluster of its own. `find_extreme_rows` detects most such rows before
the search, and `find_isolated_rows` the others after it. `find_distant_rows` is `--drop-outliers`.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import compress, count, pairwise

from kmeans_ref.fast.lloyd import group_indices
from kmeans_ref.preprocessing.scaling import compute_fences
from kmeans_ref.textbook.distances import Metric, Points

MIN_ROWS = 10  # for each outlier
MAX_TAIL_LENGTH = 5  # more extreme values in one column are always a group
MIN_GROUP_SIZE = 3
GAP_FACTOR = 2  # the minimum gap before an extreme value, in ranges of the other values
SPARSE_GAP_FACTOR = 20  # for a mostly constant column, or a table with many extreme values
MAX_EXTREME_FRACTION = 0.05
FAR_FENCE = 3  # Tukey's "far out", in interquartile ranges
MIN_ROWS_FOR_FENCE = 5
MIN_ULPS = 2**30  # replaces an interquartile range of distances that is only rounding error


def find_extreme_rows(columns: Sequence[Sequence[float]]) -> set[int]:
    """Return the rows with a value far outside the range of the rest of its column.

    Extreme values that are close to each other are a small cluster, and are not returned.

    >>> find_extreme_rows([[*range(20), 700]]), find_extreme_rows([[*range(20), 700, 705]])
    ({20}, set())
    """
    row_count = len(columns[0])
    if row_count < MIN_ROWS:
        return set()
    max_count = min(row_count // MIN_ROWS, max(MIN_GROUP_SIZE, MAX_EXTREME_FRACTION * row_count))
    for gap_factor in GAP_FACTOR, SPARSE_GAP_FACTOR:
        tails = Counter[frozenset[int]]()
        for column in columns:
            ascending = sorted(column)
            for values in ascending, ascending[::-1]:
                if tail := find_tail(values, gap_factor):
                    tails[frozenset(compress(count(), map(tail.__contains__, column)))] += 1
        # Rows that are extreme together in several columns are also a cluster.
        rows = {*tail for tail in tails if tails[tail] == 1 or len(tail) < MIN_GROUP_SIZE}
        if len(rows) <= max_count:
            return rows
    return set()


def find_tail(values: list[float], gap_factor: float) -> set[float]:
    """Return the last of the sorted `values` that are far from the rest and from each other."""
    if values[len(values) // 4] == values[3 * len(values) // 4]:
        gap_factor = SPARSE_GAP_FACTOR
    for length in range(min(MAX_TAIL_LENGTH, len(values) // MIN_ROWS), 0, -1):
        last_inlier, *tail = values[-length - 1 :]
        inlier_range = abs(last_inlier - values[0])
        if abs(tail[0] - last_inlier) <= gap_factor * inlier_range:
            continue
        is_scattered = all(abs(b - a) > inlier_range for a, b in pairwise(tail))
        if is_scattered and inlier_range > 1e-12 * abs(last_inlier):
            return set(tail)
    return set()


def find_isolated_rows(columns: Sequence[Sequence[float]], labels: Sequence[int]) -> set[int]:
    """Return the rows that are alone in their cluster, and far out in any of `columns`."""
    rows = [labels.index(label) for label, size in Counter(labels).items() if size == 1]
    varying_columns = (column for column in columns if rows and len(set(column)) > 2)
    return find_rows_outside_fences(varying_columns, rows, FAR_FENCE)


def find_rows_outside_fences(
    columns: Iterable[Sequence[float]], rows: Iterable[int], fence: float
) -> set[int]:
    """Return the `rows` that are over `fence` interquartile ranges outside a column's quartiles."""
    outside_rows: set[int] = set()
    for column in columns:
        lower, upper = compute_fences(column, fence)
        outside_rows.update(row for row in rows if not lower <= column[row] <= upper)
    return outside_rows


def find_distant_rows(
    candidates: Points,
    points: Points,
    labels: Sequence[int],
    centroids: Points,
    metric: Metric,
    fence: float,
) -> set[int]:
    """Return the indices of the `candidates` that are outliers of their nearest cluster.

    Their distance from its centroid exceeds the upper quartile of the distances of its `points`
    by over `fence` interquartile ranges.
    """
    limits = []
    for centroid, rows in zip(centroids, group_indices(labels, len(centroids))):
        distances = [metric.distance(points[row], centroid) for row in rows]
        has_fence = len(rows) >= MIN_ROWS_FOR_FENCE
        limits.append(
            compute_fences(distances, fence, fence * MIN_ULPS)[1] if has_fence else math.inf
        )
    distant_rows = set()
    for index, candidate in enumerate(candidates):
        distances = [metric.distance(candidate, centroid) for centroid in centroids]
        if min(distances) > limits[distances.index(min(distances))]:
            distant_rows.add(index)
    return distant_rows
