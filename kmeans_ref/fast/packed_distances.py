"""The distances from a centroid to many points, as the lanes of one integer.

The lowest bytes of each lane are overwritten with the centroid's label, so the lane-wise minimum
over the centroids contains each point's label. The lanes are approximate, and `add_error_bound`
gives the guarantee: if centroid b is truly at least as near as centroid a, then
lane(b) ≤ add_error_bound(lane(a)).

Most classes round the coordinates down to a uniform *grid*, so that the lane arithmetic is exact.
Measured in grid steps, each coordinate of (point − centroid) is then wrong by less than 1.
"""

import math
import struct
from collections.abc import Callable, Iterable
from functools import cache
from itertools import count
from typing import override

from kmeans_ref.fast.lanes import Lanes
from kmeans_ref.textbook.distances import Point, Points

MIN_PRECISION_BITS = 10  # the largest lane of an assignment should have this many above the label


class PackedDistances:
    """Distances to `point_count` points, in lanes of `width` bytes that include `label_bytes`."""

    min_length, max_length = 0.0, math.inf  # the lengths that the lanes can resolve, and contain
    scale = 1.0  # grid steps per unit of length
    power = 1  # a lane is a length in grid steps, raised to this power
    step_error = 0.0  # the maximum error of that length
    is_exact = False

    def __init__(self, point_count: int, width: int, label_bytes: int) -> None:
        self.lanes = lanes = Lanes(point_count, width)
        self.label_limit = 1 << 8 * label_bytes
        self.distance_mask = lanes.guards - lanes.ones * self.label_limit
        # A label changes lane(a) and lane(b) by less than `label_limit`, and lane(a) is then
        # multiplied by less than 3.
        self.absolute_error = lanes.ones * 4 * self.label_limit

    def pack_distances(self, centroid: Point) -> int:
        """Return a lane for each point, which increases with its distance to `centroid`."""
        raise NotImplementedError

    def pack_with_label(self, centroid: Point, label: int) -> int:
        """Return the distances to `centroid`, with `label` in the lowest bytes of each lane."""
        return self.pack_distances(centroid) & self.distance_mask | self.lanes.ones * label

    def add_error_bound(self, packed: int) -> int:
        """Return the largest lane that a distance no greater than that of `packed` can have."""
        return packed + self.absolute_error

    def bound_length(self, packed: int) -> float:
        """Return a length that no lane of `packed` exceeds."""
        lane_limit = max(1 << self.lanes.compute_bit_length(packed), self.label_limit)
        return (math.pow(lane_limit, 1 / self.power) + self.step_error) / self.scale


class PackedFloats(PackedDistances):
    """Lanes of the bit patterns of `compute_lengths`, for any metric and any range of lengths.

    Non-negative floats have the same order as their bit patterns, and the guard bit is the sign.
    """

    def __init__(
        self, compute_lengths: Callable[[Point], Iterable[float]], count: int, label_bytes: int
    ) -> None:
        super().__init__(count, 8, label_bytes)
        self.compute_lengths, self.format = compute_lengths, struct.Struct(f"<{count}d")

    @override
    def pack_distances(self, centroid: Point) -> int:
        packed = int.from_bytes(self.format.pack(*self.compute_lengths(centroid)), "little")
        return packed & ~self.lanes.build_mask(packed & self.lanes.guards)  # a negative becomes 0

    @override
    def bound_length(self, packed: int) -> float:
        length = max(self.unpack_lengths(packed))
        return length + self.label_limit * math.ulp(length)

    def unpack_lengths(self, packed: int) -> tuple[float, ...]:
        return self.format.unpack(
            (packed & self.distance_mask).to_bytes(self.format.size, "little")
        )


class PackedGrid(PackedDistances):
    """Distances to `points` on a grid that is as fine as lengths up to `max_length` allow."""

    def __init__(self, points: Points, width: int, label_bytes: int, max_length: float) -> None:
        super().__init__(len(points), width, label_bytes)
        # Two bits of a lane are reserved for the error bound and Hartigan's weights.
        self.scale = 2 ** ((self.lanes.value_bits - 2) / self.power) / max_length
        self.min_length = (self.label_limit << MIN_PRECISION_BITS) ** (1 / self.power) / self.scale
        self.max_length = max_length
        self.origin = list(map(min, zip(*points)))

    def quantize_columns(self, points: Points) -> list[list[int]]:
        """Return the columns of `points` in grid steps from the `origin`."""
        scale, floor = self.scale, math.floor
        return [[floor((x - x0) * scale) for x in xs] for xs, x0 in zip(zip(*points), self.origin)]

    def quantize(self, point: Point) -> list[int]:
        """Return `point` in grid steps from the `origin`."""
        scale, floor = self.scale, math.floor
        return [floor((x - x0) * scale) for x, x0 in zip(point, self.origin)]


