"""Standardize the columns if their scales differ, and measure each one's effect on the result."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

from kmeans_ref.fast.spaces import Space, select_items
from kmeans_ref.preprocessing.scaling import ColumnScale

MIN_IMBALANCE_RATIO = 5  # a ratio of standard deviations this large indicates different units
MIN_DOMINANT_FRACTION = 0.9


class ScaleImbalance(NamedTuple):
    """The `ratio` of the largest column standard deviation to the one at the lower quartile."""

    largest_column: str
    quartile_column: str
    ratio: float


class DominantColumn(NamedTuple):
    """A column and its `fraction` of the total dispersion, which is the cost at k = 1."""

    name: str
    fraction: float


def find_scale_imbalance(
    columns: Sequence[Sequence[float]], scales: list[ColumnScale], names: list[str]
) -> ScaleImbalance | None:
    """Return the imbalance of `columns`, or None if it is below `MIN_IMBALANCE_RATIO`.

    An indicator column, such as one of 0 and 1, has no unit, so it is not compared with the others.
    """
    varying_columns = sorted(
        (scale.deviation, name)
        for column, scale, name in zip(columns, scales, names)
        if scale.deviation and not is_indicator(column)
    )
    if not varying_columns:
        return None
    quartile_deviation, quartile_name = varying_columns[(len(varying_columns) - 1) // 4]
    largest_deviation, largest_name = varying_columns[-1]
    if largest_deviation < MIN_IMBALANCE_RATIO * quartile_deviation:
        return None
    return ScaleImbalance(largest_name, quartile_name, largest_deviation / quartile_deviation)


def is_indicator(column: Sequence[float]) -> bool:
    """Return whether `column` has only two values, which differ by 1."""
    return len(set(column[:10])) <= 2 and len(set(column)) == 2 and max(column) - min(column) == 1


def find_dominant_column(costs: Sequence[float], column_names: list[str]) -> DominantColumn | None:
    """Return the column with at least `MIN_DOMINANT_FRACTION` of the dispersions in `costs`."""
    if sum(map(bool, costs)) < 2:
        return None
    fraction = max(costs) / math.fsum(costs)
    if fraction < MIN_DOMINANT_FRACTION:
        return None
    return DominantColumn(column_names[costs.index(max(costs))], fraction)


def compute_dispersion(column: Sequence[float], space: Space) -> float:
    """Return the cost of `column` as one cluster under the metric of `space`.

    Under the correlation metric, which has no cost for one column, it is the sum of squares.
    """
    if space.metric.categorical:
        return len(column) - max(Counter(column).values())
    if space.is_squared_euclidean or space.is_scale_invariant:
        is_constant = column[0] == column[-1] and min(column) == max(column)
        mean = column[0] if is_constant else math.fsum(column) / len(column)
        return math.dist(column, (mean,) * len(column)) ** 2
    (center,) = space.metric.center(list(zip(column)))
    return space.metric.cost(tuple(column), tuple(repeat(center, len(column))))


def compute_separations(space: Space, clusters: list[list[int]]) -> list[tuple[float, float]]:
    """Return, for each column of `space`, the dispersion between `clusters` and the total one."""
    separations = []
    for column in zip(*space.points):
        total = compute_dispersion(column, space)
        within = math.fsum(
            compute_dispersion(select_items(column, rows), space) for rows in clusters if rows
        )
        separations.append((max(0.0, total - within), total))
    return separations
