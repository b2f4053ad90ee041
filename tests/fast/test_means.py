import statistics
from random import Random

from hypothesis import example, given
from hypothesis import strategies as st

from kmeans_ref.fast.means import compute_mean
from tests.strategies import SEEDS


@given(st.lists(st.floats(-1e150, 1e150), min_size=1))
@example([1.0, 1 + 2**-52, 1e-40, 0.0])
@example([0.1] * 3)
def test_compute_mean_equals_statistics_mean(values):
    assert compute_mean(values) == statistics.mean(values)


@given(SEEDS, st.sampled_from([1, 2**-1022, 2**-960, 1e140]), st.sampled_from([2, 3, 4, 6, 100]))
def test_compute_mean_rounds_near_tie_correctly(seed, unit, count):
    """The values are a few floats apart, and a tiny term decides a tie between two results."""
    rng = Random(seed)
    for _ in range(50):
        values = [unit * (1 + rng.randint(-9, 9) * 2**-52) for _ in range(count - 1)]
        values.append(unit * rng.choice([1, 0, 2**-130, -(2**-130)]))
        assert compute_mean(values) == statistics.mean(values)
