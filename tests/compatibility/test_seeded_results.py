"""Seeded results equal their recorded values. A deliberate change needs a changelog row."""

import hashlib
import json

import pytest

import kmeans_ref as km
from kmeans_ref.cli import main
from kmeans_ref.datasets import blobs, on_circle
from tests.reference import DATASETS

SEEDINGS = km.random_points, km.random_in_box, km.farthest_first, km.plus_plus, km.greedy_plus_plus


def compute_hash(value):
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


@pytest.mark.parametrize(
    ("metric", "sizes", "cost", "score"),
    [
        ("euclidean", (28, 19, 19, 28, 22, 12, 22), 34.29822966507177, 0.3588294450965702),
        ("manhattan", (33, 22, 19, 22, 17, 12, 25), 106.4, 0.3512316717714378),
        ("correlation", (25, 15, 34, 25, 15, 16, 20), 0.21429118646878637, 0.5446832425676256),
        ("hamming", (62, 16, 23, 10, 15, 8, 16), 397.0, 0.0623582767172942),
    ],
)
def test_seeded_kmeans_equals_recorded_result(metric, sizes, cost, score):
    result = km.kmeans(DATASETS["iris"], 7, metric=metric, starts=1, seed=7)
    assert (result.sizes, result.cost) == (sizes, cost)
    assert km.silhouette(DATASETS["iris"], result.labels, metric=metric) == score


def test_seeded_sampling_equals_recorded_result():
    iris = DATASETS["iris"]
    assert km.random_points(iris, 2, seed=7) == ((5.3, 3.7, 1.5, 0.2), (4.6, 3.6, 1.0, 0.2))
    assert km.random_in_box(iris, 1, seed=7)[0][0] == 5.465797953399385
    assert km.sweep(iris, 6, seed=7)[-1].sizes == (12, 24, 37, 27, 28, 22)
    assert km.hopkins(iris, power=1, seed=7) == 0.8287156354559027


@pytest.mark.parametrize(
    ("metric", "expected_hash"),
    [
        ("euclidean", "3cde6d3b15c99c1e"),
        ("manhattan", "cb80cc2ac1e714cc"),
        ("correlation", "fc8587556b9f08e1"),
        ("hamming", "03bd7c8b3a7dc435"),
    ],
)
def test_seeded_kmeans_has_recorded_hash(metric, expected_hash):
    results = []
    for seed, seeding in enumerate(SEEDINGS):
        points = blobs(on_circle(3 + seed, 4, dimensions=3 + seed), 20, seed=seed).points
        if metric == "hamming":
            points = [[round(x) for x in point] for point in points]
        result = km.kmeans(points, 5, metric=metric, seeding=seeding, seed=seed)
        results.append((result.labels, result.centroids, result.cost))
    assert compute_hash(results) == expected_hash


@pytest.mark.parametrize(
    ("tier", "expected_hash"), [("core", "81cdbc507d58709a"), ("edge", "9fb0f34412263485")]
)
def test_vectors_have_recorded_hash(tier, expected_hash, capsys):
    assert main(["vectors", "--tiers", tier]) == 0
    cases = json.loads(capsys.readouterr().out)["cases"]
    values = [(case["id"], case["input"], case.get("expected")) for case in cases]
    assert compute_hash(values) == expected_hash
