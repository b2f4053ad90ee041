"""A *space* is a set of points with a metric. It computes exact distances in batches.

`Space` supports any metric. Each subclass gives the same results faster for one built-in metric,
and names the optimizations that the metric allows.

Geometric bounds need the triangle inequality, so they are stated in *lengths*. A length is the
distance itself, except under correlation, where it is the chord: an increasing function of the
distance that does satisfy the inequality.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import batched, chain, cycle, repeat
from operator import attrgetter, itemgetter, ne, sub
from typing import ClassVar, Self, override

from kmeans_ref.fast import accumulators, correlation, packed_distances
from kmeans_ref.fast.metrics import CORRELATION, EUCLIDEAN, HAMMING, MANHATTAN
from kmeans_ref.textbook.distances import Metric, Point, Points
lazy from kmeans_ref.fast import distance_sums

type ColumnNames = tuple[Hashable, ...]


class Space:
    """Validated `points` under `metric`, with the `columns` of their data frame, if any.

    >>> list(build_space([(0, 0), (3, 4)], MANHATTAN).compute_distances((0, 1)))
    [1.0, 6.0]
    """

    is_squared_euclidean: ClassVar = False  # the cost is the WSS, and a center is a mean
    is_norm: ClassVar = False  # the distance is a norm, and at least the Euclidean distance
    is_scale_invariant: ClassVar = False  # only a normalized row matters; a center has no units
    grid_class: ClassVar[packed_distances.GridClass | None] = None
    cost_factor: ClassVar = 1.0  # a cost is this multiple of the grid's power of a length
    accumulator_class: ClassVar = accumulators.CenterAccumulator
    min_centroids_for_packing: ClassVar = 48  # for fewer, exact distances take less time

    def __init__(self, points: Points, metric: Metric, columns: ColumnNames | None = None) -> None:
        self.points, self.metric, self.columns = tuple(points), metric, columns
        self.vectors = self.points  # each point's `embed_point`
        # How far lengths can violate the triangle inequality, apart from relative error.
        self.length_error = math.inf
        if self.is_norm:
            self.length_error = 1e-300  # subnormal rounding
        elif metric.triangle:
            self.length_error = 1e-155  # a custom distance may be the root of an underflowed square

    def __len__(self) -> int:
        return len(self.points)

    def __iter__(self) -> Iterator[Point]:
        return iter(self.points)

    def embed_point(self, point: Point) -> Point:
        """Return the coordinates of `point` that `compute_lengths` compares."""
        return point

    def compute_distances(self, center: Point) -> Iterable[float]:
        """Return the distance from each point to `center`."""
        return map(self.metric.distance, self.points, repeat(center))

    def compute_lengths(self, center: Point) -> Iterable[float]:
        """Return the length from each point to `center`."""
        return self.compute_distances(center)

    def compute_costs(self, center: Point) -> Iterable[float]:
        """Return the cost of each point if it were assigned to `center`."""
        return map(self.metric.cost, self.points, repeat(center))

    def compute_total_cost(self, center: Point) -> float:
        """Return the total cost of the points if all were assigned to `center`."""
        return math.fsum(self.compute_costs(center))

    def compute_center(self) -> Point:
        """Return the center that minimizes the total cost."""
        return tuple(self.metric.center(self.points))

    def build_distance_sum(self) -> distance_sums.DistanceSum:
        """Return a function from a point to the sum of its distances to these points."""
        return lambda point: math.fsum(self.compute_distances(point))

    def select_rows(self, indices: Sequence[int]) -> Self:
        """Return the space of the points at `indices`."""
        points = select_items(self.points, indices)
        vectors = points if self.vectors is self.points else select_items(self.vectors, indices)
        return self.replace_points(points, vectors)

    def replace_points(self, points: Points, vectors: Points = ()) -> Self:
        """Return the space of other `points`, such as centroids, with their `vectors` if known."""
        space = object.__new__(type(self))
        space.metric, space.columns = self.metric, self.columns
        space.length_error = self.length_error
        space.points = space.vectors = tuple(points)
        if self.vectors is not self.points:
            space.vectors = tuple(vectors or map(self.embed_point, points))
        return space


class EuclideanSpace(Space):
    is_squared_euclidean = is_norm = True
    grid_class = packed_distances.PackedEuclidean
    accumulator_class = accumulators.MeanAccumulator

    @override
    def compute_costs(self, center: Point) -> Iterable[float]:
        return [distance * distance for distance in self.compute_distances(center)]

    @override
    def compute_total_cost(self, center: Point) -> float:
        # Without a square root, the result for small integers is exact.
        differences = map(sub, chain.from_iterable(self.points), cycle(center))
        return math.fsum(x * x for x in differences)


class ManhattanSpace(Space):
    is_norm = True
    grid_class = packed_distances.PackedManhattan
    accumulator_class = accumulators.MedianAccumulator
    min_centroids_for_packing = 12

    @override
    def compute_distances(self, center: Point) -> Iterable[float]:
        differences = map(abs, map(sub, chain.from_iterable(self.points), cycle(center)))
        return map(math.fsum, batched(differences, len(center), strict=True))

    compute_costs = compute_distances

    @override
    def build_distance_sum(self) -> distance_sums.DistanceSum:
        return distance_sums.build_manhattan_sum(self.points)


class CorrelationSpace(Space):
    """Its vectors are the normalized rows, and its lengths the chords between them."""

    is_scale_invariant = True
    grid_class = packed_distances.PackedEuclidean
    cost_factor = 0.5
    accumulator_class = accumulators.NormalizedMeanAccumulator

    def __init__(self, points: Points, metric: Metric, columns: ColumnNames | None = None) -> None:
        super().__init__(points, metric, columns)
        self.vectors = tuple(correlation.normalize_rows(self.points))
        self.length_error = 4 * correlation.MIN_CHORD

    @override
    def embed_point(self, point: Point) -> Point:
        return correlation.normalize_centroid(point)

    @override
    def compute_lengths(self, center: Point) -> Iterable[float]:
        return correlation.compute_chords(self.vectors, self.embed_point(center))

    @override
    def compute_distances(self, center: Point) -> Iterable[float]:
        return [chord * chord / 2 for chord in self.compute_lengths(center)]

    compute_costs = compute_distances

    @override
    def compute_center(self) -> Point:
        return correlation.average_normalized_rows(self.vectors)

    @override
    def build_distance_sum(self) -> distance_sums.DistanceSum:
        return distance_sums.build_correlation_sum(self.vectors)


class HammingSpace(Space):
    grid_class = packed_distances.PackedHamming
    accumulator_class = accumulators.ModeAccumulator
    min_centroids_for_packing = 3

    @override
    def compute_distances(self, center: Point) -> Iterable[float]:
        mismatches = map(ne, chain.from_iterable(self.points), cycle(center))
        return map(sum, batched(mismatches, len(center), strict=True))

    compute_costs = compute_distances

    @override
    def build_distance_sum(self) -> distance_sums.DistanceSum:
        return distance_sums.build_hamming_sum(self.points)


SPACE_CLASSES = [
    (EUCLIDEAN, EuclideanSpace),
    (MANHATTAN, ManhattanSpace),
    (CORRELATION, CorrelationSpace),
    (HAMMING, HammingSpace),
]


def get_space_class(metric: Metric) -> type[Space]:
    """Return the class for `metric`, which depends on its functions and `categorical`.

    A renamed copy of a built-in metric keeps its optimizations; a modified copy does not.
    """
    get_definition = attrgetter("distance", "cost", "center", "categorical")
    for builtin, space_class in SPACE_CLASSES:
        if get_definition(metric) == get_definition(builtin):
            return space_class
    return Space


def build_space(points: Points, metric: Metric, columns: ColumnNames | None = None) -> Space:
    """Return the space of `points` under `metric`."""
    return get_space_class(metric)(points, metric, columns)


def select_items[T](items: Sequence[T], indices: Sequence[int]) -> tuple[T, ...]:
    """Return the elements of `items` at `indices`."""
    return itemgetter(*indices)(items) if len(indices) > 1 else tuple([items[i] for i in indices])
