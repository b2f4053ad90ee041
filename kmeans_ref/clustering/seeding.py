"""Methods that select the k initial centroids.

Lloyd's algorithm converges to a local minimum determined by its initial centroids, so a good
initialization has one centroid in each cluster. The last three methods favor points with a high
cost under the centroids already selected, and compute O(nk) distances.
"""

from collections.abc import Callable
from random import Random

from kmeans_ref.fast import seeding as fast_seeding
from kmeans_ref.fast.spaces import Space
from kmeans_ref.fast.tiles import TiledSpace
from kmeans_ref.sampling import draw_index, iter_shuffled_indices
from kmeans_ref.textbook.distances import Metric, Point
from kmeans_ref.textbook.hopkins import sample_bounding_box
from kmeans_ref.validation.scalars import ArrayLike, Seed, validate_count, validate_seed
from kmeans_ref.validation.spaces import validate_space

type Seeding = Callable[..., ArrayLike]  # called as seeding(points, k, metric=..., seed=...)


def random_points(
    points: ArrayLike, k: int, *, metric: Metric | str = "euclidean", seed: Seed = 0
) -> tuple[Point, ...]:
    """Return `k` random rows of `points`, with duplicates only if fewer than `k` are distinct.

    >>> random_points([0, 1, 10, 11], 2)
    ((11.0,), (10.0,))
    """
    space, k, rng = validate_seeding_arguments(points, k, metric, seed)
    centroids: dict[Point, None] = {}  # an insertion-ordered set
    for row in iter_shuffled_indices(len(space), rng):
        centroids[space.points[row]] = None
        if len(centroids) == k:
            break
    return (*centroids, *rng.choices(space.points, k=k - len(centroids)))


def random_in_box(
    points: ArrayLike, k: int, *, metric: Metric | str = "euclidean", seed: Seed = 0
) -> tuple[Point, ...]:
    """Return `k` centroids sampled uniformly from the bounding box of `points`.

    For a categorical `metric`, each coordinate is sampled from its column's categories.

    >>> [round(x, 2) for (x,) in random_in_box([0, 1, 10, 11], 2)]
    [9.29, 8.34]
    """
    space, k, rng = validate_seeding_arguments(points, k, metric, seed)
    if space.metric.categorical:
        column_categories = [list(dict.fromkeys(column)) for column in zip(*space.points)]
        return tuple(
            tuple(categories[draw_index(len(categories), rng)] for categories in column_categories)
            for _ in range(k)
        )
    return tuple(sample_bounding_box(space.points, k, rng))


def farthest_first(
    points: ArrayLike, k: int, *, metric: Metric | str = "euclidean", seed: Seed = 0
) -> tuple[Point, ...]:
    """Return `k` of `points`: a random one, then repeatedly the farthest from those selected.

    This method tends to select outliers.

    >>> farthest_first([0, 1, 10, 11], 2)
    ((11.0,), (0.0,))
    """
    space, k, rng = validate_seeding_arguments(points, k, metric, seed)
    return fast_seeding.farthest_first(space, k, rng)


def plus_plus(
    points: ArrayLike, k: int, *, metric: Metric | str = "euclidean", seed: Seed = 0
) -> tuple[Point, ...]:
    """Return `k` of `points`, selected by k-means++.

    The first is uniform at random. Each later one is sampled with probability proportional to its
    cost, which for the Euclidean `metric` is D², the squared distance to the nearest centroid.

    >>> plus_plus([0, 1, 10, 11], 2)
    ((11.0,), (1.0,))
    """
    space, k, rng = validate_seeding_arguments(points, k, metric, seed)
    return fast_seeding.plus_plus(space, k, rng)


def greedy_plus_plus(
    points: ArrayLike, k: int, *, metric: Metric | str = "euclidean", seed: Seed = 0
) -> tuple[Point, ...]:
    """Return `k` of `points`, selected by k-means++ with 2 + ⌊ln k⌋ candidates per step.

    Each step keeps the candidate that gives the lowest total cost.

    >>> greedy_plus_plus([0, 1, 10, 11], 2)
    ((11.0,), (1.0,))
    """
    space, k, rng = validate_seeding_arguments(points, k, metric, seed)
    return fast_seeding.greedy_plus_plus(TiledSpace(space, k), k, rng).centroids


def validate_seeding_arguments(
    points: ArrayLike, k: int, metric: Metric | str, seed: Seed
) -> tuple[Space, int, Random]:
    """Return the `Space` of `points` under `metric`, the validated `k`, and the RNG for `seed`."""
    space = validate_space(points, metric)
    return space, validate_count(k, "k", len(space)), validate_seed(seed)
