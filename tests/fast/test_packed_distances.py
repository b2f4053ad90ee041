from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kmeans_ref as km
from kmeans_ref.fast.packed_distances import PackedEuclidean, PackedFloats, PackedManhattan
from tests.strategies import SEEDS


@pytest.mark.parametrize(
    ("metric", "packed_class"), [(km.EUCLIDEAN, PackedEuclidean), (km.MANHATTAN, PackedManhattan)]
)
@given(SEEDS, st.sampled_from([1, 2, 30]), st.sampled_from([1, 1e-2, 1e-5]), st.booleans())
def test_error_bound_covers_every_nearer_centroid(
    metric, packed_class, seed, width, spread, is_wide
):
    """The centroids are so close together that rounding to the grid often reverses their order."""
    rng = Random(seed)
    points = [tuple(spread * rng.random() for _ in range(width)) for _ in range(50)]
    a = tuple(spread * rng.uniform(-1, 2) for _ in range(width))
    b = tuple(x + rng.gauss(0, 1e-6 * width) for x in a)
    packed = packed_class(points, 1, max_length=3 * width, small_length=0 if is_wide else width)
    limits = packed.lanes.unpack(packed.add_error_bound(packed.pack_with_label(a, 0)))
    for point, lane, limit in zip(
        points, packed.lanes.unpack(packed.pack_with_label(b, 255)), limits
    ):
        assert lane <= limit or metric.distance(point, b) > metric.distance(point, a)
    max_length = packed.bound_length(packed.pack_with_label(a, 0))
    assert all(metric.distance(point, a) <= max_length for point in points)


@pytest.mark.parametrize(
    ("metric", "packed_class"), [(km.EUCLIDEAN, PackedEuclidean), (km.MANHATTAN, PackedManhattan)]
)
@pytest.mark.parametrize("steps", [2**exponent for exponent in range(5, 15)])
def test_error_bound_covers_worst_case_rounding(metric, packed_class, steps):
    """In every column, rounding moves `a` almost a step nearer, and `b` almost a step farther."""
    point = (0.0,) * 100
    packed = packed_class([point], 1, max_length=1, small_length=1)
    a = tuple(x / packed.scale for x in [steps + 0.999] * 100)
    b = tuple(-x / packed.scale for x in [steps + 0.001] + [steps + 1.001] * 99)
    assert metric.distance(point, b) < metric.distance(point, a)
    assert packed.pack_with_label(b, 255) <= packed.add_error_bound(packed.pack_with_label(a, 0))


@pytest.mark.parametrize(
    ("metric", "packed_class"), [(km.EUCLIDEAN, PackedEuclidean), (km.MANHATTAN, PackedManhattan)]
)
def test_bound_length_covers_rounding_below_power_of_two(metric, packed_class):
    point = (0.0, 0.0)
    packed = packed_class([point], 1, max_length=1, small_length=1)
    centroid = (1023.99 / packed.scale, (44.99 if packed.power == 2 else 0.9) / packed.scale)
    assert metric.distance(point, centroid) <= packed.bound_length(
        packed.pack_with_label(centroid, 0)
    )


@given(st.lists(st.floats(min_value=0), min_size=1), st.sampled_from([1, 2, 4]))
def test_floats_bound_length_covers_bits_replaced_by_label(lengths, label_bytes):
    packed = PackedFloats(lambda _: lengths, len(lengths), label_bytes)
    assert packed.bound_length(packed.pack_with_label((), 7)) >= max(lengths)
