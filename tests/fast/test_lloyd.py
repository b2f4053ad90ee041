"""The optimized `lloyd` and `converge` equal the textbook's, bit for bit."""

import math
from dataclasses import replace
from itertools import islice
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kmeans_ref as km
from kmeans_ref.fast import seeding, tiles
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.textbook import distances
from kmeans_ref.textbook.lloyd import assign, lloyd
from kmeans_ref.textbook.plus_plus import plus_plus
from kmeans_ref.validation.spaces import validate_centroids, validate_space
from tests.strategies import METRICS, SEEDS, draw_points_and_centroids, generate_overlapping_points

SQUARED = replace(km.EUCLIDEAN, name="squared", distance=km.EUCLIDEAN.cost, triangle=False)
CUSTOM_METRICS = [
    SQUARED,
    replace(km.MANHATTAN, name="cityblock", distance=lambda p, q: km.MANHATTAN.distance(p, q)),
]
parametrize_all_metrics = pytest.mark.parametrize("metric", METRICS + CUSTOM_METRICS, ids=repr)


def assert_equal_iterations(points, centroids, metric):
    space = validate_space(points, metric)
    textbook_steps = lloyd(space.points, validate_centroids(centroids, space), metric)
    expected = [(tuple(centroids), tuple(labels)) for centroids, labels in textbook_steps]
    steps = list(km.lloyd(points, centroids, metric=metric))
    assert repr([(step.centroids, step.labels) for step in steps]) == repr(expected)
    assert km.converge(points, centroids, metric=metric) == steps[-1]


@parametrize_all_metrics
@given(st.data())
def test_lloyd_equals_textbook(metric, data):
    assert_equal_iterations(*data.draw(draw_points_and_centroids(metric)), metric)


