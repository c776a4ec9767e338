"""The design matrix of an additive model, with a bitset for each rule."""

from typing import NamedTuple

import numpy as np

from sklearn_logic._utils.bitset import pop_lowest_bit, unpack_bits
from sklearn_logic._utils.jit import inline, kernel, unsigned

_WORD_BITS = 64
_WORDS_PER_TILE = 32  # So that the values of a tile stay in the first cache.


class Column(NamedTuple):
    """The indicator of a bitset; or, with an empty bitset, ``values`` (n_samples,)."""

    bitset: np.ndarray
    values: np.ndarray | None = None


class Columns(NamedTuple):
    """Several columns, of which the first is the indicator of all samples.

    Attributes
    ----------
    bitsets : ndarray of shape (n_columns, n_words)
        The bitset of each.
    values : dict
        The values of those that are not indicators, by index.
    """

    bitsets: np.ndarray
    values: dict[int, np.ndarray]

    def get_column(self, column_idx: int) -> Column:
        """Return one column."""
        return Column(self.bitsets[column_idx], self.values.get(column_idx))

    def append(self, column: Column) -> Columns:
        """Return a copy with another column last."""
        values = (
            self.values
            if column.values is None
            else self.values | {len(self.bitsets): column.values}
        )
        return Columns(np.concatenate([self.bitsets, column.bitset[None]]), values)

    def take(self, indices: np.ndarray) -> Columns:
        """Return some of the columns."""
        values = {
            new: self.values[old]
            for new, old in enumerate(indices.tolist())
            if old in self.values
        }
        return Columns(self.bitsets[indices], values)

    def multiply_vector(
        self, vector: np.ndarray, mask: np.ndarray | None = None
    ) -> np.ndarray:
        """Return each column's product with a vector that is 0 outside a bitset."""
        sums, mask = (
            np.zeros(len(self.bitsets)),
            self.bitsets[0] if mask is None else mask,
        )
        _sum_by_bitset(self.bitsets, mask, vector, np.empty(_WORD_BITS), sums)
        for column_idx, values in self.values.items():
            sums[column_idx] = values @ vector
        return sums

    def compute_gram_row(self, column: Column, weight: np.ndarray) -> np.ndarray:
        """Return the weighted products of ``column`` with these, then with itself."""
        if column.values is not None:
            vector = weight * column.values
            return np.append(self.multiply_vector(vector), vector @ column.values)
        if self.values:
            weight = weight * unpack_bits(column.bitset, len(weight))
        products = self.multiply_vector(weight, column.bitset)
        return np.append(products, products[0])

    def compute_gram_matrix(self, weight: np.ndarray) -> np.ndarray:
        """Return the weighted products of all pairs of columns."""
        gram = np.zeros((len(self.bitsets),) * 2)
        _fill_gram_matrix(self.bitsets, weight, np.empty(_WORD_BITS), gram)
        for column_idx in self.values:
            row = self.compute_gram_row(self.get_column(column_idx), weight)[:-1]
            gram[column_idx] = gram[:, column_idx] = row
        return gram

    def add_combination(
        self, coefficients: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """Return ``scores`` plus the columns times ``coefficients``."""
        scores = scores.copy()
        _add_by_bitset(self.bitsets, coefficients, scores)
        for column_idx, values in self.values.items():
            scores += coefficients[column_idx] * values
        return scores


def sum_column(column: Column, vector: np.ndarray) -> float:
    """Return the product of one column with a vector."""
    if column.values is not None:
        return float(column.values @ vector)
    return float(Columns(column.bitset[None], {}).multiply_vector(vector)[0])


@inline
def _sum_tile(
    bitset: np.ndarray,
    mask: np.ndarray,
    start: int,
    vector: np.ndarray,
    lanes: np.ndarray,
) -> float:
    """Sum ``vector`` over two bitsets, in the tile that begins at word ``start``.

    ``lanes`` (64,) is a buffer of one sum for each bit, which lets the loop vectorize.
    """
    total, n_full_words = 0.0, len(vector) // _WORD_BITS
    for bit in range(_WORD_BITS):
        lanes[bit] = 0.0
    for word_idx in range(start, min(start + _WORDS_PER_TILE, len(bitset))):
        word = bitset[word_idx] & mask[word_idx]
        if word_idx == n_full_words:
            while word:
                sample_idx, word = pop_lowest_bit(word, word_idx)
                total += vector[sample_idx]
        elif word:
            offset = unsigned(_WORD_BITS * word_idx)
            for bit in range(_WORD_BITS):
                value = vector[offset + unsigned(bit)]
                lanes[bit] += value if word >> unsigned(bit) & unsigned(1) else 0.0
    for bit in range(8):
        total += (
            (lanes[bit] + lanes[bit + 8]) + (lanes[bit + 16] + lanes[bit + 24])
        ) + ((lanes[bit + 32] + lanes[bit + 40]) + (lanes[bit + 48] + lanes[bit + 56]))
    return total


@kernel
def _sum_by_bitset(
    bitsets: np.ndarray,
    mask: np.ndarray,
    vector: np.ndarray,
    lanes: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to ``sums`` (n_bitsets,) the sum of ``vector`` over each masked bitset."""
    for start in range(0, len(mask), _WORDS_PER_TILE):
        for idx in range(len(bitsets)):
            sums[idx] += _sum_tile(bitsets[idx], mask, start, vector, lanes)


@kernel
def _fill_gram_matrix(
    bitsets: np.ndarray, weight: np.ndarray, lanes: np.ndarray, gram: np.ndarray
) -> None:
    """Add to ``gram`` the sum of ``weight`` over each intersection of two bitsets."""
    for start in range(0, bitsets.shape[1], _WORDS_PER_TILE):
        for row in range(len(bitsets)):
            for column in range(row + 1):
                gram[row, column] += _sum_tile(
                    bitsets[row], bitsets[column], start, weight, lanes
                )
                gram[column, row] = gram[row, column]


@kernel
def _add_by_bitset(
    bitsets: np.ndarray, coefficients: np.ndarray, scores: np.ndarray
) -> None:
    """Add each of ``coefficients`` to the ``scores`` (n_samples,) in its bitset."""
    n_full_words = len(scores) // _WORD_BITS
    for word_idx in range(bitsets.shape[1]):
        offset = unsigned(_WORD_BITS * word_idx)
        for idx in range(len(bitsets)):
            word, coefficient = bitsets[idx, word_idx], coefficients[idx]
            if word_idx == n_full_words:
                while word:
                    sample_idx, word = pop_lowest_bit(word, word_idx)
                    scores[sample_idx] += coefficient
            elif word:
                for bit in range(_WORD_BITS):
                    scores[offset + unsigned(bit)] += (
                        coefficient if word >> unsigned(bit) & unsigned(1) else 0.0
                    )
