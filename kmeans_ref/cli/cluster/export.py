"""Export the result of `cluster` as JSON and as a figure, and validate the output paths."""

import os
from argparse import Namespace
from contextlib import suppress
from importlib import import_module
from typing import Any
lazy from pathlib import Path

from kmeans_ref.analysis.ground_truth import TruthComparison
from kmeans_ref.analysis.table_analysis import TableAnalysis
from kmeans_ref.cli.cluster.messages import collect_messages
from kmeans_ref.cli.options import FORMAT_OPTION_TYPES
lazy from kmeans_ref.plot import summary

NON_CSV_EXTENSIONS = {
    *("xlsx", "xlsm", "xls", "ods", "numbers", "parquet", "feather", "json", "pkl", "npy", "npz"),
    *("html", "md", "pdf", "png", "svg", "zip", "gz"),
}


def validate_output_paths(args: Namespace) -> None:
    """Raise ValueError if `args.labels` or `args.plot` is invalid or would overwrite the input."""
    if args.labels == "-" and args.json:
        raise ValueError("--labels - and --json both use standard output; pass a path to --labels")
    labels_path = Path(args.labels) if args.labels not in (None, "-") else None
    if labels_path and labels_path.suffix.lower()[1:] in NON_CSV_EXTENSIONS:
        raise ValueError(
            f"--labels writes CSV, not {labels_path.suffix}; name it {labels_path.stem}.csv"
        )
    plot_path = Path(args.plot) if args.plot is not None else None
    for path in filter(None, (labels_path, plot_path)):
        if not path.parent.is_dir() or path.is_dir():
            raise ValueError(f"cannot write {path}: it must be a file in an existing directory")
        with suppress(OSError):  # a path that does not exist is not the input file
            if os.path.samestat(path.stat(), os.stat(0 if args.file == "-" else args.file)):
                raise ValueError(f"{path} is the input file; pass a different output path")
    if plot_path:
        if plot_path.suffix.lower() not in (".png", ".svg"):
            raise ValueError(f"--plot must be a .png or .svg path, not {args.plot}")
        try:
            import_module("kmeans_ref.plot")  # report a missing matplotlib before the analysis
        except ImportError as error:
            raise ValueError(str(error)) from None


def build_json_report(analysis: TableAnalysis, args: Namespace) -> dict[str, Any]:
    """Return `analysis` and the format options in `args` as the `cluster --json` object.

    The keys are a stored format, which `verify` and other programs read.
    """
    table, result, hopkins_test = analysis.table, analysis.result, analysis.hopkins_test
    format_options = {option: getattr(args, option) for option in FORMAT_OPTION_TYPES}
    scales = analysis.prepared.scales
    has_rescaled_centroids = (
        is_transformed(analysis) and not analysis.prepared.space.is_scale_invariant
    )
    original_centroids = [profile.centroid for profile in analysis.profiles]
    has_silhouette = analysis.mean_silhouette is not None
    sweep = [
        {"k": k, "cost": clustering.cost, "silhouette": analysis.sweep_silhouettes[k - 1]}
        for k, clustering in enumerate(analysis.sweep, start=1)
    ]
    trace = [
        {"centroids": iteration.centroids, "labels": iteration.labels, "cost": iteration.cost}
        for iteration in analysis.trace
    ]
    return {
        "rows": len(table.row_indices),
        "columns": table.column_names,
        "column_numbers": [index + 1 for index in table.column_indices],
        "ignored_columns": [table.text_table.column_names[i] for i in table.ignored_columns],
        "dropped_rows": [index + 1 for index in analysis.dropped_row_indices],
        "reading": {key: value for key, value in format_options.items() if value is not None},
        "metric": result.metric.name,
        "standardized": analysis.prepared.is_standardized,
        "k": analysis.k,
        "elbow": analysis.elbow_k,
        "labels": result.labels,
        "centroids": original_centroids if has_rescaled_centroids else result.centroids,
        "sizes": result.sizes,
        "spreads": [profile.spread for profile in analysis.profiles],
        "cost": result.cost,
        "silhouette": analysis.mean_silhouette,
        "silhouette_rows": len(analysis.scorer.sample) if has_silhouette else None,
        "hopkins": hopkins_test.statistic if hopkins_test else None,
        "hopkins_p_value": hopkins_test.p_value if hopkins_test else None,
        "hopkins_rows": hopkins_test.sample_size if hopkins_test else None,
        "sweep": sweep or None,
        "trace": trace or None,
        "truth": serialize_truth_comparison(analysis.truth_comparison),
        "notes": collect_messages(analysis),
        "outlier_rows": [index + 1 for index in analysis.outlier_row_indices],
        "log_offsets": [analysis.log_offsets.get(j) for j in range(len(scales))] or None,
        "means": [scale.mean for scale in scales] or None,
        "deviations": [scale.deviation for scale in scales] or None,
        "separations": analysis.separations,
        "bss_over_tss": analysis.bss_fraction,
        "evidence_of_clusters": analysis.has_cluster_evidence,
        "rising_at_limit": analysis.is_rising_at_limit,
    }


def is_transformed(analysis: TableAnalysis) -> bool:
    """Return whether `analysis` clustered the rows in other units than those of the table."""
    return analysis.prepared.is_standardized or bool(analysis.log_offsets)


def serialize_truth_comparison(comparison: TruthComparison | None) -> dict[str, Any] | None:
    """Return `comparison` as the value of the JSON key "truth"."""
    if comparison is None:
        return None
    return {
        "column": comparison.column_name,
        "rows": comparison.row_count,
        "adjusted_rand": comparison.adjusted_rand,
        "labeling_errors": comparison.labeling_errors,
        "counts": comparison.contingency_table,
    }


def write_plot(path: str, analysis: TableAnalysis) -> None:
    """Write a figure of the clusters, silhouettes and cost curve of `analysis` to `path`."""
    figure = summary(
        analysis.result,
        analysis.sweep or None,
        names=analysis.table.column_names,
        shown=analysis.table.points if is_transformed(analysis) else None,
        scores=analysis.silhouettes,
        sample=analysis.scorer.sample if analysis.silhouettes else None,
    )
    figure.savefig(path)
