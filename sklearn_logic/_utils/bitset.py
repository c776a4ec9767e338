"""Sets of samples or features, as uint64 arrays of shape (n_words,).

Sample ``i`` is bit ``i % 64`` of word ``i // 64``. Bits from ``n_samples`` on are 0.
"""

import numpy as np

from sklearn_logic._utils.intrinsics import count_leading_zeros, count_trailing_zeros
from sklearn_logic._utils.jit import inline, kernel, unsigned


def pack_bits(mask: np.ndarray) -> np.ndarray:
    """Convert a Boolean mask of shape (n_samples,) to a bitset."""
    packed = np.packbits(mask, bitorder="little")
    words = np.zeros(-(-len(packed) // 8), np.uint64)
    words.view(np.uint8)[: len(packed)] = packed
    return words


def make_full_bitset(n_members: int) -> np.ndarray:
    """Return the set of all indices below ``n_members``."""
    content = ((1 << n_members) - 1).to_bytes(-(-n_members // 64) * 8, "little")
    return np.frombuffer(bytearray(content), np.uint64)


def unpack_bits(bitset: np.ndarray, n_samples: int) -> np.ndarray:
    """Convert a bitset to a Boolean mask of shape (n_samples,)."""
    bits = np.unpackbits(bitset.view(np.uint8), count=n_samples, bitorder="little")
    return bits.view(bool)


@inline
def pop_lowest_bit(word: int, word_idx: int) -> tuple[int, int]:
    """Return the lowest sample index in a non-zero word, and the word without it."""
    sample_idx = unsigned(64 * word_idx + count_trailing_zeros(word))
    return sample_idx, word & (word - unsigned(1))


@inline
def has_member(bitset: np.ndarray, member: int) -> bool:
    """Test whether ``member`` is in the set."""
    return bitset[unsigned(member >> 6)] >> unsigned(member & 63) & unsigned(1) != 0


@inline
def add_member(bitset: np.ndarray, member: int) -> None:
    """Add ``member`` to the set."""
    bitset[unsigned(member >> 6)] |= unsigned(1) << unsigned(member & 63)


@inline
def remove_member(bitset: np.ndarray, member: int) -> None:
    """Remove ``member`` from the set, if it is there."""
    bitset[unsigned(member >> 6)] &= ~(unsigned(1) << unsigned(member & 63))


@inline
def find_next_member(bitset: np.ndarray, sample_idx: int) -> int:
    """Return the smallest member that is ``>= sample_idx``. One must exist."""
    word = bitset[unsigned(sample_idx >> 6)] >> unsigned(sample_idx & 63)
    while not word:
        sample_idx = (sample_idx | 63) + 1
        word = bitset[unsigned(sample_idx >> 6)]
    return sample_idx + count_trailing_zeros(word)


@inline
def find_previous_member(bitset: np.ndarray, sample_idx: int) -> int:
    """Return the largest member that is ``<= sample_idx``. One must exist."""
    word = bitset[unsigned(sample_idx >> 6)] << unsigned(63 - (sample_idx & 63))
    while not word:
        sample_idx = (sample_idx | 63) - 64
        word = bitset[unsigned(sample_idx >> 6)]
    return sample_idx - count_leading_zeros(word)


@inline
def sum_pairs_inline(
    bitset: np.ndarray, mask_bitset: np.ndarray, pairs: np.ndarray
) -> tuple[float, float]:
    """Sum the rows of ``pairs`` over the intersection of two bitsets.

    ``pairs`` has shape (n_samples, 2). Rows are added in ascending order.
    """
    first_sum = second_sum = 0.0
    for word_idx in range(len(bitset)):
        word = bitset[word_idx] & mask_bitset[word_idx]
        while word:
            sample_idx, word = pop_lowest_bit(word, word_idx)
            first_sum += pairs[sample_idx, 0]
            second_sum += pairs[sample_idx, 1]
    return first_sum, second_sum


@kernel
def sum_pairs(
    bitset: np.ndarray, mask_bitset: np.ndarray, pairs: np.ndarray
) -> tuple[float, float]:
    """Call `sum_pairs_inline` from Python."""
    return sum_pairs_inline(bitset, mask_bitset, pairs)


@kernel
def sum_pairs_per_bitset(
    bitsets: np.ndarray, mask_bitset: np.ndarray, pairs: np.ndarray, sums: np.ndarray
) -> None:
    """Apply `sum_pairs` to each row of ``bitsets``, of shape (n_bitsets, n_words).

    The results are written to ``sums``, of shape (2, n_bitsets).
    """
    for bitset_idx in range(len(bitsets)):
        sums[0, bitset_idx], sums[1, bitset_idx] = sum_pairs_inline(
            bitsets[bitset_idx], mask_bitset, pairs
        )
