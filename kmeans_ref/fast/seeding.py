"""The seedings that sample by cost, in O(nk) distance computations."""

import math
from collections import Counter
from collections.abc import Callable
from itertools import compress
from random import Random

from kmeans_ref.fast.assignment import compute_minimums
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.spaces import Space
from kmeans_ref.fast.tiles import TiledSpace
from kmeans_ref.textbook.distances import Point


def plus_plus(space: Space, k: int, rng: Random) -> tuple[Point, ...]:
    """Return `k` centroids selected by k-means++."""
    return select_centroids(
        space, k, rng, lambda costs: rng.choices(space.points, costs if any(costs) else None)[0]
    )


def farthest_first(space: Space, k: int, rng: Random) -> tuple[Point, ...]:
    """Return `k` centroids: a random point, then repeatedly the point of maximum cost."""
    return select_centroids(space, k, rng, lambda costs: space.points[costs.index(max(costs))])


def select_centroids(
    space: Space, k: int, rng: Random, select_point: Callable[[list[float]], Point]
) -> tuple[Point, ...]:
    """Return a random point, then `k` − 1 results of `select_point` on the points' exact costs."""
    centroids, costs = rng.choices(space.points), [math.inf] * len(space)
    is_packed = space.grid_class and k >= space.min_centroids_for_packing
    run = Run(TiledSpace(space, k), centroids) if is_packed else None
    for j in range(k - 1):
        if run:
            run = run.assign(centroids)
            indices = [*assignment.find_nearby_indices(j) for assignment in run.assignments]
            for index, cost in zip(indices, space.select_rows(indices).compute_costs(centroids[j])):
                costs[index] = min(costs[index], cost)
        else:
            costs = compute_minimums([costs, space.compute_costs(centroids[j])])
        centroids.append(select_point(costs))
    return tuple(centroids)


def greedy_plus_plus(tiled_space: TiledSpace, k: int, rng: Random) -> Run:
    """Return the inexact run of `k` centroids from k-means++, each the best of several samples."""
    run = Run(tiled_space, rng.choices(tiled_space.space.points), is_exact=False)
    while len(run.centroids) < k:
        run = add_centroid(run, k, rng)
    return run


def add_centroid(run: Run, k: int, rng: Random, label: int | None = None) -> Run:
    """Return the inexact run after one step of greedy k-means++ for `k` clusters.

    The new centroid is sampled from the cluster `label`, or from all points if that is None.
    """

    def estimate_gain(point: Point) -> float:
        lengths = run.tiled_space.centers.compute_lengths(point)
        pairs = zip(run.assignments, lengths)
        return sum([a.estimate_gain(point, length) for a, length in pairs if length <= a.reach])

    candidates = list(dict.fromkeys(sample_by_cost(run, 2 + int(math.log(k)), rng, label)))
    best = max(candidates, key=estimate_gain) if len(candidates) > 1 else candidates[0]
    return run.assign((*run.centroids, best), is_exact=False)


def sample_by_cost(run: Run, count: int, rng: Random, label: int | None) -> list[Point]:
    """Return `count` points with `label`, or with any label, sampled in proportion to their costs.

    A tile is sampled first, then a point in it. If every cost is 0, one point is sampled uniformly.
    """
    tile_costs = [
        each.estimated_cost if label is None else each.estimated_cluster_costs.get(label, 0)
        for each in run.assignments
    ]
    if not any(tile_costs):
        return rng.choices(run.space.points)
    sampled_tiles = run.assignments * count
    if len(run.assignments) > 1:
        sampled_tiles = rng.choices(run.assignments, tile_costs, k=count)
    sample: list[Point] = []
    for assignment, size in Counter(sampled_tiles).items():
        points, weights = assignment.tile.space.points, assignment.weights[0]
        if label is not None:
            is_member = [each == label for each in assignment.estimated_labels]
            points, weights = (*compress(points, is_member),), [*compress(weights, is_member)]
        sample += rng.choices(points, weights, k=size)
    return sample
