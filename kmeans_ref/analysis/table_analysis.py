"""Preprocess a table, select k, cluster the rows, and evaluate the result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import ne

from kmeans_ref.analysis.column_scales import (
    DominantColumn,
    compute_separations,
    find_dominant_column,
)
from kmeans_ref.analysis.ground_truth import TruthComparison, compare_with_truth, get_truth_column
from kmeans_ref.analysis.logarithms import is_skewed
from kmeans_ref.analysis.multimodality import Modality
from kmeans_ref.analysis.profiles import ClusterProfile, compute_profiles
from kmeans_ref.analysis.progress import ProgressCallback, ignore_progress
from kmeans_ref.analysis.table_clustering import (
    AnalysisOptions,
    TableClustering,
    cluster_table,
    has_single_mode,
)
from kmeans_ref.evaluation.model_selection import WEAK_ELBOW_STRENGTH, elbow, elbow_strengths
from kmeans_ref.fast.lloyd import group_indices
from kmeans_ref.tables.table import Table

STRONG_SKEWNESS = 2
MAX_DECISIVE_COLUMNS = 30  # the number of most separating columns that are tested for skewness


@dataclass(kw_only=True, eq=False, repr=False)
class TableAnalysis(TableClustering):
    """The result of `analyze_table`: a clustering and its evaluation."""

    dominant_column: DominantColumn | None
    sweep_silhouettes: list[float | None]
    elbow_k: int | None
    elbow_strengths: dict[int, float]
    profiles: list[ClusterProfile]
    separations: list[float]  # for each column, the fraction of its dispersion between clusters
    bss_fraction: float | None  # BSS / TSS, under the Euclidean metric
    skewed_column_names: list[str]  # set if they decide the result
    silhouettes: list[float] | None  # one for each index in `scorer.sample`
    mean_silhouette: float | None
    truth_comparison: TruthComparison | None

    @property
    def has_cluster_evidence(self) -> bool | None:
        """Whether the rows have several modes or an elbow; None if that is undecided."""
        if self.modality is None:
            return None
        if self.modality is Modality.MULTIMODAL or self.elbow_k:
            return True
        return False if has_single_mode(self.modality, self.hopkins_test) else None

    @property
    def column_ranking(self) -> list[int]:
        """The positions of the columns, in order of decreasing separation."""
        return sorted(range(len(self.separations)), key=lambda j: -self.separations[j])

    @property
    def dropped_row_indices(self) -> list[int]:
        """The indices of the rows that were not clustered."""
        return sorted(set(range(len(self.table.text_table.rows))) - set(self.table.row_indices))

    @property
    def incomplete_row_indices(self) -> list[int]:
        """The indices of the rows that were dropped because of a missing value."""
        return sorted(set(self.dropped_row_indices) - set(self.outlier_row_indices))

    @property
    def weak_elbow_ks(self) -> list[int]:
        """The values of k whose elbow strength is at least `WEAK_ELBOW_STRENGTH`."""
        return [k for k, value in self.elbow_strengths.items() if value >= WEAK_ELBOW_STRENGTH]

    @property
    def reassignment_counts(self) -> list[int]:
        """The number of changed labels in each iteration of `trace` after the first."""
        return [sum(map(ne, old.labels, new.labels)) for old, new in pairwise(self.trace)]


def analyze_table(
    table: Table, options: AnalysisOptions, on_progress: ProgressCallback = ignore_progress
) -> TableAnalysis:
    r"""Cluster `table` with `options`, passing a message to `on_progress` at each stage.

    >>> from kmeans_ref.tables.read_options import ReadOptions
    >>> from kmeans_ref.tables.table import build_table
    >>> from kmeans_ref.tables.text_table import parse_text_table
    >>> text_table = parse_text_table("x\n0\n1\n2\n50\n51\n52\n", ReadOptions())
    >>> analysis = analyze_table(build_table(text_table, ReadOptions()), AnalysisOptions())
    >>> analysis.k, analysis.result.cost
    (2, 4.0)
    """
    get_truth_column(table)  # raises for an invalid column before the search
    clustering = cluster_table(table, options, on_progress)
    table, space, result = clustering.table, clustering.prepared.space, clustering.result
    sweep, scorer, truth_column = clustering.sweep, clustering.scorer, get_truth_column(table)
    dispersions = compute_separations(space, group_indices(result.labels, clustering.k))
    between, totals = zip(*dispersions)
    has_bss = space.is_squared_euclidean and any(totals)
    suggests_log = space.is_norm and options.log is None
    return TableAnalysis(
        **vars(clustering),
        dominant_column=None
        if clustering.prepared.is_standardized or not space.is_norm
        else find_dominant_column(totals, table.column_names),
        profiles=compute_profiles(table.columns, clustering.log_offsets, space, result),
        separations=[part / total if total else 0.0 for part, total in dispersions],
        bss_fraction=max(0.0, 1 - result.cost / math.fsum(totals)) if has_bss else None,
        skewed_column_names=find_decisive_skewed_columns(table, between) if suggests_log else [],
        silhouettes=scorer.compute_silhouettes(result),
        mean_silhouette=scorer.compute_mean_silhouette(result),
        sweep_silhouettes=list(map(scorer.compute_mean_silhouette, sweep)),
        elbow_k=elbow(sweep) if sweep else None,
        elbow_strengths=elbow_strengths(sweep) if sweep else {},
        truth_comparison=compare_with_truth(*truth_column, result) if truth_column else None,
    )


def find_decisive_skewed_columns(table: Table, between: Sequence[float]) -> list[str]:
    """Return the skewed columns of `table`, if they have over half of the dispersion between the
    clusters and one is strongly skewed. `between` has that dispersion for each column.
    """
    columns = table.columns
    ranking = sorted(range(len(columns)), key=lambda j: -between[j])[:MAX_DECISIVE_COLUMNS]
    skewed = [j for j in ranking if is_skewed(columns[j])]
    is_decisive = 2 * sum(between[j] for j in skewed) > sum(between[j] for j in ranking)
    if not is_decisive or not any(is_skewed(columns[j], STRONG_SKEWNESS) for j in skewed):
        return []
    return [table.column_names[j] for j in skewed]
