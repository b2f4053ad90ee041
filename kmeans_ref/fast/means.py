"""The correctly rounded mean: the result of `statistics.mean`, without its use of fractions."""

import math
from collections.abc import Sequence

from kmeans_ref.textbook.distances import Point, Points

FLOAT_FRACTION_BITS = 1074  # every float is an integer multiple of 2 ** -1074


def compute_mean(values: Sequence[float]) -> float:
    """Return the float nearest to the exact mean of `values`.

    `fsum` rounds the exact sum once. Subtracting that and summing again gives the remainder, which
    corrects the quotient. Only a near tie between two floats requires all the remainders.

    >>> compute_mean([0.1, 0.1, 0.1]), math.fsum([0.1, 0.1, 0.1]) / 3
    (0.1, 0.10000000000000002)
    """
    total, n = math.fsum(values), len(values)
    quotient = total / n
    correction = (math.fma(-quotient, n, total) + math.fsum([*values, -total])) / n
    mean = quotient + correction * (1 - 1e-9)
    if mean == quotient + correction * (1 + 1e-9) and abs(mean) > 1e-290:  # nothing underflowed
        return mean
    terms, scaled_sum = list(values), 0
    while partial_sum := math.fsum(terms):
        terms.append(-partial_sum)
        numerator, denominator = partial_sum.as_integer_ratio()
        scaled_sum += numerator << (FLOAT_FRACTION_BITS + 1 - denominator.bit_length())
    return scaled_sum / (n << FLOAT_FRACTION_BITS)


def compute_column_means(points: Points) -> Point:
    """Return the mean of each column of `points`."""
    return tuple(map(compute_mean, zip(*points)))
