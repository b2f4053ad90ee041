"""Partition a space into *tiles*: compact groups of points, each with its own packed columns.

Let a tile have radius r, and let each of its points be within a length m of some centroid. By the
triangle inequality, a centroid farther than m + r from the tile's center, its *reach*, is nearest
to none of them. In few dimensions, that excludes most centroids. Without the triangle inequality,
the radius is infinite and nothing is excluded.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import batched, repeat
from statistics import median_low

from kmeans_ref.fast.accumulators import CenterAccumulator
from kmeans_ref.fast.packed_distances import GridClass, PackedDistances, PackedFloats
from kmeans_ref.fast.spaces import Space, select_items
from kmeans_ref.textbook.distances import Points

RELATIVE_ERROR = 1e-9  # a generous bound on the relative rounding error of a distance
# Pruning is weaker in more dimensions, so the limits of a tile are per column.
TILE_SIZE_PER_COLUMN = 256
CENTROIDS_PER_COLUMN = 64
MAX_TILE_SIZE = 4096  # the packed integers of a larger tile would not stay in the CPU cache
MIN_TILE_SIZE = 40  # the size under a custom metric, where pruning is the only optimization
MAX_DYNAMIC_RANGE = 256  # the ratio of the largest distance to a small one, on a single grid


class Tile:
    """The points of `space` at `indices`, whose labels each fit in `label_bytes`."""

    grid: PackedDistances | None = None
    cost_unit = 1.0  # the cost that a lane of 1 represents on the grid

    def __init__(self, space: Space, indices: Sequence[int], label_bytes: int) -> None:
        self.indices, self.space = indices, space.select_rows(indices)
        self.label_bytes = label_bytes
        self.center, self.radius = self.space.points[0], math.inf
        if can_prune(space):
            self.center = space.select_rows(indices[:: len(indices) // 32 + 1]).compute_center()
            self.radius = max(self.space.compute_lengths(self.center))

    @cached_property
    def packed_floats(self) -> PackedFloats:
        """The packed distances for the lengths that are not on the `grid`."""
        return PackedFloats(self.space.compute_lengths, len(self.indices), self.label_bytes)

    def is_on_grid(self, centroid_length: float, max_length: float = math.inf) -> bool:
        """Return whether the grid resolves `max_length`, and extends to a centroid that is at
        `centroid_length` from the center.
        """
        if not self.grid or max_length < self.grid.min_length:
            return False
        return centroid_length + self.radius <= self.grid.max_length

    def compute_lengths(self, centroids: Space) -> list[float]:
        """Return the length from the center to each of `centroids`, or 0 if there is no radius."""
        if self.radius == math.inf:  # a custom distance may be undefined from centroid to point
            return [0.0] * len(centroids)
        return list(centroids.compute_lengths(self.center))

    def compute_reach(self, max_length: float) -> float:
        """Return the reach, if each point is within `max_length` of a centroid."""
        return (max_length + self.radius) * (1 + RELATIVE_ERROR) + 4 * self.space.length_error


class TiledSpace:
    """`space`, prepared for clusterings with at most `max_k` clusters, and one more in a swap.

    Each assignment step calls `on_assignment` with its centroid count, to report progress.
    """

    def __init__(
        self, space: Space, max_k: int, on_assignment: Callable[[int], None] = lambda k: None
    ) -> None:
        self.space, self.on_assignment = space, on_assignment
        self.tiles: list[Tile] = []
        label_bytes = next(size for size in (1, 2, 4) if max_k < 256**size)
        rows_per_column = min(TILE_SIZE_PER_COLUMN, CENTROIDS_PER_COLUMN * len(space) // max_k)
        max_size = min(MAX_TILE_SIZE, max(MIN_TILE_SIZE, rows_per_column * len(space.points[0])))
        max_size = max_size if space.grid_class else MIN_TILE_SIZE
        for group, small_length in split_by_scale(space):
            tiles = [
                Tile(space, rows, label_bytes) for rows in split_by_position(space, group, max_size)
            ]
            if space.grid_class:
                build_grids(tiles, space.grid_class, small_length)
            self.tiles += tiles
        self.centers = space.replace_points([tile.center for tile in self.tiles])

    @cached_property
    def positions(self) -> list[int]:
        """Each point's position in the concatenation of the tiles."""
        indices = [*tile.indices for tile in self.tiles]
        return sorted(range(len(indices)), key=indices.__getitem__)

    @cached_property
    def accumulator(self) -> CenterAccumulator:
        """The accumulator of the concatenated tiles, whose order makes memory accesses local."""
        vectors = [*tile.space.vectors for tile in self.tiles]
        return self.space.accumulator_class(vectors, self.space.metric)


def build_grids(tiles: list[Tile], grid_class: GridClass, small_length: float) -> None:
    """Pack the columns of `tiles`, on grids whose range is twice their combined diameter."""
    centers = tiles[0].space.replace_points([tile.center for tile in tiles])
    lengths = centers.compute_lengths(centers.compute_center())
    radius = max(length + tile.radius for length, tile in zip(lengths, tiles))
    # A Euclidean grid step must exceed the absolute error of a length.
    max_length = max(4 * radius, 2**24 * centers.length_error)
    for tile in tiles:
        grid = grid_class(tile.space.vectors, tile.label_bytes, max_length, small_length)
        tile.grid, tile.cost_unit = grid, centers.cost_factor * grid.scale**-grid.power


def can_prune(space: Space) -> bool:
    """Return whether `space` is numeric and satisfies the triangle inequality."""
    return space.length_error < math.inf and not space.metric.categorical


def split_by_scale(space: Space) -> Iterator[tuple[list[int], float]]:
    """Yield the indices of `space` in groups that each fit one grid, with a small distance in each.

    A far outlier would otherwise make the grid too coarse for the other points.
    """
    indices = list(range(len(space)))
    if not (space.grid_class and can_prune(space)):
        yield indices, 0
        return
    while indices:
        vectors = select_items(space.vectors, indices)
        sample = vectors[:: len(vectors) // 32 + 1]
        median = tuple(map(median_low, zip(*sample)))
        center = min(sample, key=partial(math.dist, median))
        distances = list(map(math.dist, vectors, repeat(center)))
        nonzero_distances = sorted(filter(None, distances)) or [0.0]
        small_length = nonzero_distances[len(nonzero_distances) // 16]
        limit = MAX_DYNAMIC_RANGE * small_length
        yield [i for i, distance in zip(indices, distances) if distance <= limit], small_length
        indices = [i for i, distance in zip(indices, distances) if distance > limit]


def split_by_position(
    space: Space, indices: Sequence[int], max_size: int
) -> Iterator[Sequence[int]]:
    """Yield `indices` in tiles of up to `max_size`, by recursively halving their widest column."""
    if not can_prune(space):
        yield from batched(indices, MAX_TILE_SIZE, strict=False)
    elif len(indices) <= max_size:
        yield indices
    else:
        column = find_widest_column(select_items(space.vectors, indices[:: len(indices) // 16]))
        keys = [space.vectors[index][column] for index in indices]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        for half in order[: len(keys) // 2], order[len(keys) // 2 :]:
            yield from split_by_position(space, select_items(indices, sorted(half)), max_size)


def find_widest_column(points: Points) -> int:
    """Return the index of the column of `points` that has the largest range."""
    ranges = [max(column) - min(column) for column in zip(*points)]
    return ranges.index(max(ranges))
