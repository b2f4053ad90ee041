from hypothesis import given
from hypothesis import strategies as st

from kmeans_ref.fast.lanes import Lanes


@given(st.data(), st.integers(2, 8), st.integers(1, 20))
def test_lane_operations_equal_elementwise_operations(data, width, count):
    lanes = Lanes(count, width)
    values = st.integers(0, 3) | st.integers(0, 2**lanes.value_bits - 1)
    rows = data.draw(st.lists(st.tuples(*[values] * count), min_size=2, max_size=4))
    vectors, columns = list(map(lanes.pack, rows)), list(zip(*rows))

    minimum = lanes.compute_minimum(*vectors)
    assert lanes.unpack(minimum) == tuple(map(min, columns))
    assert list(lanes.unpack(minimum, 1)) == [min(column) % 256 for column in columns]
    assert lanes.sum(vectors[0]) == sum(rows[0])
    assert lanes.compute_bit_length(vectors[0]) == max(rows[0]).bit_length()
    assert lanes.unpack(lanes.shift_right(vectors[0], 3)) == tuple(x >> 3 for x in rows[0])

    tied_positions = [i for i, column in enumerate(columns) if column.count(min(column)) > 1]
    assert lanes.find_ties(vectors, minimum) == tied_positions
