"""Cluster the rows of a table without its outliers, selecting k unless it is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from kmeans_ref.analysis.k_search import KSearch
from kmeans_ref.analysis.logarithms import LogOffsets, apply_logarithms, select_log_offsets
from kmeans_ref.analysis.multimodality import Modality, classify_modality
from kmeans_ref.analysis.outlier_rows import (
    find_distant_rows,
    find_extreme_rows,
    find_isolated_rows,
)
from kmeans_ref.analysis.preparation import PreparedRows, prepare_rows
from kmeans_ref.analysis.progress import ProgressCallback
from kmeans_ref.analysis.reconstruction import MAX_DISTANT_FRACTION, confirm_column_outliers
from kmeans_ref.analysis.sampled_scores import HopkinsTest, SilhouetteScorer, run_hopkins_test
from kmeans_ref.clustering.result import Clustering
from kmeans_ref.clustering.seeding import greedy_plus_plus
from kmeans_ref.fast.metrics import EUCLIDEAN
from kmeans_ref.fast.spaces import get_space_class
from kmeans_ref.tables.table import Table, select_rows
from kmeans_ref.textbook.distances import Metric
lazy from kmeans_ref.clustering.lloyd import lloyd

MAX_CLUSTERED_P_VALUE = 0.05  # for the Hopkins statistic
MAX_ISOLATION_ROUNDS = 2  # the number of additional searches after a cluster of one outlier
MIN_ROWS_PER_CLUSTER = 5  # with fewer on average, a cluster of one row is expected
# In interquartile ranges of a cluster's distances. `--drop-outliers` drops a row outside the first
# fence, and restores it if the new clustering has it inside the second.
DROP_FENCE = 1.5
RESTORE_FENCE = 1.0


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions:
    """The parameters of `cluster_table`."""

    metric: Metric = EUCLIDEAN
    k: int | None = None  # None selects k from a sweep
    max_k: int | None = None  # None extends the sweep while the silhouette increases
    standardize: bool | None = None  # None standardizes if the column scales are imbalanced
    log: Sequence[str] | None = None  # the columns to take logarithms of; empty for the skewed ones
    keep_outliers: bool = False
    drop_outliers: bool = False
    seed: int = 0
    trace: bool = False  # the result is one unrefined run of Lloyd's algorithm


@dataclass(kw_only=True, eq=False, repr=False)
class TableClustering:
    """The result of `cluster_table`. Row indices refer to `table.text_table.rows`."""

    options: AnalysisOptions
    table: Table  # without the outliers
    outlier_row_indices: list[int]
    log_offsets: LogOffsets
    prepared: PreparedRows
    modality: Modality | None  # None if the test does not apply
    hopkins_test: HopkinsTest | None
    scorer: SilhouetteScorer
    sweep: list[Clustering]  # empty if the options specify k
    is_rising_at_limit: bool  # the silhouette is highest at the last k of `sweep`
    k: int
    result: Clustering
    trace: list[Clustering]


def cluster_table(
    table: Table, options: AnalysisOptions, on_progress: ProgressCallback
) -> TableClustering:
    """Cluster `table` with `options`, passing a message to `on_progress` at each stage."""
    if options.k and options.k > len(table.row_indices):
        raise ValueError(
            f"-k is {options.k}, which exceeds the row count of {len(table.row_indices)}"
        )
    clusterer = TableClusterer(table, options, on_progress)
    if get_space_class(options.metric).is_norm and not options.keep_outliers:
        clustering = clusterer.cluster_without_isolated_rows()
    else:
        clustering = clusterer.cluster_rows()
    return clusterer.drop_distant_rows(clustering) if options.drop_outliers else clustering


def has_single_mode(modality: Modality | None, hopkins_test: HopkinsTest | None) -> bool:
    """Return whether `modality` and `hopkins_test` indicate rows without clusters.

    Flat rows may be overlapping clusters, unless the Hopkins statistic calls them uniform.
    """
    is_uniform = not hopkins_test or hopkins_test.p_value > MAX_CLUSTERED_P_VALUE
    return modality is Modality.UNIMODAL or (modality is Modality.FLAT and is_uniform)


class TableClusterer:
    """Cluster `table` repeatedly, as the set of `outliers` changes. They index `table.points`."""

    def __init__(self, table: Table, options: AnalysisOptions, on_progress: ProgressCallback):
        self.table, self.options, self.on_progress = table, options, on_progress
        self.log_offsets = {} if options.log is None else select_log_offsets(table, options.log)
        self.columns = apply_logarithms(table.columns, self.log_offsets)
        self.row_count = len(table.row_indices)
        self.outliers: set[int] = set()

    def list_inliers(self) -> list[int]:
        """Return the indices of the points that are not in `outliers`."""
        return [index for index in range(self.row_count) if index not in self.outliers]

    def add_outliers(self, indices: set[int]) -> bool:
        """Add `indices` to `outliers` if at least k rows remain, and return whether any is new."""
        remaining_count = self.row_count - len(self.outliers | indices)
        if not indices or remaining_count < (self.options.k or 1):
            return False
        self.outliers |= indices
        return True

    def cluster_without_isolated_rows(self) -> TableClustering:
        """Cluster the rows, except those that would have a cluster of their own."""
        extreme_rows = find_extreme_rows(self.columns)
        self.add_outliers(confirm_column_outliers(self.columns, extreme_rows))
        clustering = self.cluster_rows()
        for _ in range(MAX_ISOLATION_ROUNDS):
            has_large_clusters = (
                len(clustering.result.labels) >= MIN_ROWS_PER_CLUSTER * clustering.k
            )
            if 1 not in clustering.result.sizes or not (
                has_large_clusters or self.options.drop_outliers
            ):
                break
            inliers = self.list_inliers()
            rows = find_isolated_rows(select_rows(self.columns, inliers), clustering.result.labels)
            indices = confirm_column_outliers(self.columns, {inliers[row] for row in rows})
            if not self.add_outliers(indices):
                break
            clustering = self.cluster_rows()
        return clustering

    def drop_distant_rows(self, clustering: TableClustering) -> TableClustering:
        """Cluster the rows again, except the outliers of each cluster of `clustering`."""
        distant = self.select_distant(self.list_inliers(), clustering, DROP_FENCE)
        if len(distant) > MAX_DISTANT_FRACTION * len(clustering.table.row_indices):
            return clustering
        if not self.add_outliers(distant):
            return clustering
        while True:
            clustering = self.cluster_rows()
            restored = distant - self.select_distant(sorted(distant), clustering, RESTORE_FENCE)
            if not restored:
                return clustering
            distant -= restored
            self.outliers -= restored

    def select_distant(
        self, indices: list[int], clustering: TableClustering, fence: float
    ) -> set[int]:
        """Return the `indices` of the points outside the `fence` of their cluster."""
        space, result = clustering.prepared.space, clustering.result
        candidates = clustering.prepared.scale_rows(select_rows(self.columns, indices))
        rows = find_distant_rows(
            candidates, space.points, result.labels, result.centroids, space.metric, fence
        )
        return {indices[row] for row in rows}

    def cluster_rows(self) -> TableClustering:
        """Cluster the points that are not in `outliers`."""
        options, table, columns = self.options, self.table, self.columns
        metric, seed = options.metric, options.seed
        if self.outliers:
            table = table.select_points(self.list_inliers())
            columns = apply_logarithms(table.columns, self.log_offsets)
        prepared = prepare_rows(table, columns, metric, options.standardize)
        space = prepared.space
        modality = None
        if space.is_norm:
            modality = classify_modality(space.points, self.list_integer_steps(prepared), seed)
        hopkins_test = run_hopkins_test(space, seed, self.on_progress)

        search = KSearch(space, seed, self.on_progress)
        scorer = SilhouetteScorer(search.search_space, seed, self.on_progress)
        sweep: list[Clustering] = []
        if options.k:
            k = options.k
        else:
            can_extend = not has_single_mode(modality, hopkins_test)
            sweep, k = search.select_k(options.max_k, scorer.compute_mean_silhouette, can_extend)

        trace: list[Clustering] = []
        if options.trace:
            initial_centroids = greedy_plus_plus(space, k, metric=metric, seed=seed)
            trace = list(lloyd(space, initial_centroids, metric=metric))
            result = trace[-1]
        else:
            result = sweep[k - 1] if sweep else search.find_best_clustering(k)
        return TableClustering(
            options=options,
            table=table,
            outlier_row_indices=[self.table.row_indices[index] for index in sorted(self.outliers)],
            log_offsets=self.log_offsets,
            prepared=prepared,
            modality=modality,
            hopkins_test=hopkins_test,
            scorer=scorer,
            sweep=sweep,
            is_rising_at_limit=bool(sweep) and search.is_rising_at_limit,
            k=k,
            result=result,
            trace=trace,
        )

    def list_integer_steps(self, prepared: PreparedRows) -> list[float]:
        """Return, for each column, the length in `prepared.space` of 1 before standardization."""
        return [
            1 / scale.deviation if prepared.is_standardized and scale.deviation else 1.0
            for scale in prepared.scales
        ]
