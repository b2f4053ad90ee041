"""`Clustering`, the result type of every clustering function."""

import math
import reprlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import override
lazy from html import escape

from kmeans_ref.fast.lloyd import Run, assign, group_indices
from kmeans_ref.fast.spaces import ColumnNames, build_space
from kmeans_ref.textbook.distances import Metric, Point
from kmeans_ref.validation.dataframes import align_columns
from kmeans_ref.validation.scalars import ArrayLike
from kmeans_ref.validation.spaces import validate_centroids, validate_space

MAX_HTML_CLUSTERS = 20
MAX_HTML_CELLS = 23  # per table row: the cluster index, size and cost, and 20 coordinates


@dataclass(frozen=True)
class Clustering:
    """A partition of `points`, in which point i is assigned to `centroids[labels[i]]`.

    >>> from kmeans_ref import converge
    >>> result = converge([0, 2, 10], [1, 10])
    >>> result
    <Clustering of 3 points: k = 2, sizes (2, 1), euclidean cost 2>
    >>> result.labels, result.costs, result.rows(0), result.predict([7])
    ((0, 0, 1), (2.0, 0.0), [0, 1], (1,))
    """

    points: tuple[Point, ...]
    centroids: tuple[Point, ...]
    labels: tuple[int, ...]
    metric: Metric
    columns: ColumnNames | None = field(default=None, compare=False)  # set for data frame input

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The number of points in each cluster."""
        return tuple(map(len, group_indices(self.labels, len(self.centroids))))

    @cached_property
    def costs(self) -> tuple[float, ...]:
        """The cost of each cluster under `metric`."""
        space = build_space(self.points, self.metric)
        clusters = group_indices(self.labels, len(self.centroids))
        return tuple(
            space.select_rows(rows).compute_total_cost(centroid)
            for rows, centroid in zip(clusters, self.centroids)
        )

    @property
    def cost(self) -> float:
        """The sum of `costs`. For the Euclidean metric, this is the WSS."""
        return math.fsum(self.costs)

    def rows(self, j: int) -> list[int]:
        """Return the row indices of cluster `j`, for `array[...]` or `frame.iloc[...]`."""
        k = len(self.centroids)
        if j not in range(k):
            raise ValueError(f"j is {j!r}, not a cluster index from 0 to {k - 1}")
        return [row for row, label in enumerate(self.labels) if label == j]

    def predict(self, points: ArrayLike) -> tuple[int, ...]:
        """Return the cluster index of each of `points`. Data frame columns are matched by name."""
        space = validate_space(align_columns(points, self.columns, "points"), self.metric)
        return assign(space, validate_centroids(self.centroids, space))

    @override
    def __repr__(self) -> str:
        return f"<{self._format_summary()}>"

    def _format_summary(self) -> str:
        return (
            f"Clustering of {len(self.points)} points: k = {len(self.centroids)}, "
            f"sizes {reprlib.repr(self.sizes)}, {self.metric.name} cost {self.cost:.6g}"
        )

    def _repr_html_(self) -> str:
        """Return an HTML table of each cluster's size, cost and centroid, for notebooks."""
        column_names = self.columns or range(len(self.points[0]))
        rows = [format_html_row("th", ["cluster", "size", "cost", *column_names])]
        for j, centroid in enumerate(self.centroids[:MAX_HTML_CLUSTERS]):
            rows.append(format_html_row("td", [j, self.sizes[j], self.costs[j], *centroid]))
        if len(self.centroids) > MAX_HTML_CLUSTERS:
            rows.append(format_html_row("td", ["…"]))
        caption = f"<caption>{escape(self._format_summary())}</caption>"
        # These classes stop MathJax from parsing dollar signs in column names as formulas.
        return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{"".join(rows)}</table>'


def format_html_row(tag: str, values: list[object]) -> str:
    """Return a `<tr>` with one `tag` cell for each of `values`, truncated at `MAX_HTML_CELLS`."""
    cells = [f"{value:.6g}" if isinstance(value, float) else str(value) for value in values]
    if len(cells) > MAX_HTML_CELLS:
        cells = [*cells[:MAX_HTML_CELLS], "…"]
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def build_clustering(run: Run) -> Clustering:
    """Return the current state of `run` as a `Clustering`."""
    space = run.space
    return Clustering(space.points, run.centroids, run.labels, space.metric, space.columns)
