"""Lloyd's algorithm from given initial centroids: a full run, its iterations, or a single step.

`textbook/lloyd.py` has the definitions. These functions validate their arguments and call the
optimized equivalents in `fast`.
"""

from collections.abc import Iterator

from kmeans_ref.clustering.result import Clustering, build_clustering
from kmeans_ref.fast import lloyd as fast_lloyd
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.tiles import TiledSpace
from kmeans_ref.textbook.distances import Metric, Point
from kmeans_ref.validation.scalars import ArrayLike, validate_cluster_indices, validate_count
from kmeans_ref.validation.spaces import (
    validate_centroids,
    validate_initial_centroids,
    validate_space,
)


def converge(
    points: ArrayLike, centroids: ArrayLike, *, metric: Metric | str = "euclidean"
) -> Clustering:
    """Run Lloyd's algorithm on `points` from the initial `centroids`, and return its fixed point.

    >>> converge([0, 1, 10, 11], [0, 2]).centroids
    ((0.5,), (10.5,))
    """
    return build_clustering(start_run(points, centroids, metric).converge())


def lloyd(
    points: ArrayLike, centroids: ArrayLike, *, metric: Metric | str = "euclidean"
) -> Iterator[Clustering]:
    """Yield a clustering of `points` per assignment step, from `centroids` until convergence.

    >>> for step in lloyd([0, 1, 10, 11], [0, 2]):
    ...     print(step.centroids, step.labels, step.cost)
    ((0.0,), (2.0,)) (0, 0, 1, 1) 146.0
    ((0.5,), (10.5,)) (0, 0, 1, 1) 1.0
    """
    return (build_clustering(run) for run in start_run(points, centroids, metric).iterate())


def start_run(points: ArrayLike, centroids: ArrayLike, metric: Metric | str) -> Run:
    """Validate the arguments, and return the assignment of `points` to the initial `centroids`."""
    space = validate_space(points, metric)
    initial_centroids = validate_initial_centroids(centroids, space)
    return Run(TiledSpace(space, len(initial_centroids)), initial_centroids)


def assign(
    points: ArrayLike, centroids: ArrayLike, *, metric: Metric | str = "euclidean"
) -> tuple[int, ...]:
    """Return, for each of `points`, the index of the nearest of `centroids`.

    >>> assign([0, 4, 5, 8], [0, 8])
    (0, 0, 1, 1)
    """
    space = validate_space(points, metric)
    return fast_lloyd.assign(space, validate_centroids(centroids, space))


def update(
    points: ArrayLike, labels: ArrayLike, k: int, *, metric: Metric | str = "euclidean"
) -> tuple[Point, ...]:
    """Return the centroids of the `k` clusters into which `labels` partitions `points`.

    >>> update([0, 4, 5, 8], [0, 0, 1, 1], 2)
    ((2.0,), (6.5,))
    """
    space = validate_space(points, metric)
    k = validate_count(k, "k", len(space))
    return fast_lloyd.update(space, validate_cluster_indices(labels, len(space), k), k)
