"""The assignment step on one tile: packed distances decide most points, and exact ones the rest.

The *candidates* are the centroids in the tile's reach. A point has a *near tie* if a second
candidate's packed distance is within the error bound of the minimum.
"""

import math
from collections.abc import Iterable, Sequence, Set
from functools import cached_property
from typing import Self

from kmeans_ref.fast.packed_distances import PackedDistances
from kmeans_ref.fast.spaces import Space, select_items
from kmeans_ref.fast.tiles import Tile
from kmeans_ref.textbook.distances import Point, Points
from kmeans_ref.textbook.lloyd import find_nearest


class TileAssignment:
    """The assignment of `tile` to `centroids`, of which those in `moved` differ from `previous`.

    No point is farther than `max_length` from its centroid, so the assignment stays valid until a
    candidate moves, or another centroid moves into `reach`. A `length_factor` above 1 extends the
    reach to each centroid that is within that multiple of a point's length to its own.
    """

    packed: PackedDistances  # the tile's grid or floats
    vectors: dict[int, int]  # from each candidate's label to its packed distances
    minimum: int  # their lane-wise minimum

    def __init__(
        self,
        tile: Tile,
        centroids: Space,
        moved: Set[int] = frozenset(),
        previous: Self | None = None,
        length_factor: float = 1,
    ) -> None:
        self.tile, self.centroids = tile, centroids
        lengths = tile.compute_lengths(centroids)
        self.max_length = min(lengths) + tile.radius  # by the triangle inequality
        if previous and previous.max_length < math.inf:  # usually tighter, but only a guess
            self.max_length = max(previous.max_length, min(lengths))
        self.reach = guessed_reach = tile.compute_reach(length_factor * self.max_length)
        self.compare_candidates(lengths, moved, previous)
        if tile.radius < math.inf:
            # The nearest candidate for any guess is still a centroid, so this bound is proven.
            self.max_length = self.packed.bound_length(self.minimum)
            self.reach = tile.compute_reach(length_factor * self.max_length)
            is_incomplete = self.reach > guessed_reach and len(self.vectors) < len(lengths)
            if is_incomplete or self.max_length < self.packed.min_length:
                self.compare_candidates(lengths, frozenset(), self)

    def compare_candidates(
        self, lengths: list[float], moved: Set[int], previous: Self | None
    ) -> None:
        """Set the `vectors` of the centroids whose `lengths` are in reach, and their `minimum`."""
        tile, reach = self.tile, self.reach
        labels = [j for j, length in enumerate(lengths) if length <= reach]
        if tile.grid and tile.is_on_grid(max(select_items(lengths, labels)), self.max_length):
            packed, centroids = tile.grid, self.centroids.vectors
        else:
            packed, centroids = tile.packed_floats, self.centroids.points
        old = previous.vectors if previous and previous.packed is packed else {}
        new = {
            j: packed.pack_with_label(centroids[j], j) for j in labels if j in moved or j not in old
        }
        self.packed, self.vectors = packed, {j: new[j] if j in new else old[j] for j in labels}
        if previous and old and moved.isdisjoint(old):  # candidates were only added
            self.minimum = packed.lanes.compute_minimum(previous.minimum, *new.values())
        else:
            self.minimum = packed.lanes.compute_minimum(*self.vectors.values())

    def is_in_reach(self, centroids: Space) -> bool:
        """Return whether any of `centroids` is in reach."""
        return any(map(self.reach.__ge__, self.tile.compute_lengths(centroids)))

    @cached_property
    def estimated_labels(self) -> Sequence[int]:
        """Each point's label, except perhaps at a near tie."""
        return self.packed.lanes.unpack(self.minimum, self.tile.label_bytes)

    @cached_property
    def labels(self) -> Sequence[int]:
        """Each point's label."""
        if self.packed.is_exact or len(self.vectors) == 1:
            return self.estimated_labels
        limit = self.packed.add_error_bound(self.minimum)
        if not (positions := self.packed.lanes.find_ties(self.vectors.values(), limit)):
            return self.estimated_labels
        candidates, points = list(self.vectors), self.tile.space.select_rows(positions)
        nearest = assign_points(points, select_items(self.centroids.points, candidates))
        labels = (bytearray if self.tile.label_bytes == 1 else list)(self.estimated_labels)
        for position, index in zip(positions, nearest):
            labels[position] = candidates[index]
        return labels

    def find_nearby_indices(self, label: int) -> Sequence[int]:
        """Return the index of each point to which the centroid `label` may be nearest."""
        if label not in self.vectors:
            return ()
        lanes, limit = self.packed.lanes, self.packed.add_error_bound(self.minimum)
        positions = lanes.find_flagged(lanes.compare(limit, self.vectors[label]))
        return select_items(self.tile.indices, positions)

    @cached_property
    def weights(self) -> tuple[Sequence[float], float]:
        """A weight for each point, and the factor that converts it to an approximate cost."""
        tile, packed = self.tile, self.packed
        if packed is tile.grid:
            return packed.lanes.unpack(self.minimum & packed.distance_mask), tile.cost_unit
        if tile.space.metric.cost is tile.space.metric.distance and not tile.grid:
            return tile.packed_floats.unpack_lengths(
                self.minimum
            ), 1.0  # saves calls of a custom metric
        centroids = select_items(self.centroids.points, self.estimated_labels)
        return list(map(tile.space.metric.cost, tile.space, centroids)), 1.0

    @cached_property
    def estimated_cost(self) -> float:
        """The approximate total cost of the tile's points."""
        is_on_grid = self.packed is self.tile.grid
        return self.sum_lanes(self.minimum) if is_on_grid else math.fsum(self.weights[0])

    @cached_property
    def estimated_cluster_costs(self) -> dict[int, float]:
        """The approximate total cost of the tile's points with each label."""
        weights, unit = self.weights
        totals: dict[int, float] = dict.fromkeys(self.vectors, 0)
        for label, weight in zip(self.estimated_labels, weights):
            totals[label] += weight
        return {label: total * unit for label, total in totals.items()}

    def estimate_gain(self, point: Point, length: float) -> float:
        """Return the approximate decrease in cost if `point`, at `length`, became a centroid."""
        tile, packed = self.tile, self.packed
        if packed is tile.grid and tile.is_on_grid(length):
            vector = packed.pack_distances(tile.space.embed_point(point))
            minimum = packed.lanes.compute_minimum(self.minimum, vector)
            return self.estimated_cost - self.sum_lanes(minimum)
        (weights, unit), costs = self.weights, tile.space.compute_costs(point)
        return math.fsum([max(0, weight * unit - cost) for weight, cost in zip(weights, costs)])

    def sum_lanes(self, vector: int) -> float:
        """Return the total cost that `vector` represents on the tile's grid."""
        return self.packed.lanes.sum(vector & self.packed.distance_mask) * self.tile.cost_unit


def assign_points(space: Space, centroids: Points) -> tuple[int, ...]:
    """Return, for each point of `space`, the index of the nearest of `centroids`."""
    return tuple(map(find_nearest, zip(*map(space.compute_distances, centroids))))


def compute_minimums(vectors: Iterable[Iterable[float]]) -> list[float]:
    """Return the element-wise minimum of `vectors`."""
    vectors = iter(vectors)
    minimums = list(next(vectors))
    for vector in vectors:
        minimums = [new if new < old else old for old, new in zip(minimums, vector)]
    return minimums
