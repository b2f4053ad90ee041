"""Find the points for which one of Hartigan's moves might reduce the WSS.

Moving a point from cluster a to cluster b pays if d(b)²·m(b)/(m(b) + 1) < d(a)²·m(a)/(m(a) − 1),
where m is a cluster's size. So each centroid's squared distance becomes an interval, and a point is
returned if two intervals start below the lowest end. That includes each point whose move pays:
its own centroid is the nearest, so that interval starts below every end; and the second is b's if
the lowest end is a's, or else the interval with the lowest end.
"""

import math

from kmeans_ref.fast.assignment import TileAssignment
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.spaces import select_items


def find_move_candidates(run: Run) -> list[int]:
    """Return the indices of points in `run`, by cluster, including each that should move."""
    sizes = [cluster.size for cluster in run.clusters]
    min_size = max(1, min(sizes))
    # A move can pay only if d(b) < max_ratio · d(a).
    max_ratio = math.sqrt((1 + 1 / min_size) * (1 + 1 / max(1, min_size - 1)))
    indices: list[int] = []
    for previous in run.assignments:
        tile = previous.tile
        assignment = TileAssignment(tile, run.centroid_space, set(), previous, max_ratio)
        if len(assignment.vectors) == 1:
            continue
        if assignment.packed is not tile.grid:
            indices += tile.indices
            continue
        lanes, lower_bounds, upper_bounds = assignment.packed.lanes, [], []
        for j, vector in assignment.vectors.items():
            # Each divisor is rounded down to a power of 2, which only widens the interval.
            size = sizes[j]
            lower_bounds.append(vector - lanes.shift_right(vector, compute_log2(size + 1)))
            upper_bounds.append(vector + lanes.shift_right(vector, compute_log2(max(1, size - 1))))
        limit = assignment.packed.add_error_bound(lanes.compute_minimum(*upper_bounds))
        indices += select_items(tile.indices, lanes.find_ties(lower_bounds, limit))
    return sorted(indices, key=lambda index: (run.labels[index], index))


def compute_log2(n: int) -> int:
    """Return the base-2 logarithm of `n`, rounded down."""
    return n.bit_length() - 1
