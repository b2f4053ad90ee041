"""A Python integer as a vector of small unsigned integers, each in a fixed-width field: a *lane*.

Adding two such integers, or multiplying one by a scalar, operates on every lane at once. The top
bit of a lane is its *guard bit*, which is 0 in a value. Subtracting b from a + guard cannot borrow
from the next lane, and leaves the guard bit set exactly where a ≥ b. So a comparison returns
*flags*: an integer in which only guard bits are set.
"""

import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate

IS_NONZERO = bytes(map(bool, range(256)))


class Lanes:
    """Operations on integers of `count` lanes, each `width` bytes wide (at most 8).

    >>> lanes = Lanes(count=3, width=2)
    >>> a, b = lanes.pack([1, 7, 4]), lanes.pack([5, 2, 4])
    >>> lanes.unpack(lanes.compute_minimum(3 * a, b)), lanes.sum(a + lanes.ones)
    ((3, 2, 4), 15)
    """

    def __init__(self, count: int, width: int) -> None:
        self.count, self.width = count, width
        self.value_bits = 8 * width - 1
        self.ones = int.from_bytes((1).to_bytes(width) * count)
        self.guards = self.ones << self.value_bits
        self.even_lanes = int.from_bytes((bytes(width) + b"\xff" * width) * (count // 2 + 1))
        # Each fold combines the high half of the lanes with the low half, until two lanes remain.
        shifts = [8 * width << level for level in range((count - 1).bit_length() - 1, 0, -1)]
        self.folds = [(shift, (1 << shift) - 1) for shift in shifts]

    def pack(self, values: Iterable[int]) -> int:
        """Return the integer whose lanes are `values`."""
        data = struct.pack(f"<{self.count}Q", *values)
        return int.from_bytes(resize_items(data, 8, self.width), "little")

    def unpack(self, packed: int, width: int = 8) -> Sequence[int]:
        """Return the lanes of `packed`, truncated to their lowest `width` bytes: 1, 2, 4 or 8."""
        data = packed.to_bytes(self.count * self.width, "little")
        if width == 1:
            return data[:: self.width]
        code = {2: "H", 4: "I", 8: "Q"}[width]
        return struct.unpack(f"<{self.count}{code}", resize_items(data, self.width, width))

    def compare(self, a: int, b: int) -> int:
        """Return the flags of the lanes in which `a` ≥ `b`."""
        return ((a | self.guards) - b) & self.guards

    def build_mask(self, flags: int) -> int:
        """Return all the value bits of the lanes whose guard bit is set in `flags`."""
        return flags - (flags >> self.value_bits)

    def compute_minimum(self, first: int, *others: int) -> int:
        """Return the lane-wise minimum of `first` and `others`."""
        guards, value_bits, minimum = self.guards, self.value_bits, first | self.guards
        for other in others:
            if flags := (minimum - other) & guards:
                minimum ^= (minimum ^ other) & (flags - (flags >> value_bits))
        return minimum ^ guards

    def shift_right(self, packed: int, bits: int) -> int:
        """Return each lane of `packed` divided by 2 ** `bits`, rounded down."""
        return (packed >> bits) & ((self.guards >> bits) - self.ones)

    def find_flagged(self, flags: int) -> list[int]:
        """Return the positions of the lanes whose guard bit is set in `flags`."""
        data = flags.to_bytes(self.count * self.width, "little") if flags else b""
        return find_nonzero(data[self.width - 1 :: self.width])

    def sum(self, packed: int) -> int:
        """Return the sum of the lanes of `packed`, adding pairs first to prevent an overflow."""
        total = (packed & self.even_lanes) + (packed >> 8 * self.width & self.even_lanes)
        for shift, mask in self.folds:
            total = (total >> shift) + (total & mask)
        return total

    def compute_bit_length(self, packed: int) -> int:
        """Return the bit length of the largest lane of `packed`."""
        for shift, mask in self.folds:
            packed = packed >> shift | packed & mask
        return max(divmod(packed, 2 << self.value_bits)).bit_length()

    def find_ties(self, vectors: Iterable[int], limit: int) -> list[int]:
        """Return the positions of the lanes in which two or more `vectors` are at most `limit`."""
        guarded_limit, at_least_one, at_least_two = limit | self.guards, 0, 0
        for vector in vectors:
            flags = guarded_limit - vector
            at_least_two |= at_least_one & flags
            at_least_one |= flags
        return self.find_flagged(at_least_two & self.guards)


def resize_items(data: bytes, old_width: int, new_width: int) -> bytearray:
    """Return the little-endian integers in `data`, truncated or padded to `new_width` bytes."""
    resized = bytearray(len(data) // old_width * new_width)
    for byte in range(min(old_width, new_width)):
        resized[byte::new_width] = data[byte::old_width]
    return resized


def find_nonzero(data: bytes) -> list[int]:
    """Return the positions of the nonzero bytes in `data`, without a loop over the other bytes."""
    *zero_runs, _ = data.translate(IS_NONZERO).split(b"\1")
    return [i + zero_count for i, zero_count in enumerate(accumulate(map(len, zero_runs)))]
