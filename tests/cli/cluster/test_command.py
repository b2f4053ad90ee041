import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kmeans_ref as km
from kmeans_ref.analysis import k_search, sampled_scores
from kmeans_ref.cli import main
from tests.cli.cluster.conftest import format_csv
from tests.reference import DATASETS, approximate_nested
from tests.strategies import draw_points

ROOT = Path(__file__).parents[3]
RUSPINI, IRIS, TWELVE, ANIMALS = (
    ROOT / "examples" / "data" / f"{name}.csv" for name in ("ruspini", "iris", "twelve", "animals")
)
COMMAND = [sys.executable, "-S", "-m", "kmeans_ref", "cluster"]  # -S disables site-packages


def test_cluster_output_matches_readme():
    stdout = subprocess.check_output([*COMMAND, "examples/data/ruspini.csv"], cwd=ROOT, text=True)
    assert "The elbow is at k = 4" in stdout
    assert stdout in (ROOT / "README.md").read_text(encoding="utf-8")


def test_cluster_matches_library_with_selected_or_explicit_k(run_cluster):
    report, points = run_cluster(RUSPINI, "--json", "--seed", 3), DATASETS["ruspini"]
    result = km.kmeans(points, 4, seed=3)
    assert (report["rows"], report["columns"]) == (75, ["x", "y"])
    assert report["k"] == report["elbow"] == 4
    assert (tuple(report["labels"]), report["cost"]) == (result.labels, result.cost)
    assert report["silhouette"] == km.silhouette(points, result.labels)
    assert report["hopkins"] == km.hopkins(points, seed=3)
    assert [row["cost"] for row in report["sweep"]] == [r.cost for r in km.sweep(points, seed=3)]
    explicit_k_report = run_cluster(RUSPINI, "--json", "--seed", 3, "-k", 4)
    expected_changes = {"elbow": None, "sweep": None, "notes": explicit_k_report["notes"]}
    assert explicit_k_report == report | expected_changes


def test_cluster_selects_highest_silhouette_without_elbow(run_cluster):
    stdout = run_cluster(IRIS, "--max-k", 5)
    assert "no clear elbow" in stdout
    assert "Selected k = 2, which has the highest silhouette" in stdout
    assert "Ignored Species (text)" in stdout


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_cluster_reports_standardized_centroids_in_original_units(run_cluster, metric):
    report = run_cluster(TWELVE, "--json", "-k", 3, "--standardize", "--metric", metric)
    points = DATASETS["lecture12"]
    assert report["cost"] == km.kmeans(km.standardize(points), 3, metric=metric).cost
    expected_centroids = km.update(points, report["labels"], 3, metric=metric)
    assert expected_centroids == approximate_nested(report["centroids"])


def test_cluster_trace_matches_one_lloyd_run(run_cluster):
    points = DATASETS["ruspini"]
    costs = [iteration.cost for iteration in km.lloyd(points, km.greedy_plus_plus(points, 7))]
    report = run_cluster(RUSPINI, "--json", "-k", 7, "--trace")
    assert [iteration["cost"] for iteration in report["trace"]] == costs
    assert report["cost"] == costs[-1]
    assert f"{len(costs):>9}  {costs[-1]:.0f}" in run_cluster(RUSPINI, "-k", 7, "--trace")


def test_cluster_json_keeps_keys_of_stored_format(run_cluster):
    arguments = "--truth", "Species", "--delimiter", ",", "--header", "--encoding", "utf-8"
    report = run_cluster(IRIS, "--json", "--max-k", 2, "--trace", "--decimal", "point", *arguments)
    stored_path = ROOT / "tests/compatibility/release_0_2_0/cluster_results/iris.truth.json"
    stored_report = json.loads(stored_path.read_bytes())
    assert list(report)[: len(stored_report)] == list(stored_report)
    assert list(report["truth"]) == list(stored_report["truth"])
    assert list(report["sweep"][0]) == ["k", "cost", "silhouette"]
    assert list(report["trace"][0]) == ["centroids", "labels", "cost"]
    assert report["reading"] == {
        "encoding": "utf-8",
        "delimiter": ",",
        "decimal": "point",
        "header": True,
    }


