"""Nearest-neighbor distances, by a k-d tree.

The tree recursively halves the points along their widest column. A search visits the half that
contains the query first, and skips a node whose bounding box is farther than the best distance so
far. In many dimensions it can skip little, so the leaves are large, and filtered by packed columns.
"""

import math
from collections import Counter
from itertools import repeat
from operator import itemgetter

from kmeans_ref.fast.packed_distances import PackedEuclidean
from kmeans_ref.fast.spaces import select_items
from kmeans_ref.fast.tiles import find_widest_column
from kmeans_ref.textbook.distances import Point, Points

MIN_COLUMNS_FOR_PACKING = 6


class NeighborIndex:
    """Nearest-neighbor queries on `points`.

    >>> index = NeighborIndex([(0.0,), (3.0,), (10.0,)])
    >>> index.compute_probe_distance((8.0,)), index.compute_neighbor_distance((10.0,))
    (2.0, 7.0)
    """

    def __init__(self, points: Points) -> None:
        self.counts = Counter(points)
        columns = list(zip(*points))
        diagonal = math.dist(list(map(min, columns)), list(map(max, columns)))
        self.root = Node(list(self.counts), diagonal)

    def compute_probe_distance(self, probe: Point) -> float:
        """Return the distance from `probe` to the nearest point."""
        return 0.0 if probe in self.counts else self.root.search(probe, math.inf)

    def compute_neighbor_distance(self, point: Point) -> float:
        """Return the distance from `point`, one of the points, to the nearest other one."""
        return 0.0 if self.counts[point] > 1 else self.root.search(point, math.inf)


class Node:
    """A subtree of `points`, which are part of a set whose bounding box has this `diagonal`."""

    def __init__(self, points: list[Point], diagonal: float) -> None:
        self.points, self.diagonal, column_count = points, diagonal, len(points[0])
        self.children: list[Node] = []
        self.packed: PackedEuclidean | None = None
        can_pack = column_count >= MIN_COLUMNS_FOR_PACKING and diagonal > 1e-290
        if len(points) <= column_count * (128 if can_pack else 12):
            columns = list(zip(*points))
            if can_pack and len(points) >= 64:
                self.packed = PackedEuclidean(points, 0, 2 * diagonal, diagonal)
        else:
            self.column = find_widest_column(points[:: len(points) // 8])
            points.sort(key=itemgetter(self.column))
            halves = points[: len(points) // 2], points[len(points) // 2 :]
            self.children = [Node(half, diagonal) for half in halves]
            columns = list(zip(*[*(child.low, child.high) for child in self.children]))
        self.low: Point = tuple(map(min, columns))
        self.high: Point = tuple(map(max, columns))

    def search(self, query: Point, best: float) -> float:
        """Return the minimum of `best` and the nonzero distances from `query` to the points."""
        if best < math.inf:
            bounds = zip(query, self.low, self.high)
            corner = [low if x < low else high if x > high else x for x, low, high in bounds]
            if math.dist(query, corner) >= best:
                return best
        if not self.children:
            return self.search_leaf(query, best)
        (left, right), x = self.children, query[self.column]
        left_gap, right_gap = x - left.high[self.column], right.low[self.column] - x
        near, far = (left, right) if left_gap < right_gap else (right, left)
        best = near.search(query, best)
        return far.search(query, best) if max(left_gap, right_gap) < best else best

    def search_leaf(self, query: Point, best: float) -> float:
        """Return the result of `search`, computing exact distances only where they may be less."""
        candidates: Points = self.points
        if (packed := self.packed) and math.dist(query, self.low) <= self.diagonal:
            if best == math.inf:  # any bound excludes most points
                sample = candidates[:: math.isqrt(len(candidates))]
                best = find_nearest_distance(query, sample, best)
            grid_distance = min(best, 2 * self.diagonal) * packed.scale
            limit = packed.add_error_bound(packed.lanes.ones * int(grid_distance**2))
            flags = packed.lanes.compare(limit, packed.pack_distances(query))
            candidates = select_items(candidates, packed.lanes.find_flagged(flags))
        return find_nearest_distance(query, candidates, best)


def find_nearest_distance(query: Point, points: Points, best: float) -> float:
    """Return the minimum of `best` and the nonzero distances from `query` to `points`."""
    return min(best, min(filter(None, map(math.dist, points, repeat(query))), default=best))
