"""Time the library against another checkout: `python -m tests.benchmarks.release DIR [FILE ...]`.

Each job runs alternately in both checkouts, in a new process, from plain lists. Each FILE is a
table to add to the real-shaped ones.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import fmean, geometric_mean

from sklearn import datasets

import kmeans_ref as km
from kmeans_ref.tables.read_options import ReadOptions
from kmeans_ref.tables.table import read_table
from tests.benchmarks import inputs
from tests.excerpts import ROOT

# Prints the minimum CPU time of three seeds, repeated for at least half a second, and their result.
TIMER_SCRIPT = """
import json, sys, time
import kmeans_ref
name, arguments, options = json.load(sys.stdin)
if options.get("metric") == "custom":
    distance = lambda p, q: sum(abs(a - b) for a, b in zip(p, q))
    center = kmeans_ref.MANHATTAN.center
    options["metric"] = kmeans_ref.Metric("custom", distance, distance, center, triangle=True)
function, times = getattr(kmeans_ref, name), []
while sum(times) < 0.5:
    start = time.process_time()
    results = [function(*arguments, **options, seed=seed) for seed in range(3)]
    value = sum(r[-1].cost if name == "sweep" else getattr(r, "cost", r) for r in results)
    times.append(time.process_time() - start)
print(json.dumps([min(times), value]))
"""


def read_pixels():
    values = (ROOT / "examples/data/astronaut.ppm").read_bytes().split(b"\n", 3)[3]
    return list(zip(values[0::3], values[1::3], values[2::3]))


def build_job_groups(paths):
    """Return, for each group of jobs, a list of (function name, arguments, options)."""
    tables = [datasets.load_breast_cancer().data, datasets.load_diabetes().data]
    tables += [
        inputs.generate_accounts(n, d, seed=n) for n, d in [(300, 8), (1500, 20), (4000, 12)]
    ]
    tables += [read_table(path, ReadOptions()).points for path in paths]
    tables = list(map(km.standardize, tables))
    categories = [inputs.generate_categories(n, d, 6, seed=n) for n, d in [(400, 16), (6000, 22)]]
    planar = [(inputs.generate_blobs(6000, 2, k, seed=k), k) for k in (60, 100)]
    with_outlier = [[*table, [1e9] * len(table[0])] for table in (tables[3], planar[0][0])]

    def build_jobs(problems, **options):
        return [(name, [*problem], options) for problem in problems for name in ("kmeans", "sweep")]

    problems = [(table, 8) for table in tables]
    small_problems = [(x, 8) for x in (tables[1], tables[2], inputs.generate_blobs(1000, 2, 8))]
    return {
        "Real-shaped tables, Euclidean, k = 8": build_jobs(problems),
        "Real-shaped tables, Manhattan, k = 8": build_jobs(problems, metric="manhattan"),
        "An image's pixels, k = 8 and 24": build_jobs([(read_pixels(), k) for k in (8, 24)]),
        "Categories (`kmodes`), k = 8": build_jobs([(x, 8) for x in categories], metric="hamming"),
        "2-D blobs, k = 60 and 100": build_jobs(planar),
        "One far outlier, k = 8": build_jobs([(table, 8) for table in with_outlier]),
        "A custom metric, k = 8": build_jobs(small_problems, metric="custom"),
        "12 points, k = 3": build_jobs([(km.datasets.TWELVE, 3)]),
        "300 points, k = 280": [("kmeans", [inputs.generate_uniform(300, 2), 280], {})],
        "`hopkins`, 10 or more columns": [("hopkins", [x], {}) for x in tables if len(x[0]) >= 10],
    }


def time_job(job, directory):
    command = [sys.executable, "-E", "-c", TIMER_SCRIPT]
    output = subprocess.check_output(command, cwd=directory, input=json.dumps(job), text=True)
    return json.loads(output)


def main(other_directory, *paths):
    print("| Work | Jobs | Speedup | Lowest | Highest | Cost change |\n|---|--:|--:|--:|--:|--:|")
    for name, jobs in build_job_groups(paths).items():
        pairs = [(time_job(job, ROOT), time_job(job, Path(other_directory))) for job in jobs]
        speedups = [other[0] / current[0] for current, other in pairs]
        cost_change = fmean(current[1] / other[1] - 1 for current, other in pairs)
        ratios = [f"{f(speedups):.1f}×" for f in (geometric_mean, min, max)]
        print(f"| {name} | {len(jobs)} | {' | '.join(ratios)} | {cost_change:+.2%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
