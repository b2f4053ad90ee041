"""The textbook's Lloyd's algorithm, with exactly equal labels and centroids.

An iteration reassigns only the tiles near a centroid that moved, and updates only the clusters that
gained or lost a point. A mode may be another of several equal categories, such as 1 and 1.0.
"""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import compress, count, zip_longest
from operator import ne
from typing import Any, NamedTuple

from kmeans_ref.fast.assignment import TileAssignment, assign_points, compute_minimums
from kmeans_ref.fast.lanes import find_nonzero
from kmeans_ref.fast.spaces import Space, select_items
from kmeans_ref.fast.tiles import TiledSpace
from kmeans_ref.textbook.distances import Point, Points
from kmeans_ref.textbook.lloyd import EMPTY, Labels, relocate_empty_centroid

UNASSIGNED = -1
BYTE_TYPES = bytes, bytearray


def assign(space: Space, centroids: Points) -> tuple[int, ...]:
    """Return, for each point of `space`, the index of the nearest of `centroids`."""
    if min(len(space), len(centroids)) < space.min_centroids_for_packing:
        return assign_points(space, centroids)
    return Run(TiledSpace(space, len(centroids)), centroids).labels


def update(space: Space, labels: Labels, k: int) -> tuple[Point, ...]:
    """Return the center of each of the `k` clusters of `space`."""
    clusters = map(space.select_rows, group_indices(labels, k))
    centers = [cluster.compute_center() if cluster else EMPTY for cluster in clusters]
    return relocate_empty_centroids(space, centers)


def group_indices(labels: Labels, k: int) -> list[list[int]]:
    """Return, for each of the `k` clusters, the indices of its entries in `labels`."""
    groups: list[list[int]] = [[] for _ in range(k)]
    for index, label in enumerate(labels):
        groups[label].append(index)
    return groups


def relocate_empty_centroids(space: Space, centers: Points) -> tuple[Point, ...]:
    """Return `centers` with each EMPTY relocated, computing the distances to each one once."""
    if EMPTY in centers:
        nonempty = [center for center in centers if center != EMPTY]
        distances = compute_minimums(map(space.compute_distances, nonempty))
        for j in [j for j, center in enumerate(centers) if center == EMPTY]:
            centers = relocate_empty_centroid(centers, space.points, distances)
            distances = compute_minimums([distances, space.compute_distances(centers[j])])
    return tuple(centers)


class Cluster(NamedTuple):
    """A cluster's point count, its accumulator's summary, and its center."""

    size: int
    summary: Any
    center: Point


