"""Test that the optimizations for large tables preserve the clustering."""

import math
from itertools import combinations, islice, pairwise
from random import Random

import pytest
from hypothesis import example, given

import kmeans_ref as km
from kmeans_ref.analysis.embedding import reduce_dimensions
from kmeans_ref.analysis.k_search import KSearch, iter_inexact_sweep
from kmeans_ref.analysis.multimodality import Modality
from kmeans_ref.analysis.sampled_scores import SilhouetteScorer
from kmeans_ref.fast.metrics import EUCLIDEAN, METRICS
from kmeans_ref.fast.spaces import build_space
from kmeans_ref.fast.tiles import TiledSpace
from tests.analysis.helpers import analyze_points, generate_clusters
from tests.strategies import draw_points


@given(draw_points(max_n=8))
@example([(1e9, 1e9), (0, 1), (1, 0), (0, 0)])
def test_reduce_dimensions_preserves_pairwise_distances(points):
    for (p, embedded_p), (q, embedded_q) in combinations(zip(points, reduce_dimensions(points)), 2):
        expected = pytest.approx(math.dist(p, q), rel=1e-5, abs=1e-150)
        assert math.dist(embedded_p, embedded_q) == expected
        assert p != q or embedded_p == embedded_q


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_inexact_sweep_assigns_nearest_centroids_with_nonincreasing_cost(metric):
    space = build_space(generate_clusters(150, 4), metric)
    sweep = list(islice(iter_inexact_sweep(TiledSpace(space, 6), Random(0)), 6))
    assert all(result.labels == result.predict(space.points) for result in sweep)
    assert all(previous.cost >= current.cost for previous, current in pairwise(sweep))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("cluster_count", [1, 4, 8])
def test_select_k_finds_only_true_elbow_of_large_table(cluster_count, seed):
    centers = [[8 * (i == j) for i in range(8)] for j in range(cluster_count)]
    points = km.datasets.blobs(centers, 1000 // cluster_count, seed=seed).points
    sweep, _ = KSearch(build_space(points, EUCLIDEAN), seed).select_k(10, lambda _: None)
    assert (km.elbow(sweep) or 1) == cluster_count


def test_find_best_clustering_reports_assignment_steps_of_long_search(monkeypatch):
    monkeypatch.setattr("kmeans_ref.analysis.k_search.ROWS_PER_PROGRESS_MESSAGE", 900)
    space, messages = build_space(km.datasets.uniform(100), EUCLIDEAN), []
    KSearch(space, 0, messages.append).find_best_clustering(4)
    assert messages[1].startswith("assignment step 10, with ")
    assert len(messages) > 10


@pytest.mark.parametrize("seed", range(3))
def test_find_best_clustering_keeps_small_clusters_of_large_table(seed):
    rng = Random(seed)
    centers = [[rng.uniform(0, 12) for _ in range(10)] for _ in range(8)]
    points = km.datasets.blobs(centers, [900, 600, 400, 40, 40, 40, 40, 40], seed=seed).points
    result = KSearch(build_space(points, EUCLIDEAN), seed).find_best_clustering(8)
    assert result.cost <= km.converge(points, centers).cost * 1.001


def select_k(points, max_k, compute_silhouette, can_extend=True):
    search = KSearch(build_space(points, EUCLIDEAN), seed=0)
    sweep, k = search.select_k(max_k, compute_silhouette, can_extend)
    return len(sweep), k, search.is_rising_at_limit


def test_select_k_extends_sweep_while_silhouette_rises():
    points = km.datasets.blobs(km.datasets.on_circle(15, 40), 8).points

    def compute_silhouette(result):
        return km.silhouette(points, result.labels) if len(result.centroids) > 1 else None

    assert select_k(points, None, compute_silhouette) == (20, 15, False)
    assert select_k(points, 10, compute_silhouette) == (10, 10, True)


@pytest.mark.parametrize("peak_k", [3, None])
@pytest.mark.parametrize(("can_extend", "limit"), [(True, 15), (False, 10)])
def test_select_k_never_selects_its_own_limit(peak_k, can_extend, limit):
    def compute_rising_score(result):
        k = len(result.centroids)
        return k + 2 * (k == peak_k)

    points = km.datasets.uniform(45, 8)
    last_k, k, is_rising = select_k(points, None, compute_rising_score, can_extend)
    assert (last_k, is_rising) == (limit, True)
    assert k == peak_k or (peak_k is None and 2 <= k < limit)


def test_analyze_table_neither_extends_nor_selects_limit_on_unimodal_table(monkeypatch):
    monkeypatch.setattr(
        SilhouetteScorer, "compute_mean_silhouette", lambda _, result: len(result.centroids) / 50
    )
    analysis = analyze_points(generate_clusters(90, 3))
    assert len(analysis.sweep) == 10 > analysis.k


def test_analyze_table_does_not_extend_sweep_on_uniform_table(monkeypatch):
    monkeypatch.setattr(
        SilhouetteScorer, "compute_mean_silhouette", lambda _, result: len(result.centroids) / 50
    )
    analysis = analyze_points(km.datasets.uniform(600, 1))
    assert (analysis.modality, analysis.has_cluster_evidence) == (Modality.FLAT, False)
    assert len(analysis.sweep) == 10