@parametrize_all_metrics
@settings(max_examples=settings().max_examples // 3)
@given(SEEDS, st.sampled_from([1, 2, 3, 5, 12, 25]))
def test_lloyd_equals_textbook_on_long_run(metric, seed, k):
    points = generate_overlapping_points(metric, seed)
    assert_equal_iterations(points, points[:k], metric)


@pytest.mark.parametrize(("step", "offset"), [(1, 0), (0.1, 0), (0.1, 1.7e9)])
@pytest.mark.parametrize("k", [3, 24])
def test_lloyd_equals_textbook_on_large_grid(step, offset, k):
    points = [(offset + step * x, step * y) for x in range(37) for y in range(23)]
    assert_equal_iterations(points, Random(k).sample(points, k), km.EUCLIDEAN)


@parametrize_all_metrics
@settings(max_examples=settings().max_examples // 6)
@given(SEEDS)
def test_run_stays_exact_when_centroids_are_added_removed_or_moved(metric, seed):
    rng, space = Random(seed), validate_space(generate_overlapping_points(metric, seed), metric)
    points = space.points
    runs = [Run(tiles.TiledSpace(space, 50), points[: rng.choice([6, 30])]).converge()]
    for _ in range(8):
        run = rng.choice(runs)  # continuing from a run must not change it
        centroids = [c if rng.random() < 0.8 else rng.choice(points) for c in run.centroids]
        centroids = (centroids + rng.sample(points, 2))[
            : max(1, len(centroids) + rng.randint(-2, 2))
        ]
        inexact_run = run.assign(centroids, is_exact=False)
        assert sum(cluster.size for cluster in inexact_run.clusters) == len(points)
        *_, run = islice(inexact_run.iterate(), rng.randint(1, 4))
        runs.append(run)
        assert [cluster.center for cluster in run.clusters if cluster.size] == [
            metric.center(run.get_members(j)) for j, group in enumerate(run.groups) if group
        ]
        result = km.Clustering(points, runs[-1].centroids, tuple(runs[-1].labels), metric)
        assert list(result.labels) == assign(points, result.centroids, metric)
        assert runs[-1].cost == pytest.approx(result.cost, rel=1e-12, abs=0)


def generate_extreme_points(metric, rng):
    """Return up to 120 rows with ties, duplicates, far outliers or extreme magnitudes."""
    width = rng.choice([3, 3, 4, 12] if metric == km.CORRELATION else [1, 2, 2, 3, 12])
    unit = rng.choice([1, 1, 0.1, 1e-140, 1e130])
    offsets = rng.choice([[0], [0], [1e9], [0, 1e3], [0, 1e6, -1e12], [0] * 30 + [1e15]])
    draw_value = rng.choice(
        [rng.gauss, lambda: rng.randrange(4), lambda: 10 ** rng.uniform(-90, 2)]
    )
    rows = [
        tuple(unit * (offset + draw_value()) for _ in range(width))
        for offset in rng.choices(offsets, k=rng.randint(30, 120))
    ]
    rows += rng.choices(rows, k=10)
    return [row for row in rows if metric != km.CORRELATION or min(row) < max(row)]


@parametrize_all_metrics
@given(SEEDS, st.sampled_from([2, 3, 7, 20]), st.sampled_from([16, 4096]))
def test_lloyd_equals_textbook_on_extreme_input(metric, seed, k, max_tile_size):
    rng = Random(seed)
    points = generate_extreme_points(metric, rng)
    centroids = rng.choices(
        points, k=min(k, len(points))
    )  # a repeated centroid has an empty cluster
    if rng.random() < 0.3:
        centroids[0] = tuple(1000 * x for x in centroids[0])
    with patch.object(tiles, "MAX_TILE_SIZE", max_tile_size):
        assert_equal_iterations(points, centroids, metric)


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_lloyd_and_assign_equal_textbook_for_k_above_255(metric):
    rng = Random(0)
    points = [(rng.randrange(9), rng.randrange(9), 9 + rng.randrange(9)) for _ in range(330)]
    points = validate_space(points, metric).points
    first_step = next(km.lloyd(points, points[:300], metric=metric))
    assert max(first_step.labels) > 255
    assert list(first_step.labels) == assign(points, points[:300], metric)
    assert km.assign(points, points[:300], metric=metric) == first_step.labels
    if metric == km.EUCLIDEAN:
        assert_equal_iterations(points, points[:300], metric)


@pytest.mark.parametrize("k", [255, 256, 257, 2**15 + 30, 2**16 + 30])
def test_assign_equals_textbook_at_each_label_width(k):
    centroids = [(float(j),) for j in range(k)]
    points = [(j + 0.5,) for j in range(k - 60, k)]
    assert km.assign(points, centroids) == tuple(range(k - 60, k))


@pytest.mark.parametrize("metric", METRICS, ids=repr)
def test_lloyd_equals_textbook_on_wide_rows(metric):
    rng = Random(0)
    points = [tuple(rng.choices(range(3), k=1500)) for _ in range(8)]
    assert_equal_iterations(points, points[:3], metric)


def test_lloyd_equals_textbook_in_sign_of_zero_median():
    assert_equal_iterations([(0.0, 0.5), (1.0, -0.0), (0.0, 0.0)], [(0.0, 0.5)], km.MANHATTAN)


def test_lloyd_passes_point_then_centroid_to_asymmetric_distance():
    def compute_divergence(point, centroid):
        """Return the Kullback-Leibler divergence, which is undefined if `centroid` contains 0."""
        return math.fsum(p * math.log(p / q) for p, q in zip(point, centroid) if p)

    metric = km.Metric("divergence", compute_divergence, compute_divergence, km.EUCLIDEAN.center)
    points = [(0.0, 1.0), (0.2, 0.8), (0.7, 0.3), (0.9, 0.1)]
    assert_equal_iterations(points, [(0.4, 0.6), (0.5, 0.5)], metric)


@pytest.mark.parametrize("seed", range(5))
def test_lloyd_equals_textbook_when_custom_distance_underflows(seed):
    rng = Random(seed)
    points = [(1e-162 * rng.randrange(12),) for _ in range(100)] + [(1.0,)]
    assert_equal_iterations(points, points[:5], distances.EUCLIDEAN)


@pytest.mark.parametrize("metric", METRICS, ids=repr)
@given(SEEDS, st.sampled_from([16, 4096]))
def test_plus_plus_equals_textbook_on_extreme_input(metric, seed, max_tile_size):
    space = validate_space(generate_extreme_points(metric, Random(seed)), metric)
    with (
        patch.object(tiles, "MAX_TILE_SIZE", max_tile_size),
        patch.object(type(space), "min_centroids_for_packing", 0),
    ):
        actual = seeding.plus_plus(space, 6, Random(seed))
    assert list(actual) == plus_plus(space.points, 6, Random(seed), metric)


@parametrize_all_metrics
@given(SEEDS, st.sampled_from([2, 7, 20]), st.sampled_from([16, 4096]))
def test_estimated_cost_approximates_cost_on_extreme_input(metric, seed, k, max_tile_size):
    rng = Random(seed)
    space = validate_space(generate_extreme_points(metric, rng), metric)
    with patch.object(tiles, "MAX_TILE_SIZE", max_tile_size):
        run = seeding.greedy_plus_plus(tiles.TiledSpace(space, k), k, rng)
    assert run.estimated_cost == pytest.approx(run.assign(run.centroids).cost, rel=0.1, abs=1e-300)


@pytest.mark.parametrize("offset", [-1.0, -0.0, math.inf])
def test_lloyd_equals_textbook_when_custom_distance_is_negative_or_infinite(offset):
    def compute_distance(p, q):
        return offset if p[0] == q[0] else abs(p[1] - q[1]) - 0.5

    metric = replace(km.MANHATTAN, distance=compute_distance, triangle=False)
    rng = Random(0)
    points = [(rng.randrange(4), rng.random()) for _ in range(60)]
    assert_equal_iterations(points, points[:4], metric)


def test_converge_skips_most_distances_under_custom_metric():
    calls = []
    counting_metric = replace(
        km.EUCLIDEAN, distance=lambda p, q: calls.append(1) or km.EUCLIDEAN.distance(p, q)
    )
    rng = Random(0)
    points = [(rng.random(), rng.random()) for _ in range(1000)]
    iteration_count = len(list(lloyd(points, points[:15], km.EUCLIDEAN)))
    km.converge(points, points[:15], metric=counting_metric)
    assert len(calls) < iteration_count * 1000 * 15 / 4
