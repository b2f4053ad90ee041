"""Hartigan's method: move single points between clusters while that reduces the WSS."""

import math
from itertools import repeat

from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.move_candidates import find_move_candidates
from kmeans_ref.textbook.distances import Point
from kmeans_ref.textbook.lloyd import find_nearest


def apply_hartigan_moves(run: Run) -> Run:
    """Return a fixed point, reached from `run`, at which no single-point move reduces the WSS."""
    while (centroids := compute_means_after_moves(run)) != run.centroids:
        trial = run.assign(centroids).converge()
        if trial.cost >= run.cost:  # the predicted gain was rounding error
            break
        run = trial
    return run


def compute_means_after_moves(run: Run) -> tuple[Point, ...]:
    """Return the cluster means of `run` after one pass of Hartigan's single-point moves.

    Adding a point at distance d from the mean of m points increases their WSS by d²·m/(m + 1).
    Removing one of the m points decreases it by d²·m/(m − 1). Lloyd's algorithm uses d² for both.
    """
    means = list(run.centroids)
    sizes = [cluster.size for cluster in run.clusters]
    for index in find_move_candidates(run):
        point, source = run.space.points[index], run.labels[index]
        distances = list(map(math.dist, means, repeat(point)))
        cost_changes = [d * d * m / (m + 1) for d, m in zip(distances, sizes)]
        d, m = distances[source], sizes[source]
        cost_changes[source] = d * d * m / (m - 1) if m > 1 else 0.0
        target = find_nearest(cost_changes)
        if cost_changes[target] < cost_changes[source]:
            for j, size_change in (source, -1), (target, +1):
                sizes[j] += size_change
                weight = size_change / sizes[j]
                means[j] = tuple([c + (x - c) * weight for c, x in zip(means[j], point)])
    return tuple(means)
