"""Clustering tendency: the Hopkins statistic (see `textbook/hopkins.py`) and its p-value.

Uniform data scores about 1/2. A score near 1 indicates non-uniform data, which includes both
clustered data and a single Gaussian.
"""

import math
from itertools import islice
from random import Random

from kmeans_ref.fast.means import compute_mean
from kmeans_ref.fast.neighbors import NeighborIndex
from kmeans_ref.sampling import draw_index, iter_shuffled_indices
from kmeans_ref.textbook.distances import Points
from kmeans_ref.textbook.hopkins import sample_bounding_box
from kmeans_ref.validation.points import validate_points
from kmeans_ref.validation.scalars import (
    ArrayLike,
    Seed,
    validate_count,
    validate_number,
    validate_seed,
)

# The simulations stop early once the observed z-score exceeds this value. Before there are
# RELIABLE_SIMULATIONS, their standard deviation is uncertain, so it is proportionally higher.
EARLY_STOP_Z_SCORE = 6
MIN_SIMULATIONS = 5
RELIABLE_SIMULATIONS = 12
# From m samples of uniform data, the statistic has a mean of at most 1/2. Its standard deviation is
# highest in one dimension, at 0.46 / √m. So no simulation reaches this / √m above 1/2.
MAX_NULL_EXCESS = 2.2


def hopkins(
    points: ArrayLike, *, samples: int | None = None, power: float | None = 1, seed: Seed = 0
) -> float:
    """Return the Hopkins statistic of `points`, from 0 to 1.

    `samples` defaults to a tenth of the points, but at least min(n, 100). Each distance is raised
    to `power`; `None` means the number of non-constant columns.

    >>> hopkins([0, 1, 2, 3, 100, 101, 102, 103]) > 0.9
    True
    """
    points = drop_constant_columns(validate_points(points))
    if samples is None:
        sample_count = compute_default_sample_count(len(points))
    else:
        sample_count = validate_count(samples, "samples", len(points))
    exponent = len(points[0]) if power is None else validate_number(power, "power")
    if exponent <= 0:
        raise ValueError(f"power must be greater than 0, not {power}")
    return compute_statistic(points, sample_count, exponent, validate_seed(seed))


def compute_default_sample_count(point_count: int) -> int:
    """Return the default number of rows to sample from `point_count` points."""
    return min(point_count, max(100, math.ceil(point_count / 10)))


def compute_statistic(points: Points, sample_count: int, power: float, parent_rng: Random) -> float:
    """Return the Hopkins statistic from `sample_count` of `points` and as many uniform probes."""
    # Use a derived stream: probes would coincide with data that was generated from the same seed.
    rng = Random(draw_index(2**53, parent_rng))
    neighbors = NeighborIndex(points)
    sampled_rows = islice(iter_shuffled_indices(len(points), rng), sample_count)
    neighbor_distances = [neighbors.compute_neighbor_distance(points[row]) for row in sampled_rows]
    probes = sample_bounding_box(points, sample_count, rng)
    probe_distances = [neighbors.compute_probe_distance(probe) for probe in probes]
    # Dividing by the maximum keeps a large `power` from overflowing or underflowing the sums.
    max_distance = max(probe_distances + neighbor_distances)
    if not max_distance:
        raise ValueError(
            "points differ only by rounding error, so the Hopkins statistic is undefined"
        )
    u = math.fsum([(distance / max_distance) ** power for distance in probe_distances])
    w = math.fsum([(distance / max_distance) ** power for distance in neighbor_distances])
    return u / (u + w)


def hopkins_p_value(points: ArrayLike, *, simulations: int = 99, seed: Seed = 0) -> float:
    """Return the Monte Carlo p-value of the Hopkins statistic of `points`.

    The null distribution is estimated from `simulations` uniform data sets with the same size and
    bounding box.

    >>> hopkins_p_value([0, 1, 2, 3, 100, 101, 102, 103])
    0.01
    """
    points = drop_constant_columns(validate_points(points))
    rng = validate_seed(seed)
    return simulate_test(points, validate_count(simulations, "simulations"), rng)[1]


def simulate_test(
    points: Points, simulations: int, rng: Random, max_tail_count: float = math.inf
) -> tuple[float, float]:
    """Return the statistic of `points`, with no constant column, and its p-value by `simulations`.

    Once `max_tail_count` of them score on each side of `points`, it is in neither tail, and the
    p-value is estimated from the simulations that have run.
    """
    sample_count = compute_default_sample_count(len(points))
    observed = compute_statistic(points, sample_count, 1, rng)
    if observed > 0.5 + MAX_NULL_EXCESS / math.sqrt(sample_count):
        return observed, 1 / (1 + simulations)
    null_scores: list[float] = []
    while len(null_scores) < simulations and not can_stop_early(observed, null_scores):
        uniform_points = sample_bounding_box(points, len(points), rng)
        null_scores.append(compute_statistic(uniform_points, sample_count, 1, rng))
        exceedance_count = sum(score >= observed for score in null_scores)
        if min(exceedance_count, len(null_scores) - exceedance_count) >= max_tail_count:
            return observed, exceedance_count / len(null_scores)
    # The skipped simulations would be on the same side of `observed` as the mean.
    null_scores += [compute_mean(null_scores)] * (simulations - len(null_scores))
    exceedance_count = sum(score >= observed for score in null_scores)
    # Counting `observed` itself keeps p above 0.
    return observed, (1 + exceedance_count) / (1 + simulations)


def can_stop_early(observed: float, null_scores: list[float]) -> bool:
    """Return whether `observed` is so far from `null_scores` that more simulations are needless."""
    count = len(null_scores)
    if count < MIN_SIMULATIONS:
        return False
    null_mean = compute_mean(null_scores)
    standard_deviation = math.dist(null_scores, [null_mean] * count) / math.sqrt(count - 1)
    min_z_score = EARLY_STOP_Z_SCORE * max(1, RELIABLE_SIMULATIONS / count)
    return abs(observed - null_mean) > min_z_score * standard_deviation


def drop_constant_columns(points: Points) -> Points:
    """Return `points` without its constant columns, which do not add a dimension."""
    columns = [column for column in zip(*points) if min(column) < max(column)]
    if not columns:
        raise ValueError("points has only 1 distinct row, so the Hopkins statistic is undefined")
    return points if len(columns) == len(points[0]) else list(zip(*columns))
