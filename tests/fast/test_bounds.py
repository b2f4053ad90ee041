"""Each pruning bound is sufficient on inputs where it is nearly tight."""

import math
from random import Random

import pytest

import kmeans_ref as km
from kmeans_ref.fast import tiles
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.move_candidates import find_move_candidates
from kmeans_ref.fast.neighbors import NeighborIndex
from kmeans_ref.fast.spaces import build_space
from kmeans_ref.fast.tiles import Tile, TiledSpace

parametrize_norms = pytest.mark.parametrize("metric", [km.EUCLIDEAN, km.MANHATTAN], ids=repr)


@parametrize_norms
def test_reach_includes_centroid_collinear_with_point_and_center(metric):
    rng = Random(0)
    for _ in range(200):
        space = build_space([(rng.random(),), (rng.random(),)], metric)
        tile, centroid = Tile(space, range(2), label_bytes=1), (rng.uniform(-9, 9),)
        reach = tile.compute_reach(min(space.compute_lengths(centroid)))
        assert metric.distance(tile.center, centroid) <= reach


@parametrize_norms
def test_run_reassigns_tile_when_centroid_moves_just_into_reach(metric):
    tiled_space = TiledSpace(build_space([(float(x),) for x in range(100)], metric), 2)
    run = Run(tiled_space, [(-100.0,), (1000.0,)]).assign([(-100.0,), (297.0,)])
    assert run.labels == (0,) * 99 + (1,)


@parametrize_norms
def test_nearby_indices_are_complete_for_centroids_about_one_grid_step_apart(metric):
    rng = Random(0)
    space = build_space([(rng.random(), rng.random(), rng.random()) for _ in range(100)], metric)
    centroids = [tuple(rng.gauss(0.5, 1e-5) for _ in range(3)) for _ in range(20)]
    run = Run(TiledSpace(space, 20), centroids)
    for j, indices in enumerate(run.groups):
        assert set(indices) <= {*each.find_nearby_indices(j) for each in run.assignments}
    assert run.labels == km.assign(space, centroids, metric=metric)


def find_improving_moves(run):
    """Return the index of each point of `run` that has a Hartigan move which reduces the WSS."""
    sizes, indices = [cluster.size for cluster in run.clusters], set()
    for index, (point, source) in enumerate(zip(run.space, run.labels)):
        costs = [km.EUCLIDEAN.cost(point, centroid) for centroid in run.centroids]
        removal_gain = costs[source] * sizes[source] / max(1, sizes[source] - 1)
        insertion_costs = [cost * size / (size + 1) for cost, size in zip(costs, sizes)]
        del insertion_costs[source]
        if min(insertion_costs) < removal_gain:
            indices.add(index)
    return indices


@pytest.mark.parametrize(("spread", "max_tile_size"), [(1, 16), (0.05, 4096), (1e-4, 4096)])
def test_move_candidates_include_every_improving_move(monkeypatch, spread, max_tile_size):
    """With the lower `spread`, the last point makes a grid step comparable to a cluster's width."""
    monkeypatch.setattr(tiles, "MAX_TILE_SIZE", max_tile_size)
    monkeypatch.setattr(tiles, "MAX_DYNAMIC_RANGE", math.inf)
    move_count = 0
    for seed in range(40):
        rng = Random(seed)
        points = [(spread * rng.random(),) for _ in range(100)] + [(50.0,)]
        run = Run(TiledSpace(build_space(points, km.EUCLIDEAN), 8), points[-8:]).converge()
        expected = find_improving_moves(run)
        assert expected <= set(find_move_candidates(run))
        move_count += len(expected)
    assert move_count > 20


def test_move_candidates_include_move_to_centroid_beyond_reach():
    """Point 1 is at 1 from its centroid and 1.9 from the next, but 1.9² · 1/2 < 1² · 2/1."""
    space = build_space([(-2.9,), (-1.0,), (1.0,)], km.EUCLIDEAN)
    tiled_space = TiledSpace(space, 2)
    tiled_space.tiles = [Tile(space, [index], label_bytes=1) for index in range(3)]
    run = Run(tiled_space, [(-2.9,), (0.0,)]).converge()
    assert 1 in find_improving_moves(run) & set(find_move_candidates(run))


def test_neighbor_distances_are_exact_for_points_a_few_grid_steps_apart():
    rng = Random(0)
    points = [tuple(3e-5 * rng.random() for _ in range(6)) for _ in range(99)] + [(1.0,) * 6]
    index = NeighborIndex(points)
    for point in points:
        expected = min(math.dist(point, other) for other in points if other != point)
        assert index.compute_neighbor_distance(point) == expected