def test_cluster_with_hamming_metric_matches_kmodes(run_cluster):
    report = run_cluster(ANIMALS, "--json", "--metric", "hamming", "-k", 2)
    _, *rows = csv.reader(ANIMALS.read_text().splitlines())
    assert report["cost"] == km.kmodes([row[1:] for row in rows], 2, starts=10).cost
    assert (report["ignored_columns"], report["hopkins"]) == (["column 1"], None)


def test_cluster_interprets_hopkins_by_p_value(run_cluster):
    rng = Random(0)
    uniform_tables = [
        format_csv((rng.random(), rng.random()) for _ in range(20)) for _ in range(10)
    ]
    reports = [run_cluster(uniform_table * 3, "-k", 1) for uniform_table in uniform_tables]
    assert sum("on the 20 distinct rows): no more clustered" in stdout for stdout in reports) >= 7
    assert ": more clustered" in run_cluster(TWELVE, "-k", 1)
    assert "regularly spaced" in run_cluster(format_csv(divmod(i, 7) for i in range(49)), "-k", 1)
    small_grid = format_csv(divmod(i, 3) for i in range(9))
    assert "requires at least 10" in run_cluster(small_grid, "-k", 1)


def test_cluster_reports_sample_sizes_of_large_table(run_cluster, monkeypatch):
    monkeypatch.setattr(sampled_scores, "MAX_SILHOUETTE_ROWS", 30)
    monkeypatch.setattr(sampled_scores, "MAX_HOPKINS_ROWS", 20)
    stdout = run_cluster(RUSPINI, "-k", 4)
    assert "a sample of 30 rows" in stdout
    assert "a sample of 20 of the 75 rows" in stdout


def test_cluster_warns_of_dominant_column(run_cluster):
    text = "age,pay\n20,1000\n30,9000\n60,4000\n"
    assert "pay has 99.9% of the total dispersion" in run_cluster(text, "--no-standardize")
    assert "dominates" not in run_cluster(text)


@pytest.mark.parametrize(
    ("deviations", "arguments", "standardized"),
    [
        ([1, 4.9], "", False),
        ([1, 5.1], "", True),
        ([1, 31], "--metric manhattan", True),
        ([1, 31], "--no-standardize", False),
        ([1, 31, 99], "--metric correlation", False),
        ([0, 0, 1, 2], "", False),
        ([0.01, 1, 1, 1, 2], "", False),
        ([1e-9, 1e-7, 1e-7], "", True),
    ],
)
def test_cluster_standardizes_imbalanced_column_scales(
    run_cluster, deviations, arguments, standardized
):
    text = format_csv([x * deviation for deviation in deviations] for x in (-1.5, 0.5, 1.5, 2.5))
    report = run_cluster(text, "--json", "--no-header", *arguments.split())
    assert report["standardized"] == standardized
    assert any("--no-standardize keeps" in note for note in report["notes"]) == standardized


def test_cluster_excludes_truth_column_and_compares_rows_with_class(run_cluster):
    text = "x,kind\n0,7\n1,7\n2,\n3,9\n20,9\n21,9\n"
    report = run_cluster(text, "--json", "-k", 2, "--truth", "KIND")
    first_label = report["labels"][0]
    assert (report["columns"], report["rows"]) == (["x"], 6)
    assert {name: counts[first_label] for name, counts in report["truth"]["counts"].items()} == {
        "7": 2,
        "9": 1,
    }
    assert report["truth"]["adjusted_rand"] == km.adjusted_rand([7, 7, 9, 9, 9], [0, 0, 0, 1, 1])
    assert "with 1 of 5 rows misassigned" in run_cluster(text, "-k", 2, "--truth", 2)


def test_cluster_lists_row_names_only_for_small_table(run_cluster):
    stdout = run_cluster("id,name,x\n1,ann,0\n2,bo,9\n3,cy,1\n4,di,8\n", "-k", 2)
    assert ": ann, cy\n" in stdout and ": bo, di\n" in stdout and "--labels" in stdout
    assert "n7" not in run_cluster(
        "name,x\n" + format_csv((f"n{i}", i % 9) for i in range(201)), "-k", 2
    )


