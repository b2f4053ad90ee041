"""Optimized equivalents of the textbook's functions. tests/fast asserts that they are equal.

The main technique is to pack one number for each point into a single Python integer, so that one
arithmetic operation processes every point in C. The packed distances are approximate, with a proven
error bound. They are only a filter: a point that they cannot decide is assigned by the textbook's
rule, from its exact distances. A search can skip that step, and use *estimated* labels and costs.
Arguments are not validated here.

Lloyd's algorithm, in reading order. Each module's docstring defines the terms listed beside it.

    spaces             exact distances in batches                 space, length
    lanes              an integer as a vector                     lane, guard bit, flags
    packed_distances   approximate distances, and their error     grid, floats
    tiles              skipping distant centroids                 tile, reach
    assignment         the assignment step                        candidate, near tie
    accumulators       the update step                            summary
    lloyd              the iteration, which repeats only what changed

`seeding` (k-means++) and `move_candidates` (Hartigan's moves) build on those. The rest can be read
separately: `metrics` with `means` and `correlation`; `silhouettes` with `distance_sums`; and
`neighbors`, for the Hopkins statistic.
"""
