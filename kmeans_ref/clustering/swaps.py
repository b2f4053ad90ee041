"""Centroid swaps, which escape from a poor local minimum of Lloyd's algorithm.

In such a minimum, one centroid spans two clusters while two centroids share another. Lloyd's steps
cannot correct that, so a swap adds a centroid to a high-cost cluster, and removes the centroid
whose removal costs least. Swaps are compared by their estimated costs.
"""

import math
from collections.abc import Iterable
from operator import attrgetter
from random import Random

from kmeans_ref.clustering.inexact_lloyd import (
    MIN_RELATIVE_GAIN,
    converge_inexactly,
    iterate_inexactly,
)
from kmeans_ref.fast.assignment import compute_minimums
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.seeding import add_centroid
from kmeans_ref.fast.spaces import Space
from kmeans_ref.textbook.distances import Point
from kmeans_ref.textbook.lloyd import find_nearest

MAX_FAILED_SWAPS = 3  # consecutive failures that end the search
ADDITION_ITERATIONS = 4  # enough to separate a new centroid from its neighbors
REMOVAL_ITERATIONS = 5  # enough to evaluate a swap
REMOVAL_CANDIDATE_COUNT = 2  # centroids whose removal cost is computed point by point
MAX_REMOVAL_RATIO = 1.8  # iterating rarely recovers a removal cost above this multiple of the gain
SAME_COST_TOLERANCE = 0.0002  # two inexact runs at one local minimum differ by about this fraction

type Separations = dict[Point, tuple[float, Point]]  # the cost to each centroid's nearest other


def apply_swaps(
    run: Run,
    rng: Random,
    max_failed_swaps: int = MAX_FAILED_SWAPS,
    known_costs: Iterable[float] = (),
) -> Run:
    """Return an inexact run, improved from `run` by swaps.

    A swap fails if it gains less than `MIN_RELATIVE_GAIN`. The search ends after k or
    `max_failed_swaps` consecutive failures, or at one of the `known_costs` of earlier searches.
    """
    run, failure_count = converge_inexactly(run), 0
    k = len(run.centroids)
    attempt_count = min(k, max_failed_swaps)
    separations: Separations = {}
    while k > 1 and failure_count < attempt_count and (cost := run.estimated_cost) > 0:
        if any(math.isclose(cost, known, rel_tol=SAME_COST_TOLERANCE) for known in known_costs):
            break
        labels = rank_clusters(run)
        j = labels[failure_count % len(labels)]
        # The last attempt removes cluster j's old or new centroid, which only shifts boundaries.
        removable = [i for i in range(k) if i != j] if failure_count + 1 < attempt_count else [j, k]
        trial = swap_centroid(run, j, removable, separations, rng)
        is_success = trial.estimated_cost < cost * (1 - MIN_RELATIVE_GAIN)
        failure_count = 0 if is_success else failure_count + 1
        run = min(run, trial, key=attrgetter("estimated_cost"))
    return run


def rank_clusters(run: Run) -> list[int]:
    """Return the labels of the clusters of `run` that have a cost, in order of decreasing cost."""
    costs = [0.0] * len(run.centroids)
    for assignment in run.assignments:
        for label, cost in assignment.estimated_cluster_costs.items():
            costs[label] += cost
    return sorted(filter(costs.__getitem__, range(len(costs))), key=lambda j: -costs[j])


def swap_centroid(
    run: Run, j: int, removable: list[int], separations: Separations, rng: Random
) -> Run:
    """Add centroid k to cluster `j` of `run`, remove one of `removable`, and return the new run.

    The iteration ends early if the cost is unlikely to fall below that of `run`.
    """
    k, target_cost, cost = len(run.centroids), run.estimated_cost, math.inf
    extended = converge_inexactly(add_centroid(run, k, rng, j), ADDITION_ITERATIONS)
    trial = remove_centroid(extended, removable, separations)
    addition_gain = target_cost - extended.estimated_cost
    if trial.estimated_cost - extended.estimated_cost > MAX_REMOVAL_RATIO * addition_gain:
        return trial
    trials = iterate_inexactly(trial)
    for remaining_count, trial in zip(range(REMOVAL_ITERATIONS, 0, -1), trials):
        previous_cost, cost = cost, trial.estimated_cost
        # Extrapolate a decrease per iteration that falls linearly to 0.
        if cost - (previous_cost - cost) * remaining_count / 2 > target_cost:
            break
    return trial


def remove_centroid(run: Run, labels: list[int], separations: Separations) -> Run:
    """Return `run` without the one of `labels` whose removal is estimated to cost least."""
    update_separations(separations, run.centroid_space)

    def estimate_removal_cost(j: int) -> float:
        """Return the cost of removing centroid `j` if all its points coincided with it."""
        return run.clusters[j].size * separations[run.centroids[j]][0]

    def assign_without_centroid(j: int) -> Run:
        # The last centroid takes the removed one's index, so that the other indices do not change.
        centroids = list(run.centroids)
        centroids[j] = centroids[-1]
        return run.assign(centroids[:-1], is_exact=False)

    candidates = sorted(labels, key=estimate_removal_cost)[:REMOVAL_CANDIDATE_COUNT]
    return min(map(assign_without_centroid, candidates), key=attrgetter("estimated_cost"))


def update_separations(separations: Separations, centroids: Space) -> None:
    """Update `separations` for `centroids`, recomputing only the entries that can have changed."""
    present = set(centroids)
    added = present - separations.keys() if separations else ()
    costs_to_added = compute_minimums(
        [[math.inf] * len(centroids), *map(centroids.compute_costs, added)]
    )
    for removed in separations.keys() - present:
        del separations[removed]
    for j, centroid in enumerate(centroids):
        cost, neighbor = separations.get(centroid, (math.inf, None))
        if neighbor not in present or costs_to_added[j] < cost:
            costs = compute_neighbor_costs(centroids, j)
            separations[centroid] = min(costs), centroids.points[find_nearest(costs)]


def compute_neighbor_costs(centroids: Space, j: int) -> list[float]:
    """Return the cost of each of `centroids` under the `j`th, and infinity for that one."""
    costs = list(centroids.compute_costs(centroids.points[j]))
    costs[j] = math.inf
    return costs
