from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kmeans_ref as km
from tests.strategies import (
    SEEDS,
    draw_points_and_k,
    generate_overlapping_points,
    parametrize_metrics,
)


@parametrize_metrics
@given(st.data(), SEEDS)
def test_refinement_never_increases_cost(metric, data, seed):
    points, k = data.draw(draw_points_and_k(metric))
    unrefined = km.kmeans(points, k, metric=metric, starts=1, refine=False, seed=seed)
    refined = km.kmeans(points, k, metric=metric, starts=1, seed=seed)
    assert refined.cost <= unrefined.cost * (1 + 1e-12) + 1e-26


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("seed", range(3))
def test_swaps_recover_all_clusters_when_initialized_in_one(metric, seed):
    rng = Random(seed)
    centers = [(20 * x, 20 * y) for x in range(4) for y in range(3)]
    points = [[rng.gauss(x, 1) for x in center] for center in centers for _ in range(20)]
    options = {"metric": metric, "seeding": lambda points, k, **_: points[:k], "starts": 1}
    assert set(km.kmeans(points, 12, refine=False, **options).sizes) != {20}
    assert set(km.kmeans(points, 12, seed=seed, **options).sizes) == {20}


@settings(max_examples=settings().max_examples // 2)
@given(SEEDS, st.integers(2, 20))
def test_refinement_leaves_no_improving_single_point_move(seed, k):
    points = generate_overlapping_points(km.EUCLIDEAN, seed)
    result = km.kmeans(points, k, starts=1, seed=seed)
    for point, label in zip(points, result.labels):
        squared_distances = [km.EUCLIDEAN.cost(point, centroid) for centroid in result.centroids]
        source_size = result.sizes[label]
        removal_gain = squared_distances[label] * source_size / max(1, source_size - 1)
        for j, size in enumerate(result.sizes):
            insertion_cost = squared_distances[j] * size / (size + 1)
            assert j == label or insertion_cost >= removal_gain * (1 - 1e-4)


def test_sweep_cost_never_increases_when_search_returns_worse_run(monkeypatch):
    def move_to_local_minimum(run, *_):
        is_last = len(run.centroids) == 3
        return run.assign([(0.0, 50.0), (1.0, 50.0), (2.0, 50.0)]) if is_last else run

    points = [(x, y) for x in range(3) for y in (0, 100)]
    monkeypatch.setattr("kmeans_ref.clustering.refinement.apply_swaps", move_to_local_minimum)
    monkeypatch.setattr("kmeans_ref.clustering.refinement.apply_hartigan_moves", lambda run: run)
    costs = [result.cost for result in km.sweep(points, 3)]
    assert costs == sorted(costs, reverse=True)
