"""Refinement: an inexact search by centroid swaps, then the *finish*, which is exact."""

from random import Random

from kmeans_ref.clustering.hartigan import apply_hartigan_moves
from kmeans_ref.clustering.inexact_lloyd import converge_inexactly
from kmeans_ref.clustering.swaps import MAX_FAILED_SWAPS, apply_swaps
from kmeans_ref.fast.lloyd import Run

FINAL_RELATIVE_GAIN = 1e-7  # smaller gains are left to the exact iteration


def refine_run(
    run: Run, max_cost: float, rng: Random, max_failed_swaps: int = MAX_FAILED_SWAPS
) -> Run:
    """Return a refined fixed point of at most `max_cost`, which `run` must not exceed."""
    refined = finish_run(apply_swaps(run, rng, max_failed_swaps))
    # An estimate can mistake a slightly worse run for a better one.
    return refined if refined.cost <= max_cost else finish_run(run.converge())


def finish_run(run: Run) -> Run:
    """Return the exact fixed point that `run` leads to, after Hartigan's moves if they apply."""
    run = converge_inexactly(run, relative_gain=FINAL_RELATIVE_GAIN).converge()
    has_moves = run.space.is_squared_euclidean and run.estimated_cost
    return apply_hartigan_moves(run) if has_moves else run
