"""k-means and k-modes: initialize, converge, refine, and keep the lowest-cost run.

With `seeding=plus_plus, refine=False`, this is the algorithm of `textbook/kmeans.py`.
"""

from collections.abc import Callable
from operator import attrgetter
from random import Random

from kmeans_ref.clustering.refinement import finish_run, refine_run
from kmeans_ref.clustering.result import Clustering, build_clustering
from kmeans_ref.clustering.seeding import Seeding, greedy_plus_plus, validate_seeding_arguments
from kmeans_ref.clustering.swaps import apply_swaps
from kmeans_ref.fast import seeding as fast_seeding
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.metrics import HAMMING
from kmeans_ref.fast.tiles import TiledSpace
from kmeans_ref.textbook.distances import Metric
from kmeans_ref.validation.scalars import ArrayLike, Seed, validate_count
from kmeans_ref.validation.spaces import validate_initial_centroids

# Finishing a run reduces its cost by a fraction of about this, divided by the mean cluster size.
# A run that is further behind the best one is not finished.
FINISHING_GAIN = 0.3


def kmeans(
    points: ArrayLike,
    k: int,
    *,
    metric: Metric | str = "euclidean",
    seeding: Seeding = greedy_plus_plus,
    starts: int = 3,
    refine: bool = True,
    seed: Seed = 0,
) -> Clustering:
    """Partition `points` into `k` clusters, and return the lowest-cost result of `starts` runs.

    Each run is initialized by `seeding` and, if `refine` is true, improved by local search. The
    result is a fixed point of `lloyd`.

    >>> result = kmeans([(1, 1), (1, 2), (8, 8), (9, 8)], 2)
    >>> result.centroids, result.labels, result.cost
    (((8.5, 8.0), (1.0, 1.5)), (1, 1, 0, 0), 1.0)
    """
    space, k, rng = validate_seeding_arguments(points, k, metric, seed)
    if not callable(seeding):
        raise TypeError(f"seeding must be a function, such as plus_plus, not {seeding!r}")
    starts = validate_count(starts, "starts")

    tiled_space = TiledSpace(space, k)

    def initialize_run() -> Run:
        if seeding is greedy_plus_plus:  # skips validating and packing the points again
            return fast_seeding.greedy_plus_plus(tiled_space, k, rng)
        centroids = seeding(space.points, k, metric=space.metric, seed=rng)
        initial_centroids = validate_initial_centroids(centroids, space)
        if len(initial_centroids) != k:
            raise ValueError(f"seeding returned {len(initial_centroids)} centroids, but k is {k}")
        return Run(tiled_space, initial_centroids)

    if refine:
        return build_clustering(find_best_run(initialize_run, starts, rng))
    runs = (initialize_run().converge() for _ in range(starts))
    return build_clustering(min(runs, key=attrgetter("cost")))


def find_best_run(initialize_run: Callable[[], Run], starts: int, rng: Random) -> Run:
    """Return the lowest-cost of `starts` refined runs from `initialize_run`."""
    if starts == 1:  # the result must not be worse than without refinement
        run = initialize_run().converge()
        return refine_run(run, run.cost, rng)
    runs: dict[float, Run] = {}  # by estimated cost
    for _ in range(starts):
        run = apply_swaps(initialize_run(), rng, known_costs=runs)
        runs.setdefault(run.estimated_cost, run)
        if not run.estimated_cost or len(run.centroids) == 1:
            break
    max_cost = min(runs) * (1 + FINISHING_GAIN * len(run.centroids) / len(run.space))
    finished = [finish_run(run) for cost, run in runs.items() if cost <= max_cost]
    return finished[0] if len(finished) == 1 else min(finished, key=attrgetter("cost"))


def kmodes(
    rows: ArrayLike,
    k: int,
    *,
    seeding: Seeding = greedy_plus_plus,
    starts: int = 3,
    refine: bool = True,
    seed: Seed = 0,
) -> Clustering:
    """Partition categorical `rows` into `k` clusters, using Hamming distance and column modes.

    >>> pets = [("cat", "small"), ("cat", "small"), ("dog", "big"), ("dog", "big"), ("ox", "big")]
    >>> kmodes(pets, 2).centroids
    (('dog', 'big'), ('cat', 'small'))
    """
    return kmeans(rows, k, metric=HAMMING, seeding=seeding, starts=starts, refine=refine, seed=seed)
