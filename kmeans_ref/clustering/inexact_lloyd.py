"""An accelerated Lloyd's algorithm for searching, which ends near a fixed point.

It uses estimated labels, skips the smallest centroid moves, and has *momentum*: a centroid goes
beyond its cluster's center, in the direction in which that center last moved.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import islice

from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.spaces import Space
from kmeans_ref.textbook.distances import Point

MIN_RELATIVE_GAIN = 0.001  # a smaller fraction of the cost does not matter in a search
MAX_INEXACT_ITERATIONS = 100  # with momentum, the centroids can oscillate
MOMENTUM = 0.8  # the fraction of a center's last move that is added to it


def converge_inexactly(
    run: Run, max_iterations: int = MAX_INEXACT_ITERATIONS, relative_gain: float = MIN_RELATIVE_GAIN
) -> Run:
    """Return the last state of `iterate_inexactly`, after at most `max_iterations`."""
    return deque(islice(iterate_inexactly(run, relative_gain), max_iterations), maxlen=1)[0]


def iterate_inexactly(run: Run, relative_gain: float = MIN_RELATIVE_GAIN) -> Iterator[Run]:
    """Yield `run` and each later state, until no centroid moves.

    A centroid does not move if its cluster is empty, or if it is so near its mean that k such moves
    would reduce the cost by less than the fraction `relative_gain`.
    """
    min_gain = relative_gain * run.estimated_cost / len(run.centroids)
    has_means, old_clusters = run.space.is_squared_euclidean, None
    while True:
        yield run
        centroids = list(run.centroids)
        for j, (size, _, center) in enumerate(run.clusters):
            if not size or (has_means and size * math.dist(center, centroids[j]) ** 2 < min_gain):
                continue
            old = old_clusters[j].center if old_clusters else center
            centroids[j] = extrapolate_center(old, center, run.space) if old else center
        if tuple(centroids) == run.centroids:
            return
        old_clusters, run = run.clusters, run.assign(centroids, is_exact=False)


def extrapolate_center(old: Point, new: Point, space: Space) -> Point:
    """Return a point beyond the move from `old` to `new`, or `new` if `space` has no such point."""
    if old is new or not (space.is_norm or space.is_scale_invariant):
        return new
    center = tuple([x + MOMENTUM * (x - y) for x, y in zip(new, old)])
    return new if space.is_scale_invariant and min(center) == max(center) else center