def test_cluster_counts_missing_values_per_column(run_cluster):
    stdout = run_cluster("x,y,z\n1,,5\n2,NA,\n3,4,5\n4,5,6\n9,9,9\n", "-k", 1)
    assert "Dropped 2 rows with a missing value in y (2), z (1): lines 2, 3." in stdout


def test_cluster_json_contains_every_report_sentence(run_cluster):
    arguments = IRIS, "--truth", "species", "--drop-outliers", "--max-k", 4
    text = " ".join(run_cluster(*arguments).split())
    for note in run_cluster(*arguments, "--json")["notes"]:
        assert note in text
        text = text.replace(note, "")
    assert text.count(". ") == 0 and text.endswith("with its cluster.")


def test_cluster_trace_reports_cost_above_sweep(run_cluster):
    path = Path(__file__).parent / "tables" / "two_large_scale_columns.csv"
    reports = [
        run_cluster(path, "--trace", "--json", "--seed", seed, "--max-k", 2) for seed in range(6)
    ]
    has_higher_cost = [report["cost"] > report["sweep"][1]["cost"] + 0.1 for report in reports]
    assert has_higher_cost == ["This single run" in str(report["notes"]) for report in reports]
    assert set(has_higher_cost) == {True, False}


def test_cluster_prints_report_to_stderr_when_labels_use_stdout(capsys):
    assert main(["cluster", str(TWELVE), "-k", "1", "--labels", "-"]) == 0
    stdout, stderr = capsys.readouterr()
    assert [row[-1] for row in csv.reader(stdout.splitlines())] == ["cluster"] + ["0"] * 12
    assert stderr.startswith("Read 12 rows")


def test_cluster_fits_wide_table_to_line_width(run_cluster):
    rng = Random(0)
    text = format_csv([rng.random() for _ in range(40)] for _ in range(9))
    for k in 2, 9:
        lines = run_cluster(text, "-k", k).splitlines()
        assert max(map(len, lines)) <= 100
        assert len(lines) < 33
        assert sum("more columns; --json" in line for line in lines) == 1


def test_cluster_prints_centroids_with_distinguishing_precision(run_cluster):
    assert "52.52015" in run_cluster("lat\n52.5201\n52.5202\n52.5301\n52.5302\n", "-k", 2)


def test_cluster_labels_preserve_row_order_and_escape_formulas(run_cluster, tmp_path):
    rows = [["=1+1", "-1"], ["+x", "NA"], ["@y", "-2"], ["-z", "3"], ["a,b", "4"], ["far", "999"]]
    text = "note;cluster\n" + "".join(f"{note};{x}\n" for note, x in rows)
    labels_path = tmp_path / "out.csv"
    report = run_cluster(text, "-k", 2, "--drop-outliers", "--labels", labels_path, "--json")
    a, _, b, _ = map(str, report["labels"])
    assert report["dropped_rows"] == [2, 6]
    assert list(csv.reader(labels_path.read_text().splitlines(), delimiter=";")) == [
        ["note", "cluster", "cluster_2"],
        ["'=1+1", "-1", a],
        ["'+x", "NA", ""],
        ["'@y", "-2", a],
        ["'-z", "3", b],
        ["a,b", "4", b],
        ["far", "999", ""],
    ]


def test_cluster_labels_preserve_empty_and_summary_rows(run_cluster, tmp_path):
    run_cluster("name,x\na,-5%\n,\nb,9%\nTotal,4%\n", "-k", 1, "--labels", tmp_path / "out.csv")
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["name,x,cluster", "a,-5%,0", ",,", "b,9%,0", "Total,4%,"]


def test_cluster_rejects_input_file_as_output(run_cluster, tmp_path):
    path, link_path = tmp_path / "in.csv", tmp_path / "link.csv"
    assert "is the input file" in run_cluster("1\n2\n", "--labels", path, expected_status=2)
    os.link(path, link_path)
    assert "is the input file" in run_cluster(path, "--labels", link_path, expected_status=2)
    with path.open() as stdin:
        process = subprocess.run([*COMMAND, "-", "--labels", path], stdin=stdin, cwd=ROOT)
    assert (process.returncode, path.read_text()) == (2, "1\n2\n")


