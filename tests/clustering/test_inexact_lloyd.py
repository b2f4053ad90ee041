from itertools import islice

import pytest

import kmeans_ref as km
from kmeans_ref.clustering.inexact_lloyd import extrapolate_center, iterate_inexactly
from kmeans_ref.clustering.lloyd import start_run
from kmeans_ref.fast.spaces import build_space


def test_inexact_lloyd_reaches_similar_cost_in_fewer_iterations():
    exact_count = inexact_count = 0
    for seed in range(5):
        points = km.datasets.uniform(2000, 4, seed=seed)
        run = start_run(points, points[:9], "euclidean")
        exact, inexact = list(run.iterate()), list(islice(iterate_inexactly(run, 1e-7), 100))
        assert inexact[-1].cost == pytest.approx(exact[-1].cost, rel=0.03)
        exact_count, inexact_count = exact_count + len(exact), inexact_count + len(inexact)
    assert inexact_count < 0.6 * exact_count


def test_extrapolate_center_never_returns_constant_row_under_correlation():
    space = build_space([(1.0, 2.0)], km.CORRELATION)
    assert extrapolate_center((-9.0, 9.0), (-4.0, 4.0), space) == (-4.0, 4.0)
    assert extrapolate_center((-9.0, 9.0), (-14.0, 14.0), space) == (-18.0, 18.0)
