"""Compute the silhouette and the Hopkins statistic, on a sample if the table is large.

Both use pairwise distances, so their running time is quadratic in the row count.
"""

from itertools import islice
from random import Random
from typing import NamedTuple

from kmeans_ref.analysis.progress import ProgressCallback
from kmeans_ref.clustering.result import Clustering
from kmeans_ref.evaluation.hopkins import drop_constant_columns, simulate_test
from kmeans_ref.fast.lloyd import group_indices
from kmeans_ref.fast.means import compute_mean
from kmeans_ref.fast.silhouettes import SilhouetteCache
from kmeans_ref.fast.spaces import Space, select_items
from kmeans_ref.sampling import iter_shuffled_indices

MAX_SILHOUETTE_ROWS = 1000
MIN_SILHOUETTE_ROWS_PER_CLUSTER = 5
MIN_HOPKINS_ROWS = 10
MAX_HOPKINS_ROWS = 500
MAX_HOPKINS_COLUMNS = 100
MAX_HOPKINS_CELLS = 3000
MAX_TAIL_COUNT = 6  # with this many of the 99 simulations, a tail's probability is above 0.05


def sample_indices(population_size: int, sample_size: int, rng: Random) -> list[int]:
    """Return at most `sample_size` distinct random indices below `population_size`, sorted."""
    return sorted(islice(iter_shuffled_indices(population_size, rng), sample_size))


class SilhouetteScorer:
    """Compute and cache silhouettes for clusterings of `space`, on one fixed sample of rows."""

    def __init__(self, space: Space, seed: int, on_progress: ProgressCallback) -> None:
        self.sample = sample_indices(len(space), MAX_SILHOUETTE_ROWS, Random(seed))
        self.silhouette_cache = SilhouetteCache(space, self.sample)
        self.on_progress = on_progress
        self.cache: dict[tuple[int, ...], list[float]] = {}

    def compute_silhouettes(self, result: Clustering) -> list[float] | None:
        """Return the silhouette of each sampled row in `result`, or None if it is undefined."""
        if result.labels not in self.cache:
            clusters = self.sample_clusters(result)
            if not 2 <= len(clusters) < len(result.labels):
                return None
            self.on_progress(f"computing the silhouette for k = {len(result.centroids)}")
            self.cache[result.labels] = self.silhouette_cache.compute_silhouettes(clusters)
        return self.cache[result.labels]

    def compute_mean_silhouette(self, result: Clustering) -> float | None:
        """Return the mean silhouette of `result` on the sample, or None if it is undefined."""
        silhouettes = self.compute_silhouettes(result)
        return compute_mean(silhouettes) if silhouettes else None

    def sample_clusters(self, result: Clustering) -> list[list[int]]:
        """Return the sampled row indices of each non-empty cluster of `result`.

        An undersampled cluster also gets its first rows, so it can be a row's nearest cluster.
        """
        labels = select_items(result.labels, self.sample)
        clusters = []
        for j, positions in enumerate(group_indices(labels, len(result.centroids))):
            cluster = list(select_items(self.sample, positions))
            if len(cluster) < MIN_SILHOUETTE_ROWS_PER_CLUSTER:
                indices = (index for index, label in enumerate(result.labels) if label == j)
                first_indices = islice(indices, MIN_SILHOUETTE_ROWS_PER_CLUSTER)
                cluster += [index for index in first_indices if index not in cluster]
            clusters.append(cluster)
        return list(filter(None, clusters))


class HopkinsTest(NamedTuple):
    """The Hopkins `statistic` and its `p_value`, computed on `sample_size` distinct rows."""

    statistic: float
    p_value: float
    sample_size: int
    distinct_row_count: int
    sampled_column_count: int | None  # None if every non-constant column was used


def run_hopkins_test(space: Space, seed: int, on_progress: ProgressCallback) -> HopkinsTest | None:
    """Test the clustering tendency of `space`, or return None if the test does not apply.

    Only distinct rows are used: a duplicate is a neighbor at distance 0, which inflates the result.
    """
    if not space.is_norm:
        return None
    varying_columns = [xs for xs in zip(*space.points) if xs != xs[:1] * len(xs)]
    column_indices = sample_indices(len(varying_columns), MAX_HOPKINS_COLUMNS, Random(seed))
    columns = [varying_columns[index] for index in column_indices]
    distinct_rows = list(dict.fromkeys(zip(*columns)))
    if len(distinct_rows) < MIN_HOPKINS_ROWS:
        return None
    on_progress("computing the Hopkins statistic")
    max_sample_size = min(MAX_HOPKINS_ROWS, MAX_HOPKINS_CELLS // len(columns))
    row_indices = sample_indices(len(distinct_rows), max_sample_size, Random(seed))
    sample = [distinct_rows[index] for index in row_indices]
    return HopkinsTest(
        *simulate_test(drop_constant_columns(sample), 99, Random(seed), MAX_TAIL_COUNT),
        sample_size=len(sample),
        distinct_row_count=len(distinct_rows),
        sampled_column_count=len(columns) if len(columns) < len(varying_columns) else None,
    )
