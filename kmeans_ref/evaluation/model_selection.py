"""Selection of k: a clustering for each k, and the elbow of the costs (see `textbook/elbow.py`)."""

import math
from collections.abc import Iterator
from itertools import islice
from random import Random

from kmeans_ref.clustering.refinement import refine_run
from kmeans_ref.clustering.result import Clustering, build_clustering
from kmeans_ref.clustering.swaps import MAX_FAILED_SWAPS
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.seeding import add_centroid
from kmeans_ref.fast.tiles import TiledSpace
from kmeans_ref.textbook import elbow as textbook_elbow
from kmeans_ref.textbook.distances import Metric
from kmeans_ref.validation.scalars import (
    ArrayLike,
    Seed,
    validate_count,
    validate_number,
    validate_seed,
    validate_sequence,
)
from kmeans_ref.validation.spaces import validate_space

WEAK_ELBOW_STRENGTH = 2.0  # below the elbow threshold, but high enough to report
MAX_SMALL_INPUT_POINTS = 300  # up to this size, results vary most by seed, so more swaps are tried


def sweep(
    points: ArrayLike, max_k: int = 10, *, metric: Metric | str = "euclidean", seed: Seed = 0
) -> list[Clustering]:
    """Return a clustering of `points` for each k from 1 to min(`max_k`, n).

    Each extends the previous one by a step of greedy k-means++ and is then refined, so the cost
    never increases.

    >>> [result.cost for result in sweep([0, 1, 10, 11])]
    [101.0, 1.0, 0.5, 0.0]
    """
    space = validate_space(points, metric)
    max_k = min(validate_count(max_k, "max_k"), len(space))
    return list(islice(iter_sweep(TiledSpace(space, max_k), validate_seed(seed)), max_k))


def iter_sweep(tiled_space: TiledSpace, rng: Random) -> Iterator[Clustering]:
    """Yield the clusterings that `sweep` computes for `tiled_space`, from k = 1 to k = n."""
    space, max_failed_swaps = tiled_space.space, MAX_FAILED_SWAPS
    if len(space) <= MAX_SMALL_INPUT_POINTS:
        max_failed_swaps *= 2
    run = Run(tiled_space, space.points[:1]).converge()
    yield build_clustering(run)
    for k in range(2, len(space) + 1):
        run = refine_run(add_centroid(run, k, rng), run.cost, rng, max_failed_swaps)
        yield build_clustering(run)


def elbow(costs: ArrayLike, n: int | None = None) -> int | None:
    """Return the k of the strongest elbow in `costs`, or `None` if there is no elbow.

    `costs` is the result of `sweep`, or the numeric costs of `n` points for k = 1, 2, ….

    >>> elbow(sweep([0, 1, 2, 50, 51, 52]))
    2
    >>> elbow([100, 10, 9], 30), elbow([100, 50, 33, 25], 30)
    (2, None)
    """
    return textbook_elbow.elbow(*validate_cost_curve(costs, n))


def elbow_strengths(costs: ArrayLike, n: int | None = None) -> dict[int, float]:
    """Return the elbow strength of each candidate k, for `costs` and `n` as in `elbow`.

    A k with cost 0 is omitted, because its logarithmic gain is undefined.

    >>> {k: round(x, 1) for k, x in elbow_strengths([100, 50, 10, 8], 30).items()}
    {2: 0.4, 3: 7.2}
    """
    return textbook_elbow.elbow_strengths(*validate_cost_curve(costs, n))


def validate_cost_curve(costs: ArrayLike, n: int | None) -> tuple[list[float], int]:
    """Return `costs` as non-negative floats for k = 1, 2, …, and the point count `n`."""
    curve = list(validate_sequence(costs, "costs"))
    if curve and all(isinstance(result, Clustering) for result in curve):
        ks = [len(result.centroids) for result in curve]
        if ks != list(range(1, len(curve) + 1)):
            raise ValueError(
                f"costs has clusterings for k = {ks}, "
                "but must have one for each k from 1, as `sweep` returns"
            )
        n = len(curve[0].points) if n is None else n
        curve = [result.cost for result in curve]
    elif n is None:
        raise TypeError(
            "n, the number of points, is required when costs is numeric; "
            "pass n, or pass the result of `sweep` as costs"
        )
    n = validate_count(n, "n")
    validate_count(len(curve), "the number of costs", n)
    for i, cost in enumerate(curve):
        curve[i] = validate_number(cost, f"costs: row {i}", max_magnitude=math.inf)
        if cost < 0:
            raise ValueError(f"costs: row {i} is {cost}, but a cost cannot be negative")
    return curve, n
