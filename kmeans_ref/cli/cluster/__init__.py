"""`kmeans-ref cluster FILE`: read a table, select k, and report the clusters."""

import argparse
import sys
lazy import json

from kmeans_ref.analysis.table_analysis import analyze_table
from kmeans_ref.analysis.table_clustering import AnalysisOptions
from kmeans_ref.cli.cluster.export import build_json_report, validate_output_paths, write_plot
from kmeans_ref.cli.formatting import show_progress
from kmeans_ref.cli.options import add_table_arguments, build_read_options, parse_positive_integer
from kmeans_ref.fast.metrics import METRICS
from kmeans_ref.tables.table import read_table
lazy from kmeans_ref.cli.cluster.labels_file import write_labels
lazy from kmeans_ref.cli.cluster.text_report import format_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `cluster` to `parser`."""
    parser.add_argument(
        "file", metavar="FILE", help="a table such as a CSV or .xlsx file, or - for standard input"
    )
    parser.add_argument(
        "-k", type=parse_positive_integer, help="the number of clusters (default: the elbow)"
    )
    parser.add_argument(
        "--max-k",
        type=parse_positive_integer,
        metavar="K",
        help="the largest k of the sweep (default: 10, or more while the silhouette increases)",
    )
    parser.add_argument(
        "--metric",
        choices=METRICS,
        default="euclidean",
        help="the distance metric; hamming is k-modes, for categorical data (default: euclidean)",
    )
    parser.add_argument(
        "--standardize",
        action=argparse.BooleanOptionalAction,
        help="scale each column to mean 0 and standard deviation 1 "
        "(default: if the column scales are imbalanced)",
    )
    parser.add_argument(
        "--log",
        action="append",
        nargs="?",
        metavar="A,B",
        help="cluster the logarithms of these columns (default: the skewed ones)",
    )
    outlier_group = parser.add_mutually_exclusive_group()
    outlier_group.add_argument(
        "--keep-outliers", action="store_true", help="also cluster the isolated, extreme rows"
    )
    outlier_group.add_argument(
        "--drop-outliers",
        action="store_true",
        help="also drop the rows that are far from their own centroid",
    )
    parser.add_argument(
        "--truth", metavar="COLUMN", help="exclude this column, and use it as the ground truth"
    )
    parser.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")
    parser.add_argument(
        "--trace",
        action="store_true",
        help="report each iteration of one unrefined run of Lloyd's algorithm",
    )
    parser.add_argument(
        "--labels",
        metavar="OUT.csv",
        help="write the table with a cluster column; - is standard output",
    )
    parser.add_argument("--plot", metavar="OUT.png", help="write a summary figure, as .png or .svg")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_table_arguments(parser)


def run_command(args: argparse.Namespace) -> int:
    """Run `cluster` with `args`, and return the exit status."""
    options = build_analysis_options(args)
    read_options = build_read_options(args, options.metric.categorical)
    if args.truth is not None:
        read_options = read_options._replace(truth=[args.truth])
    validate_output_paths(args)
    try:
        show_progress("reading the table")
        analysis = analyze_table(read_table(args.file, read_options), options, show_progress)
        if args.plot:
            write_plot(args.plot, analysis)
    finally:
        show_progress()

    if args.labels:
        write_labels(args.labels, analysis)
    if args.json:
        report = json.dumps(build_json_report(analysis, args))
    else:
        report = format_report(analysis, suggest_labels=not args.labels)
    print(report, file=sys.stderr if args.labels == "-" else sys.stdout)
    return 0


def build_analysis_options(args: argparse.Namespace) -> AnalysisOptions:
    """Convert the clustering options in `args` to `AnalysisOptions`."""
    metric = METRICS[args.metric]
    for option in "standardize", "drop_outliers", "log":
        if metric.categorical and getattr(args, option):
            flag = "--" + option.replace("_", "-")
            raise ValueError(f"{flag} requires numeric data, but --metric is {args.metric}")
    return AnalysisOptions(
        metric=metric,
        k=args.k,
        max_k=args.max_k,
        standardize=args.standardize,
        log=None if args.log is None else list(filter(None, args.log)),
        keep_outliers=args.keep_outliers,
        drop_outliers=args.drop_outliers,
        seed=args.seed,
        trace=args.trace,
    )