@pytest.mark.parametrize(("name", "signature"), [("out.png", b"\x89PNG"), ("out.svg", b"<?xml")])
def test_cluster_plot_writes_figure(run_cluster, tmp_path, name, signature):
    pytest.importorskip("matplotlib")
    run_cluster("$a$b$,$\\x\n1,2\n1,3\n8,8\n9,9\n", "--standardize", "--plot", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(signature)


def test_cluster_plot_without_matplotlib_names_plot_extra(tmp_path):
    command = [*COMMAND, TWELVE, "--plot", tmp_path / "out.png"]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (process.returncode, process.stderr.count("\n")) == (2, 1)
    assert "[plot]" in process.stderr


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        (Path("absent.csv"), "", "absent.csv: No such file"),
        (TWELVE, "-k 0", "-k: must be a positive integer"),
        (TWELVE, "-k 2.5", "-k: must be a positive integer"),
        (TWELVE, "-k 13", "-k is 13, which exceeds the row count of 12"),
        (TWELVE, "--metric cosine", "invalid choice: 'cosine'"),
        (TWELVE, "--metric hamming --standardize", "--standardize requires numeric data"),
        (TWELVE, "--labels absent/out.csv", "cannot write"),
        (TWELVE, "--labels out.XLSX", "writes CSV, not .XLSX; name it out.csv"),
        (TWELVE, "--labels - --json", "both use standard output"),
        (IRIS, "--truth kind", "there is no column 'kind'"),
        (IRIS, "--truth 4,5", "--truth must select one column, not 2"),
        ("x,kind\n1,\n2,NA\n", "--truth kind", "'kind' has a missing value in every clustered row"),
        (TWELVE, "--plot out.bmp", ".png or .svg"),
        ("x,y\n1,2\n3,3\n", "--metric correlation", "line 3 is constant"),
    ],
)
def test_cluster_rejects_invalid_usage_with_one_line_and_status_2(
    run_cluster, source, arguments, message
):
    assert message in run_cluster(source, *arguments.split(), expected_status=2)


def test_cluster_escapes_control_characters_from_input(run_cluster):
    text = "\x1b[2Jx,y\n\x1b[31m,1\nb,2\nb,3\n"
    for arguments in [], ["--metric", "hamming", "-k", 3, "--trace"]:
        assert "\x1b" not in run_cluster(text, *arguments)
    assert "\x1b" not in run_cluster(text, "--columns", "z", expected_status=2)


def test_cluster_reads_stdin_and_escapes_output_for_ascii_console():
    text, environment = "größe\n1\n2\n".encode(), os.environ | {"PYTHONIOENCODING": "ascii"}
    stdout = subprocess.check_output([*COMMAND, "-"], input=text, env=environment, cwd=ROOT)
    assert b"Read 2 rows and 1 column: gr\\xf6\\xdfe." in stdout


def test_cluster_prints_no_error_on_broken_pipe():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "-"], cwd=ROOT, **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"1\n2\n")
        process.stdin.close()
        assert process.stderr.read() == b""


def test_cluster_exits_with_status_130_on_keyboard_interrupt(monkeypatch, capsys):
    def raise_keyboard_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(k_search, "iter_sweep", raise_keyboard_interrupt)
    assert (main(["cluster", str(TWELVE)]), capsys.readouterr()) == (130, ("", ""))


@given(
    draw_points(max_n=9),
    st.sampled_from(["euclidean", "manhattan", "hamming"]),
    st.sampled_from([[], ["--json"], ["--trace"], ["-k", "1"], ["--max-k", "1"]]),
)
def test_cluster_succeeds_on_any_small_table(tmp_path_factory, rows, metric, arguments):
    path = tmp_path_factory.getbasetemp() / "small.csv"
    path.write_text(format_csv(rows))
    assert main(["cluster", str(path), "--no-header", "--metric", metric, *arguments]) == 0
