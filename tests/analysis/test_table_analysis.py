"""Test `analyze_table` without the command line."""

import pytest

import kmeans_ref as km
from kmeans_ref.analysis import k_search
from kmeans_ref.analysis.table_analysis import analyze_table
from kmeans_ref.analysis.table_clustering import AnalysisOptions
from tests.analysis.helpers import analyze_points, build_table_from_points, generate_clusters


@pytest.mark.parametrize(
    "points",
    [
        generate_clusters(90, 5),
        generate_clusters(1100, 3),
        generate_clusters(1100, 2, 4),
        generate_clusters(20, 90, 3),
    ],
    ids=["small", "tall", "tall with an elbow", "wide"],
)
def test_analyze_table_result_matches_kmeans_and_sweep(points):
    analysis = analyze_points(points, standardize=False, max_k=5)
    expected = km.kmeans(points, analysis.k, starts=10 if len(points) < 100 else 3)
    assert (analysis.result.labels, analysis.result.cost) == (expected.labels, expected.cost)
    assert analysis.sweep[analysis.k - 1].cost == analysis.result.cost
    assert analysis.sweep_silhouettes[analysis.k - 1] == analysis.mean_silhouette
    assert analysis.elbow_k == km.elbow(km.sweep(points, 5))
    assert analysis.elbow_k or analysis.mean_silhouette == max(analysis.sweep_silhouettes[1:])


def test_analyze_table_gives_same_labels_for_selected_and_explicit_k(monkeypatch):
    monkeypatch.setattr(k_search, "LARGE_TABLE_ROWS", 100)
    monkeypatch.setattr(k_search, "LARGE_TABLE_CELLS", 100)
    points = generate_clusters(300, 3, 6)
    selected, explicit = analyze_points(points), analyze_points(points, k=6)
    assert (selected.k, selected.result.labels) == (6, explicit.result.labels)
    assert selected.result.cost == km.kmeans(points, 6).cost


def test_analyze_table_reports_progress_only_through_callback(capsys):
    table, messages = build_table_from_points(generate_clusters(30, 2, 2)), []
    analyze_table(table, AnalysisOptions(max_k=3), messages.append)
    assert messages == [
        "computing the Hopkins statistic",
        "evaluated k = 1 of 3",
        "evaluated k = 2 of 3",
        "evaluated k = 3 of 3",
        "clustering with k = 2",
        "computing the silhouette for k = 2",
        "computing the silhouette for k = 3",
    ]
    assert capsys.readouterr() == ("", "")