class Run:
    """The state of Lloyd's algorithm on `tiled_space`, after the assignment to `centroids`.

    It reuses what is still valid in `previous`, and computes the rest when it is first read. Unless
    `is_exact`, a near tie is decided by the packed distances.
    """

    assignments: list[TileAssignment]
    last_update: tuple[list[Sequence[int]], list[Cluster]]  # each tile's labels, and their clusters

    def __init__(
        self,
        tiled_space: TiledSpace,
        centroids: Points,
        previous: Run | None = None,
        is_exact: bool = True,
    ) -> None:
        self.tiled_space, self.space, self.is_exact = tiled_space, tiled_space.space, is_exact
        self.centroid_space = self.space.replace_points(centroids)
        self.centroids = self.centroid_space.points
        tiled_space.on_assignment(len(centroids))
        if previous:
            self.assignments, self.last_update = self.reassign(previous), previous.last_update
        else:
            tiles = tiled_space.tiles
            self.assignments = [TileAssignment(tile, self.centroid_space) for tile in tiles]
            self.last_update = [(UNASSIGNED,) * len(tile.indices) for tile in tiles], []

    def reassign(self, previous: Run) -> list[TileAssignment]:
        """Return the assignments of `previous`, replacing those that a moved centroid affects."""
        pairs = enumerate(zip_longest(previous.centroids, self.centroids))
        moved = {j for j, (old, new) in pairs if old is not new and old != new}
        moved_space = self.centroid_space.select_rows([j for j in moved if j < len(self.centroids)])
        assignments = previous.assignments.copy()
        for i, old in enumerate(assignments):
            if not moved.isdisjoint(old.vectors) or old.is_in_reach(moved_space):
                assignments[i] = TileAssignment(old.tile, self.centroid_space, moved, old)
        return assignments

    def assign(self, centroids: Points, is_exact: bool = True) -> Run:
        """Return the state after an assignment to `centroids`, which may be more or fewer."""
        return Run(self.tiled_space, centroids, self, is_exact)

    def iterate(self) -> Iterator[Run]:
        """Yield the exact state for these centroids and for each update, until they repeat."""
        run, centroids, history = self, self.centroids, set()
        while centroids not in history:
            history.add(centroids)
            yield (run := run.assign(centroids))
            centroids = relocate_empty_centroids(self.space, [c.center for c in run.clusters])

    def converge(self) -> Run:
        """Return the last state of `iterate`."""
        return deque(self.iterate(), maxlen=1)[0]

    def list_tile_labels(self) -> list[Sequence[int]]:
        """Return the labels of each tile's points."""
        return [a.labels if self.is_exact else a.estimated_labels for a in self.assignments]

    @cached_property
    def clusters(self) -> list[Cluster]:
        """The clusters. Only those that have changed since `last_update` are recomputed."""
        (old_tile_labels, clusters), tile_labels = self.last_update, self.list_tile_labels()
        added, removed = defaultdict(list), defaultdict(list)
        start = 0
        for old, new in zip(old_tile_labels, tile_labels):
            for position in find_differences(old, new) if old != new else ():
                removed[old[position]].append(start + position)
                added[new[position]].append(start + position)
            start += len(new)
        accumulator, k = self.tiled_space.accumulator, len(self.centroids)
        clusters = clusters[:k]
        while len(clusters) < k:
            clusters.append(Cluster(0, accumulator.empty_summary, EMPTY))
        for j in {*added, *removed}:
            if 0 <= j < k:
                size, summary, _ = clusters[j]
                size += len(added[j]) - len(removed[j])
                summary = accumulator.update_summary(summary, added[j], removed[j])
                get_members = partial(self.get_members, j)
                center = accumulator.compute_center(summary, size, get_members) if size else EMPTY
                clusters[j] = Cluster(size, summary, center)
        self.last_update = tile_labels, clusters
        return clusters

    @cached_property
    def labels(self) -> tuple[int, ...]:
        """The label of each point."""
        concatenated_labels = [*labels for labels in self.list_tile_labels()]
        return select_items(concatenated_labels, self.tiled_space.positions)

    @cached_property
    def groups(self) -> list[list[int]]:
        """The indices of the points in each cluster."""
        return group_indices(self.labels, len(self.centroids))

    def get_members(self, j: int) -> Points:
        """Return the points in cluster `j`."""
        return select_items(self.space.points, self.groups[j])

    @cached_property
    def cluster_costs(self) -> tuple[float, ...]:
        """The cost of each cluster."""
        clusters = zip(map(self.space.select_rows, self.groups), self.centroids)
        return tuple([math.fsum(cluster.compute_costs(center)) for cluster, center in clusters])

    @property
    def cost(self) -> float:
        """The total cost of the clusters."""
        return math.fsum(self.cluster_costs)

    @cached_property
    def estimated_cost(self) -> float:
        """The approximate total cost, from the packed distances."""
        return math.fsum([assignment.estimated_cost for assignment in self.assignments])


def find_differences(old: Sequence[int], new: Sequence[int]) -> Iterable[int]:
    """Return the positions at which `old` and `new` differ."""
    if isinstance(old, BYTE_TYPES) and isinstance(new, BYTE_TYPES):
        return find_nonzero((int.from_bytes(old) ^ int.from_bytes(new)).to_bytes(len(old)))
    return compress(count(), map(ne, old, new))
