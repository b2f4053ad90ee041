"""Update a cluster's center in time proportional to the number of points that enter and leave it.

An accumulator maintains an immutable *summary* of each cluster, such as its exact sum, from which
it computes the same center as the metric does.
"""

import math
import struct
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import batched, chain, repeat
from operator import add, itemgetter, mul
from statistics import median, mode
from typing import Any, override

from kmeans_ref.fast.correlation import is_zero_vector
from kmeans_ref.fast.lanes import Lanes
from kmeans_ref.textbook.distances import Metric, Point, Points

type MemberGetter = Callable[[], Points]  # returns a cluster's points, in O(n) time


class CenterAccumulator:
    """The accumulator for any `metric`. It stores nothing, and computes a center from scratch."""

    def __init__(self, points: Points, metric: Metric) -> None:
        self.points, self.metric = points, metric
        self.empty_summary: Any = 0

    def update_summary(self, summary: Any, added: Sequence[int], removed: Sequence[int]) -> Any:
        """Return `summary` with the points at the indices `added`, and without those `removed`."""
        return summary

    def compute_center(self, summary: Any, size: int, get_members: MemberGetter) -> Point:
        """Return the center of the cluster of `size` points that `summary` describes."""
        return tuple(self.metric.center(get_members()))


class SumAccumulator(CenterAccumulator):
    """Encodes each point as one integer, so that a summary is a sum of integers."""

    codes: list[int]

    @override
    def update_summary(self, summary: int, added: Sequence[int], removed: Sequence[int]) -> int:
        get_code = self.codes.__getitem__
        return sum(map(get_code, added), summary) - sum(map(get_code, removed))


class MeanAccumulator(SumAccumulator):
    """Encodes each coordinate exactly, in a fixed-point field. Division rounds the mean once."""

    MAX_FIELD_BITS = 400  # beyond this, the magnitudes differ too much for the encoding to be fast
    BATCH_SIZE = 256  # rows encoded at once, which limits the temporary memory

    def __init__(self, points: Points, metric: Metric) -> None:
        super().__init__(points, metric)
        min_magnitude = min(filter(None, map(abs, chain.from_iterable(points))), default=1.0)
        max_magnitude = max(map(abs, chain.from_iterable(points)))
        self.fraction_bits = max(0, 53 - math.frexp(min_magnitude)[1])
        value_bits = self.fraction_bits + max(0, math.frexp(max_magnitude)[1])
        self.offset = 1 << value_bits  # makes every field positive
        self.field_bytes = (value_bits + 1 + len(points).bit_length()) // 8 + 1
        self.row_bytes = self.field_bytes * len(points[0])
        self.is_encoded = 8 * self.field_bytes <= self.MAX_FIELD_BITS
        self.codes = [0] * len(points)
        if self.is_encoded:
            batches = batched(points, self.BATCH_SIZE, strict=False)
            self.codes = [*self.encode_rows(rows) for rows in batches]

    def encode_rows(self, rows: Points) -> list[int]:
        """Return the code of each of `rows`."""
        scaled_values = map(mul, chain.from_iterable(rows), repeat(2.0**self.fraction_bits))
        fields = map(add, map(math.trunc, scaled_values), repeat(self.offset))
        data = b"".join(map(int.to_bytes, fields, repeat(self.field_bytes)))
        return split_integers(data, self.row_bytes)

    @override
    def compute_center(self, summary: int, size: int, get_members: MemberGetter) -> Point:
        if not self.is_encoded:
            return super().compute_center(summary, size, get_members)
        fields = split_integers(summary.to_bytes(self.row_bytes), self.field_bytes)
        offset, divisor = size * self.offset, size << self.fraction_bits
        return tuple([(field - offset) / divisor for field in fields])


def split_integers(data: bytes, width: int) -> list[int]:
    """Return each `width` bytes of `data` as an integer."""
    return list(map(int.from_bytes, struct.unpack(f"{width}s" * (len(data) // width), data)))


class NormalizedMeanAccumulator(MeanAccumulator):
    """The mean of normalized rows, unless they cancel."""

    @override
    def compute_center(self, summary: int, size: int, get_members: MemberGetter) -> Point:
        center = super().compute_center(summary, size, get_members)
        return self.metric.center(get_members()) if is_zero_vector(center) else center


class MedianAccumulator(CenterAccumulator):
    """Keeps each column of a cluster sorted."""

    def __init__(self, points: Points, metric: Metric) -> None:
        super().__init__(points, metric)
        self.empty_summary = [[]] * len(points[0])

    @override
    def update_summary(
        self, summary: list[list[float]], added: Sequence[int], removed: Sequence[int]
    ) -> list[list[float]]:
        sorted_columns = list(map(list.copy, summary))
        for index in removed:  # a deque of length 0 consumes an iterator in C
            positions = map(bisect_left, sorted_columns, self.points[index])
            deque(map(list.pop, sorted_columns, positions), maxlen=0)
        if 8 * len(added) > len(sorted_columns[0]):  # one sort is faster than many insertions
            added_columns = zip(*map(self.points.__getitem__, added))
            for column, values in zip(sorted_columns, added_columns):
                column.extend(values)
                column.sort()
        else:
            for index in added:
                deque(map(insort, sorted_columns, self.points[index]), maxlen=0)
        return sorted_columns

    @override
    def compute_center(
        self, summary: list[list[float]], size: int, get_members: MemberGetter
    ) -> Point:
        middle = slice((size - 1) // 2, size // 2 + 1)
        center = tuple([median(column[middle]) for column in summary])
        if 0 in center and self.has_negative_zero:  # the order of the rows decides the sign
            return super().compute_center(summary, size, get_members)
        return center

    @cached_property
    def has_negative_zero(self) -> bool:
        return any(math.copysign(1, x) < 0 for point in self.points for x in point if not x)


class ModeAccumulator(SumAccumulator):
    """Encodes each point as one-hot lanes, so that a summary counts each category."""

    MAX_CATEGORIES = 64  # a column with more is not encoded, and its mode is computed from scratch

    def __init__(self, points: Points, metric: Metric) -> None:
        super().__init__(points, metric)
        width = len(points).bit_length() // 8 + 1
        self.categories: list[list[Any]] = []
        encoded_columns = []
        for column in zip(*points):
            categories = list(dict.fromkeys(column))
            if len(categories) > self.MAX_CATEGORIES:
                categories = []
            self.categories.append(categories)
            codes = {
                category: (1 << 8 * width * index).to_bytes(width * len(categories), "little")
                for index, category in enumerate(categories)
            }
            encoded_columns.append(map(codes.get, column, repeat(b"")))
        self.codes = [int.from_bytes(b"".join(row), "little") for row in zip(*encoded_columns)]
        self.lanes = Lanes(sum(map(len, self.categories)), width)

    @override
    def compute_center(self, summary: int, size: int, get_members: MemberGetter) -> Point:
        all_counts, start, center = self.lanes.unpack(summary), 0, []
        members: Points = ()
        for column_index, categories in enumerate(self.categories):
            counts = all_counts[start : start + len(categories)]
            start += len(categories)
            if counts and counts.count(max(counts)) == 1:
                center.append(categories[counts.index(max(counts))])
            else:  # the textbook's rule breaks a tie
                members = members or get_members()
                center.append(mode(map(itemgetter(column_index), members)))
        return tuple(center)
