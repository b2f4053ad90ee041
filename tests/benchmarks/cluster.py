"""Time `cluster` against a scikit-learn script: `python -m tests.benchmarks.cluster [FILE ...]`.

The script does no table parsing: it receives the rows that `cluster` used, on the same scale.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, mean

from sklearn import datasets

import kmeans_ref as km
from kmeans_ref.tables.read_options import ReadOptions
from kmeans_ref.tables.table import read_table
from tests.benchmarks import peers
from tests.benchmarks.inputs import (
    generate_accounts,
    generate_blobs,
    generate_series,
    generate_uniform,
    write_csv,
)
from tests.reference import DATASETS

REPEAT_COUNT = 4


def generate_tables():
    yield "Ruspini", DATASETS["ruspini"]
    for name in "wine", "breast_cancer", "digits":
        yield name.replace("_", " "), getattr(datasets, f"load_{name}")().data.tolist()
    for n, d in (32, 11), (777, 17), (2216, 26), (6000, 10), (8636, 17):
        yield "accounts", generate_accounts(n, d)
    yield "series", generate_series(60, 963, 6)
    yield "series", generate_series(50, 10000, 5)
    yield "blobs", generate_blobs(5000, 2, 7)
    yield "uniform", generate_uniform(2000, 12)


def generate_limit_tables():
    """Yield tables of 100,000 cells, which are not part of the geometric mean."""
    yield "accounts", generate_accounts(25000, 4)
    yield "accounts", generate_accounts(10000, 10)
    yield "accounts", generate_accounts(2500, 40)
    yield "series", generate_series(500, 200, 5)
    yield "series", generate_series(100, 1000, 4)


def time_process(*arguments):
    """Return the CPU time and the stdout of a Python process run with `arguments`."""
    before = sum(os.times()[2:4])
    output = subprocess.check_output([sys.executable, *map(str, arguments)], text=True)
    return sum(os.times()[2:4]) - before, output


def compare_on_table(name, path, directory):
    """Print the minimum times and the WSS ratio for the table at `path`; return the speedup."""
    table = read_table(str(path), ReadOptions())
    our_seconds = peer_seconds = math.inf
    for _ in range(REPEAT_COUNT):
        seconds, output = time_process("-m", "kmeans_ref", "cluster", path, "--json")
        our_seconds, result = min(our_seconds, seconds), json.loads(output)
        outliers = set(result["outlier_rows"])
        points = [p for i, p in zip(table.row_indices, table.points) if i + 1 not in outliers]
        used = km.standardize(points) if result["standardized"] else points
        seconds, output = time_process(
            "-c", peers.SKLEARN_REPORT, write_csv(directory / "used.csv", used)
        )
        peer_seconds = min(peer_seconds, seconds)
    costs = [float(line.split()[0]) for line in output.splitlines()]
    excess = [row["cost"] / cost - 1 for row, cost in zip(result["sweep"], costs)]
    times = f"{our_seconds:.2f} | {peer_seconds:.2f} | {peer_seconds / our_seconds:.1f}×"
    quality = f"{result['k']} | {excess[result['k'] - 1]:+.2%} | {mean(excess):+.2%}"
    print(f"| {name}, {len(points):,}×{len(points[0]):,} | {times} | {quality} |", flush=True)
    return peer_seconds / our_seconds


if __name__ == "__main__":
    print("| Table | Ours, s | Theirs, s | Our speed | k | Our WSS at k | At all k |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as temporary_path:
        directory = Path(temporary_path)
        speedups = [
            compare_on_table(name, write_csv(directory / "in.csv", x), directory)
            for name, x in generate_tables()
        ]
        speedups += [compare_on_table(Path(path).stem, path, directory) for path in sys.argv[1:]]
        print(f"\nGeometric mean: {geometric_mean(speedups):.1f}×.\n")
        for name, rows in generate_limit_tables():
            compare_on_table(name, write_csv(directory / "in.csv", rows), directory)
