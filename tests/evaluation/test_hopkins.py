from random import Random
from statistics import fmean, stdev
from unittest.mock import patch

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import kmeans_ref as km
from kmeans_ref.evaluation.hopkins import MAX_NULL_EXCESS, compute_statistic, simulate_test
from tests.reference import DATASETS
from tests.strategies import SEEDS, draw_points


def generate_uniform_points(n, d, seed):
    rng = Random(seed)
    return [[rng.random() for _ in range(d)] for _ in range(n)]


@given(draw_points(min_n=2), st.sampled_from([None, 1, 500]), SEEDS)
def test_hopkins_is_between_zero_and_one(points, power, seed):
    assume(len(set(points)) > 1)
    assert 0 <= km.hopkins(points, power=power, seed=seed) <= 1


@pytest.mark.parametrize("d", [1, 2, 5])
def test_hopkins_is_one_half_on_uniform_data_with_same_seed(d):
    scores = [km.hopkins(generate_uniform_points(300, d, seed), seed=seed) for seed in range(20)]
    assert sum(scores) / 20 == pytest.approx(0.5, abs=0.03)


def test_hopkins_is_one_seventh_on_square_grid():
    grid = [(x, y) for x in range(40) for y in range(40)]
    assert km.hopkins(grid, samples=1600, power=None) == pytest.approx(1 / 7, abs=0.01)


def test_hopkins_is_high_with_minimum_p_value_on_clustered_data():
    assert km.hopkins(DATASETS["ruspini"], power=None) > 0.85
    assert km.hopkins_p_value(DATASETS["ruspini"], simulations=19) == 1 / 20


def test_p_value_is_uniformly_distributed_on_uniform_data():
    p_values = [
        km.hopkins_p_value(
            generate_uniform_points(15, 3, -1 - seed), simulations=9, seed=999 + seed
        )
        for seed in range(200)
    ]
    assert sum(p <= 0.1 for p in p_values) / 200 == pytest.approx(0.1, abs=0.06)
    assert sum(p_values) / 200 == pytest.approx(0.55, abs=0.06)


def test_hopkins_is_invariant_to_scale_and_constant_columns():
    points = generate_uniform_points(40, 30, 1)
    for scale in 2.0**-400, 2.0**400:
        assert km.hopkins([[7, *(x * scale for x in row)] for row in points]) == km.hopkins(points)


def test_hopkins_default_is_stable_across_seeds_in_high_dimensions():
    """With `power=None`, the largest distance would dominate the statistic."""
    rng = Random(0)
    points = [[rng.lognormvariate(4 * (i % 2), 0.5) for _ in range(13)] for i in range(180)]
    scores = [km.hopkins(points, seed=seed) for seed in range(10)]
    assert 0.6 < min(scores) <= max(scores) < min(scores) + 0.08


@pytest.mark.parametrize("separation", [0, 0.3, 1, 30])
def test_p_value_is_unchanged_by_early_stopping(monkeypatch, separation):
    rng = Random(separation)
    points = [(rng.random() + separation * (i % 2), rng.random(), rng.random()) for i in range(40)]
    early_stopping_p_value = km.hopkins_p_value(points)
    monkeypatch.setattr("kmeans_ref.evaluation.hopkins.MIN_SIMULATIONS", 99)
    monkeypatch.setattr("kmeans_ref.evaluation.hopkins.MAX_NULL_EXCESS", 99)
    assert km.hopkins_p_value(points) == early_stopping_p_value


@pytest.mark.parametrize(("n", "d"), [(30, 1), (100, 1), (100, 2)])
def test_uniform_data_scores_below_limit_that_skips_simulations(n, d):
    scores = [km.hopkins(generate_uniform_points(n, d, seed), seed=seed) for seed in range(200)]
    assert fmean(scores) + 4.5 * stdev(scores) < 0.5 + MAX_NULL_EXCESS / n**0.5


def test_simulate_test_stops_once_score_is_in_neither_tail():
    points = km.datasets.uniform(50)
    with patch("kmeans_ref.evaluation.hopkins.compute_statistic", wraps=compute_statistic) as spy:
        assert 0.05 < simulate_test(points, 99, Random(0), max_tail_count=6)[1] < 0.95
    assert spy.call_count < 99