class PackedEuclidean(PackedGrid):
    """Lanes of squared distance: ‖x − c‖² = ‖x‖² + ‖c‖² − 2 x·c, in d scalar multiplications.

    Proof of the error bound. A lane S is the squared length of a vector that is within √d of the
    true one, so √S is within ε = 1.25√d + 2 of the true distance, with room for the floating-point
    error of both. If b is no farther than a, √S(b) ≤ √S(a) + 2ε. So S(b) ≤ S(a) + 4ε√S(a) + 4ε²,
    and for any t > 0, 4ε√S ≤ S/t + 4ε²t, because (√S − 2εt)² ≥ 0. The bound also covers Hartigan's
    weights, which multiply S(a) by at most 2 and S(b) by at most 1: (√2 + 1)√d < 2ε.
    """

    power = 2

    def __init__(self, points: Points, label_bytes: int, max_length: float, small_length: float):
        # A wider lane is slower, but resolves a `small_length` that is relatively smaller.
        width = 5 if max_length < 100 * small_length and label_bytes <= 1 else 6
        super().__init__(points, width, label_bytes, max_length)
        lanes, grid_columns = self.lanes, self.quantize_columns(points)
        self.doubled_columns = [2 * lanes.pack(column) for column in grid_columns]
        self.norms = lanes.pack([int(math.sumprod(row, row)) for row in zip(*grid_columns)])
        self.log_t = 2 * width  # balances the relative and the absolute term of the bound
        self.step_error = epsilon = 1.25 * math.sqrt(len(grid_columns)) + 2
        self.absolute_error += lanes.ones * math.ceil(4 * epsilon**2 * (2**self.log_t + 1) + 1)

    @override
    def pack_distances(self, centroid: Point) -> int:
        c, sumprod = self.quantize(centroid), math.sumprod
        norm_sums = self.norms + self.lanes.ones * int(sumprod(c, c))
        return norm_sums - int(sumprod(self.doubled_columns, c))

    @override
    def add_error_bound(self, packed: int) -> int:
        return packed + self.lanes.shift_right(packed, self.log_t) + self.absolute_error


class PackedManhattan(PackedGrid):
    """Lanes of Σ|x − c| = 2 Σ max(x − c, 0) − Σx + Σc.

    Each of the d terms is wrong by less than 1, and floating-point error adds less than 1 to their
    sum. So a lane is within d + 1 of the true distance, and a comparison within 2(d + 1).
    """

    def __init__(self, points: Points, label_bytes: int, max_length: float, small_length: float):
        super().__init__(points, 3 + label_bytes, label_bytes, max_length)
        columns = list(map(self.lanes.pack, self.quantize_columns(points)))
        self.guarded_columns = [column | self.lanes.guards for column in columns]
        self.row_sums = sum(columns)
        self.step_error = len(columns) + 1
        self.absolute_error += self.lanes.ones * 2 * (len(columns) + 1)

    @override
    def pack_distances(self, centroid: Point) -> int:
        c = self.quantize(centroid)
        ones, guards, build_mask = self.lanes.ones, self.lanes.guards, self.lanes.build_mask
        positive_parts = 0
        for column, coordinate in zip(self.guarded_columns, c):
            difference = column - ones * coordinate
            positive_parts += difference & build_mask(difference & guards)
        return 2 * positive_parts + ones * sum(c) - self.row_sums


class PackedHamming(PackedDistances):
    """Lanes of the exact mismatch count: a sum of one indicator vector for each column."""

    is_exact = True

    def __init__(self, points: Points, label_bytes: int, max_length: float, small_length: float):
        width = label_bytes + len(points[0]).bit_length() // 8 + 1
        super().__init__(len(points), width, label_bytes)
        self.scale, lanes, columns = self.label_limit, self.lanes, list(zip(*points))
        codes = [dict(zip(dict.fromkeys(column), count(1))) for column in columns]
        packed_columns = [lanes.pack(map(code.__getitem__, xs)) for code, xs in zip(codes, columns)]

        @cache
        def pack_mismatches(column_index: int, category: object) -> int:
            packed_code = lanes.ones * codes[column_index].get(category, 0)
            flags = lanes.compare(packed_columns[column_index] ^ packed_code, lanes.ones)
            return flags >> lanes.value_bits - 8 * label_bytes

        self.pack_mismatches = pack_mismatches

    @override
    def pack_distances(self, centroid: Point) -> int:
        return sum(map(self.pack_mismatches, range(len(centroid)), centroid))


type GridClass = type[PackedEuclidean | PackedManhattan | PackedHamming]
