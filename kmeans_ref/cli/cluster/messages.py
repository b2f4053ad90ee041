"""The sentences of the `cluster` report. They are ASCII, except for text from the input file."""

from collections.abc import Iterator
from typing import NamedTuple

from kmeans_ref.analysis.multimodality import Modality
from kmeans_ref.analysis.sampled_scores import MIN_HOPKINS_ROWS
from kmeans_ref.analysis.table_analysis import TableAnalysis
from kmeans_ref.analysis.table_clustering import MAX_CLUSTERED_P_VALUE
from kmeans_ref.cli.cluster.input_messages import describe_input
from kmeans_ref.cli.formatting import format_count, format_list, format_number
from kmeans_ref.textbook.elbow import MIN_POINTS_PER_CLUSTER

MAX_SEPARATING_COLUMNS = 5
MAX_UNIFORM_P_VALUE = 0.95


class MetricTerms(NamedTuple):
    """The report's terms for the cost, the centroid and the spread under one metric."""

    cost: str
    centroid: str
    spread: str


METRIC_TERMS = {
    "euclidean": MetricTerms("WSS", "mean", "root mean square distance"),
    "manhattan": MetricTerms("cost", "median", "mean Manhattan distance"),
    "correlation": MetricTerms("cost", "mean", "mean correlation distance, 1 - r"),
    "hamming": MetricTerms("cost", "mode", "mean Hamming distance"),
}


def get_metric_terms(analysis: TableAnalysis) -> MetricTerms:
    """Return the report's terms for the metric of `analysis`."""
    return METRIC_TERMS[analysis.prepared.space.metric.name]


def collect_messages(analysis: TableAnalysis) -> list[str]:
    """Return every sentence of the report on `analysis`, in order."""
    return [
        *describe_missing_evidence(analysis),
        *describe_input(analysis),
        *describe_tendency(analysis),
        *describe_k_selection(analysis),
        *describe_clusters(analysis),
        *describe_separation(analysis),
        *describe_truth_comparison(analysis),
    ]


def describe_missing_evidence(analysis: TableAnalysis) -> Iterator[str]:
    """Yield the warning that opens the report if `analysis` has no evidence of clusters."""
    if analysis.has_cluster_evidence is False:
        yield "There is no evidence of clusters: the rows are consistent with a single mode."
        yield "The clusters below partition the rows, but their boundaries may be arbitrary."


def describe_tendency(analysis: TableAnalysis) -> Iterator[str]:
    """Yield the Hopkins statistic of `analysis`, and its evidence of clusters."""
    yield from describe_hopkins_test(analysis)
    if analysis.modality is Modality.MULTIMODAL:
        yield "The rows have more than one mode, which is evidence of clusters."
    elif analysis.modality is Modality.MULTIMODAL_LOGARITHMS and not analysis.has_cluster_evidence:
        yield "The rows have more than one mode only on a logarithmic scale; see --log."
    elif analysis.modality is Modality.FLAT and analysis.has_cluster_evidence is None:
        yield "The rows have no distinct modes, so any clusters overlap."


def describe_hopkins_test(analysis: TableAnalysis) -> Iterator[str]:
    """Yield the Hopkins statistic of `analysis`, its sample, and its interpretation."""
    test, row_count = analysis.hopkins_test, len(analysis.prepared.space)
    if test is None:
        if analysis.prepared.space.is_norm:
            yield f"The Hopkins statistic requires at least {MIN_HOPKINS_ROWS} distinct rows."
        return

    details = f"p = {test.p_value:.2f}"
    if test.sampled_column_count or test.sample_size < row_count:
        noun = "rows" if test.distinct_row_count == row_count else "distinct rows"
        sample = f"the {test.distinct_row_count:,} {noun}"
        if test.sample_size < test.distinct_row_count:
            sample = f"a sample of {test.sample_size:,} of {sample}"
        if test.sampled_column_count:
            sample += f" and {test.sampled_column_count} of the columns"
        details += f", on {sample}"
    yield f"Hopkins {test.statistic:.2f} ({details}): {interpret_p_value(test.p_value)}."


def interpret_p_value(p_value: float) -> str:
    """Return the interpretation of the Hopkins `p_value`."""
    if p_value <= MAX_CLUSTERED_P_VALUE:
        return "more clustered than uniform noise, consistent with one or more clusters"
    if p_value <= MAX_UNIFORM_P_VALUE:
        return "no more clustered than uniform noise, so any clusters may be arbitrary"
    return (
        "more regularly spaced than uniform noise; rounded values can cause this and mask clusters"
    )


