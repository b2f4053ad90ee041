from random import Random

import pytest

import kmeans_ref as km
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.seeding import sample_by_cost
from kmeans_ref.fast.spaces import build_space
from kmeans_ref.fast.tiles import TiledSpace


def start_run(points, centroids, metric=km.EUCLIDEAN):
    return Run(TiledSpace(build_space(points, metric), len(centroids)), centroids)


@pytest.mark.parametrize("label", [0, 1, None])
def test_sample_by_cost_is_proportional_to_cost_across_tiles(label):
    points = [(float(x),) for x in range(1000)]
    run = start_run(points, [(0.0,), (999.0,)])
    costs = [min(x, 999 - x) ** 2 * (label in (None, j)) for x, j in enumerate(run.labels)]
    sample = sample_by_cost(run, 20_000, Random(0), label)
    assert len(run.assignments) > 1
    for limit in 300, 450, 550, 700:
        expected = pytest.approx(sum(costs[:limit]) / sum(costs), abs=0.015)
        assert sum(x < limit for (x,) in sample) / len(sample) == expected


def test_sample_by_cost_stays_in_cluster_that_shares_tile():
    run = start_run([(0.0,), (1.0,), (50.0,), (90.0,)], [(0.0,), (50.0,)])
    assert set(sample_by_cost(run, 50, Random(0), 0)) == {(1.0,)}


@pytest.mark.parametrize("metric", [km.EUCLIDEAN, km.MANHATTAN], ids=repr)
@pytest.mark.parametrize("x", [0.5, 1.5, 3, 5, 7, 9, 14, 1000, 1e9])
def test_estimates_are_accurate_on_both_sides_of_grid_range(metric, x):
    points, centroid = km.datasets.uniform(50, 1), (-1.2,)
    run = start_run(points, [centroid], metric)
    [assignment] = run.assignments
    gain = assignment.estimate_gain((x,), metric.distance(assignment.tile.center, (x,)))
    assert gain == pytest.approx(run.cost - run.assign([centroid, (x,)]).cost, abs=0.01)
    assert run.assign([(x,)]).estimated_cost == pytest.approx(run.assign([(x,)]).cost, rel=0.001)


@pytest.mark.parametrize("k", [255, 256])
def test_run_has_label_for_one_more_than_max_k(k):
    points = km.datasets.uniform(400, 8)
    run = start_run(points, points[:k]).assign(points[: k + 1], is_exact=False)
    assert run.labels[k] == k
