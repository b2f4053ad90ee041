"""Silhouette coefficients, without computing the distance between every pair of points.

Under a norm, the mean distance to a cluster is at least the Euclidean distance to its mean. So the
search for the nearest other cluster tries the nearest means first, and skips most clusters.
"""

import math
import struct
import sys
from array import array
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat
from operator import add, truediv

from kmeans_ref.fast.means import compute_column_means
from kmeans_ref.fast.spaces import Space
from kmeans_ref.textbook.distances import Point, Points
from kmeans_ref.textbook.silhouette import compute_silhouette_coefficient

CACHED_POINT_COUNTS = range(40, 2**12)  # enough to be faster, and few enough for 64-bit sums


def silhouettes(space: Space, clusters: Sequence[Sequence[int]]) -> list[float]:
    """Return each point's silhouette, given the indices of two or more non-empty `clusters`."""
    subsets = list(map(space.select_rows, clusters))
    distance_sums = [subset.build_distance_sum() for subset in subsets]
    means = [compute_column_means(subset.points) for subset in subsets] if space.is_norm else []
    mean_error = max((math.ulp(math.hypot(*mean)) for mean in means), default=0.0)

    def compute_inter_distance(point: Point, label: int) -> float:
        lower_bounds = map(math.dist, means, repeat(point)) if means else repeat(0.0)
        minimum = math.inf
        for lower_bound, j in sorted(zip(lower_bounds, range(len(clusters)))):
            if lower_bound > minimum * (1 + 1e-12) + mean_error:
                break
            if j != label:
                minimum = min(minimum, distance_sums[j](point) / len(clusters[j]))
        return minimum

    scores = [0.0] * len(space)
    for j, indices in enumerate(clusters):
        if len(indices) > 1:
            for index, point in zip(indices, subsets[j].points):
                a = distance_sums[j](point) / (len(indices) - 1)
                scores[index] = compute_silhouette_coefficient(a, compute_inter_distance(point, j))
    return scores


class SilhouetteCache:
    """The silhouettes of the points at `indices`, under many clusterings of `space`.

    Each pair's distance is computed once. A point's distances are stored in fixed point, in the
    64-bit lanes of one integer, so a single addition adds them all to its cluster's sums.
    """

    def __init__(self, space: Space, indices: list[int]) -> None:
        self.space, self.indices, self.points = space, indices, space.select_rows(indices).points

    def compute_silhouettes(self, clusters: Sequence[Sequence[int]]) -> list[float]:
        """Return the silhouette at each of `indices`, all of which `clusters` must contain."""
        all_indices = [*cluster for cluster in clusters]
        if len(all_indices) not in CACHED_POINT_COUNTS or not self.can_pack:
            positions = {index: position for position, index in enumerate(all_indices)}
            groups = [[positions[index] for index in cluster] for cluster in clusters]
            scores = silhouettes(self.space.select_rows(all_indices), groups)
            return [scores[positions[index]] for index in self.indices]
        labels = {index: j for j, cluster in enumerate(clusters) for index in cluster}
        means, intra_distances = list(map(self.compute_mean_distances, clusters)), []
        for position, index in enumerate(self.indices):
            size, own_means = len(clusters[labels[index]]), means[labels[index]]
            intra_distances.append(own_means[position] * size / (size - 1) if size > 1 else None)
            own_means[position] = math.inf
        pairs = zip(intra_distances, map(min, *means))
        return [0.0 if a is None else compute_silhouette_coefficient(a, b) for a, b in pairs]

    def compute_mean_distances(self, cluster: Sequence[int]) -> list[float]:
        """Return the mean distance from each point at `indices` to `cluster`, in fixed point."""
        for index in set(cluster).difference(self.packed_rows):
            distances = self.compute_distances(index, self.points)
            self.packed_rows[index] = int.from_bytes(distances, sys.byteorder)
        total = sum(map(self.packed_rows.__getitem__, cluster)) - len(cluster) * self.packed_offsets
        sums = array("Q", total.to_bytes(8 * len(self.indices), sys.byteorder))
        return list(map(truediv, sums, repeat(float(len(cluster)))))

    @cached_property
    def packed_rows(self) -> dict[int, int]:
        """Each point's packed distances, from a matrix that is filled symmetrically."""
        n = len(self.indices)
        matrix = array("d", [self.offset]) * (n * n)
        for i, index in enumerate(self.indices):
            distances = self.compute_distances(index, self.points[:i])
            matrix[i * n : i * n + i] = matrix[i : i * n : n] = distances
        rows = (matrix[i * n : (i + 1) * n] for i in range(n))
        return dict(zip(self.indices, map(int.from_bytes, rows, repeat(sys.byteorder))))

    def compute_distances(self, index: int, others: Points) -> array[float]:
        """Return `offset` plus the distance from the point at `index` to each of `others`."""
        distances = map(math.dist, others, repeat(self.space.points[index]))
        return array("d", struct.pack(f"{len(others)}d", *map(add, distances, repeat(self.offset))))

    @cached_property
    def offset(self) -> float:
        """A power of 2 that exceeds every distance. Adding it converts one to fixed point."""
        radius = max(*self.space.compute_distances(self.space.points[0]), 1e-290)
        return math.ldexp(4, math.frexp(radius)[1])

    @cached_property
    def packed_offsets(self) -> int:
        """The bits of `offset` in each lane. Subtracting them from a row leaves its mantissas."""
        return int.from_bytes(array("d", [self.offset]) * len(self.indices), sys.byteorder)

    @cached_property
    def can_pack(self) -> bool:
        """Whether distances are Euclidean, and fixed point keeps 24 bits of the typical ones."""
        if not self.space.is_squared_euclidean:
            return False
        distances = filter(None, map(math.dist, self.points, self.points[1:]))
        return min(distances, default=math.inf) > self.offset / 2**28
