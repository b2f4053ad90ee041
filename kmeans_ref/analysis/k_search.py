"""Compute a clustering for each k, and select k.

On a large table, only the selected clustering is iterated to an exact fixed point. A wide table
(many columns) is searched in a lower-dimensional embedding.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count, islice, pairwise
from random import Random

from kmeans_ref.analysis.progress import ProgressCallback, ignore_progress
from kmeans_ref.clustering.kmeans import find_best_run
from kmeans_ref.clustering.result import Clustering, build_clustering
from kmeans_ref.clustering.swaps import apply_swaps
from kmeans_ref.evaluation.model_selection import elbow, elbow_strengths, iter_sweep
from kmeans_ref.fast.lloyd import Run
from kmeans_ref.fast.seeding import add_centroid, greedy_plus_plus
from kmeans_ref.fast.spaces import Space, build_space
from kmeans_ref.fast.tiles import TiledSpace
from kmeans_ref.textbook.elbow import MIN_POINTS_PER_CLUSTER
lazy from kmeans_ref.analysis.embedding import reduce_dimensions
lazy from kmeans_ref.clustering.lloyd import assign, converge, update

DEFAULT_MAX_K = 10
EXTENDED_MAX_K = 40  # the limit of a search that continues while the silhouette rises
MAX_CELLS_FOR_EXTRA_STARTS = 1000
LARGE_TABLE_ROWS, LARGE_TABLE_CELLS = 600, 5000  # a large table exceeds both
LARGE_TABLE_FAILED_SWAPS = 2  # for each k of the sweep
ROWS_PER_PROGRESS_MESSAGE = 1_000_000  # summed over the assignment steps

type SilhouetteFunction = Callable[[Clustering], float | None]


class KSearch:
    """Search for clusterings of `space`."""

    is_rising_at_limit = False  # whether `select_k` ended with the highest silhouette at its last k

    def __init__(
        self, space: Space, seed: int, on_progress: ProgressCallback = ignore_progress
    ) -> None:
        self.space, self.seed, self.on_progress = space, seed, on_progress
        self.search_space = space
        if space.is_squared_euclidean and len(space.points[0]) > 2 * len(space):
            self.search_space = build_space(reduce_dimensions(space.points), space.metric)
        on_assignment = partial(report_step, on_progress, count(1), len(space))
        self.build_tiled_space = cache(
            partial(TiledSpace, self.search_space, on_assignment=on_assignment)
        )
        self.cell_count = len(space) * len(self.search_space.points[0])

    def get_tiled_space(self, max_k: int) -> TiledSpace:
        """Return the tiles for `max_k` clusters, which every k up to `EXTENDED_MAX_K` shares."""
        return self.build_tiled_space(max(EXTENDED_MAX_K, min(max_k, len(self.space))))

    def find_best_clustering(self, k: int) -> Clustering:
        """Return the result of `kmeans` for `k` clusters of `space`."""
        self.on_progress(f"clustering with k = {k}")
        rng = Random(self.seed)
        starts = 10 if self.cell_count <= MAX_CELLS_FOR_EXTRA_STARTS else 3
        run = find_best_run(partial(greedy_plus_plus, self.get_tiled_space(k), k, rng), starts, rng)
        if self.search_space is self.space:
            return build_clustering(run)
        centroids = update(self.space, run.labels, k)
        if assign(self.space, centroids) != run.labels:  # the embedding's rounding decided a tie
            return converge(self.space, centroids)
        return Clustering(self.space.points, centroids, run.labels, self.space.metric)

    def select_k(
        self, max_k: int | None, compute_silhouette: SilhouetteFunction, can_extend: bool = True
    ) -> tuple[list[Clustering], int]:
        """Return a clustering for each k up to `max_k`, and the selected k.

        That k is the elbow, or else has the highest silhouette. If `max_k` is None, the sweep ends
        at `DEFAULT_MAX_K`, or if `can_extend`, doubles up to `EXTENDED_MAX_K` while the silhouette
        still rises. Such a default limit is arbitrary, so it is not selected.
        """
        is_large = len(self.space) > LARGE_TABLE_ROWS and self.cell_count > LARGE_TABLE_CELLS
        iter_clusterings = iter_inexact_sweep if is_large else iter_sweep
        clusterings = iter_clusterings(self.get_tiled_space(max_k or 1), Random(self.seed))
        limit = DEFAULT_MAX_K
        if can_extend:
            limit = min(EXTENDED_MAX_K, len(self.space) // MIN_POINTS_PER_CLUSTER)
        sweep: list[Clustering] = []
        improved_ks: set[int] = set()
        # Replacing an entry of `sweep` can change the selection, so select again after each one.
        while True:
            k = self.extend_sweep(sweep, clusterings, max_k, limit, compute_silhouette)
            if k in improved_ks:
                return sweep, k
            improved_ks.add(k)
            sweep[k - 1] = self.find_best_clustering(k)

    def extend_sweep(
        self,
        sweep: list[Clustering],
        clusterings: Iterator[Clustering],
        max_k: int | None,
        limit: int,
        compute_silhouette: SilhouetteFunction,
    ) -> int:
        """Extend `sweep` from `clusterings`, and return its best k.

        It ends at `max_k`; or if that is None, doubles from `DEFAULT_MAX_K` up to `limit`.
        """
        last_k = max(len(sweep), max_k or DEFAULT_MAX_K)
        while True:
            for result in islice(clusterings, last_k - len(sweep)):
                sweep.append(result)
                self.on_progress(f"evaluated k = {len(sweep)} of {min(last_k, len(self.space))}")
            elbow_k = elbow(sweep)
            scores = [] if elbow_k else list(map(compute_silhouette, sweep))
            k = elbow_k or find_best_k(scores)
            self.is_rising_at_limit = not elbow_k and k == last_k > 1
            if max_k or not self.is_rising_at_limit:
                return k
            if last_k >= limit:
                return find_best_peak_k(scores) or find_strongest_bend_k(sweep)
            last_k = min(2 * last_k, limit)


def report_step(
    on_progress: ProgressCallback, steps: Iterator[int], row_count: int, k: int
) -> None:
    """Count an assignment of `row_count` rows to `k` centroids, and periodically report it."""
    if (step := next(steps)) % (1 + ROWS_PER_PROGRESS_MESSAGE // row_count) == 0:
        on_progress(f"assignment step {step:,}, with {k} centroids")


def find_best_k(scores: list[float | None]) -> int:
    """Return the k with the highest of `scores`, which start at k = 1; or 1 if all are None."""
    score_by_k = {k: score for k, score in enumerate(scores, start=1) if score is not None}
    return max(score_by_k, key=score_by_k.__getitem__, default=1)


def find_best_peak_k(scores: list[float | None]) -> int | None:
    """Return the k with the highest of `scores` that exceeds the next score, or None."""
    peaks = [a if a is not None and b is not None and a > b else None for a, b in pairwise(scores)]
    return find_best_k(peaks) if any(peak is not None for peak in peaks) else None


def find_strongest_bend_k(sweep: list[Clustering]) -> int:
    """Return the k of maximum elbow strength in `sweep`, however weak; or 2 if there is none."""
    strengths = elbow_strengths(sweep)
    return max(strengths, key=strengths.__getitem__, default=2)


def iter_inexact_sweep(tiled_space: TiledSpace, rng: Random) -> Iterator[Clustering]:
    """Yield a clustering of `tiled_space` for each k, like `iter_sweep` but not a fixed point.

    Each point is still assigned to its nearest centroid, and each cost is exact.
    """
    run = Run(tiled_space, tiled_space.space.points[:1]).converge()
    for k in range(1, len(tiled_space.space) + 1):
        if k > 1:
            run = apply_swaps(add_centroid(run, k, rng), rng, LARGE_TABLE_FAILED_SWAPS)
        exact_run = run.assign(run.centroids)
        result = build_clustering(exact_run)
        vars(result)["costs"] = exact_run.cluster_costs  # is faster than the cached property
        yield result