def describe_k_selection(analysis: TableAnalysis) -> Iterator[str]:
    """Yield the selected k of `analysis` and the criterion that selected it."""
    k = analysis.k
    if analysis.elbow_k in analysis.elbow_strengths:
        strength = analysis.elbow_strengths[k]
        yield f"The elbow is at k = {k}: its gain is {strength:.1f} times that of k = {k + 1}."
    elif analysis.elbow_k:
        yield f"The elbow is at k = {k}, which fits the rows exactly."
    elif analysis.sweep:
        yield from describe_missing_elbow(analysis)


def describe_missing_elbow(analysis: TableAnalysis) -> Iterator[str]:
    """Yield the weak elbow candidates of `analysis`, and the k selected without an elbow."""
    max_k = len(analysis.sweep)
    max_candidate_k = len(analysis.prepared.space) // MIN_POINTS_PER_CLUSTER
    message = "There is no clear elbow"
    if max_k > max_candidate_k + 1:
        message += f" with at least {MIN_POINTS_PER_CLUSTER} rows per cluster"
    if candidates := [f"k = {k}" for k in analysis.weak_elbow_ks]:
        noun = "candidates" if len(candidates) > 1 else "candidate"
        message += f" (weak {noun}: {format_list(candidates)})"
    yield f"{message}."

    if analysis.is_rising_at_limit:
        yield f"The silhouette is still rising at k = {max_k}, the largest k tried."
        remedy = "Pass -k" if max_k >= max_candidate_k else "Pass -k, or increase --max-k"
        yield f"No k was selected; k = {analysis.k} is shown only as an example. {remedy}."
        return
    if analysis.has_cluster_evidence is False:
        yield f"No k was selected; k = {analysis.k}, with the highest silhouette, is an example."
        return
    reason = "which has the highest silhouette" if analysis.k > 1 else "as no k has a silhouette"
    remedy = "Override it with -k"
    if max_k <= max_candidate_k:
        remedy += ", or increase --max-k"
    yield f"Selected k = {analysis.k}, {reason}. {remedy}."


def describe_clusters(analysis: TableAnalysis) -> Iterator[str]:
    """Yield the cost, silhouette and empty-cluster count of `analysis.result`."""
    cost_name, cost = get_metric_terms(analysis).cost, format_number(analysis.result.cost)
    has_silhouette = analysis.mean_silhouette is not None
    message = f"{format_count(analysis.k, 'cluster')}: {cost_name} {cost}"
    if analysis.prepared.is_standardized:
        message += " (standardized)"
    if analysis.bss_fraction is not None:
        message += f", BSS / TSS {analysis.bss_fraction:.1%}"
    if has_silhouette:
        message += f", silhouette {analysis.mean_silhouette:.2f}"
    yield f"{message}."

    if analysis.sweep:
        refined_cost = format_number(analysis.sweep[analysis.k - 1].cost)
        if refined_cost != cost:
            yield (
                "This single run converged to a local minimum. "
                f"Without --trace, the {cost_name} is {refined_cost}."
            )
    sample_size = len(analysis.scorer.sample)
    if sample_size < len(analysis.prepared.space) and (analysis.sweep or has_silhouette):
        yield f"Silhouettes are computed on a sample of {sample_size:,} rows."
    if empty_count := analysis.result.sizes.count(0):
        empty_clusters = format_count(empty_count, "empty cluster")
        yield f"Fewer clusters fit the rows exactly, so the result has {empty_clusters}."


def describe_separation(analysis: TableAnalysis) -> Iterator[str]:
    """Yield the columns that separate the clusters of `analysis`, and whether they are skewed."""
    names, separations = analysis.table.column_names, analysis.separations
    if len(names) > 1 and analysis.k > 1:
        columns = [f"{names[j]} {separations[j]:.0%}" for j in analysis.column_ranking]
        measure = "variance" if analysis.bss_fraction is not None else "dispersion"
        yield (
            f"Fraction of each column's {measure} that is between clusters: "
            f"{format_list(columns, MAX_SEPARATING_COLUMNS)}."
        )
    if analysis.skewed_column_names:
        yield (
            f"Skewed columns decide this result: {format_list(analysis.skewed_column_names)}. "
            "Consider --log."
        )


def describe_truth_comparison(analysis: TableAnalysis) -> Iterator[str]:
    """Yield the agreement of `analysis.result` with the ground truth, if there is one."""
    if comparison := analysis.truth_comparison:
        yield (
            f"Ground truth {comparison.column_name}: adjusted Rand index "
            f"{comparison.adjusted_rand:.2f}, with {comparison.labeling_errors:,} of "
            f"{format_count(comparison.row_count, 'row')} misassigned."
        )
