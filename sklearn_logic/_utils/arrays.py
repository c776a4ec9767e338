"""Small algorithms that NumPy lacks, or that kernels need without allocation."""

import numpy as np

from sklearn_logic._utils.jit import inline, subroutine


def make_read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view of ``array``."""
    view = array.view()
    view.setflags(write=False)
    return view


def extend_array(array: np.ndarray, length: int) -> np.ndarray:
    """Return ``array`` with at least ``length`` rows; new rows are uninitialized."""
    if length <= len(array):
        return array
    extended = np.empty((length, *array.shape[1:]), array.dtype)
    # As bytes, because NumPy is slow to copy records.
    extended[: len(array)].view(np.uint8)[:] = array.view(np.uint8)
    return extended


def find_run_starts(keys: np.ndarray) -> np.ndarray:
    """Return the indices at which a run of equal ``keys`` starts."""
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])


@subroutine
def sort_by_key(indices: np.ndarray, keys: np.ndarray) -> None:
    """Shell-sort ``indices`` in place by ``(keys[index], index)``."""
    stride = 1
    while stride < len(indices) // 3:
        stride = 3 * stride + 1
    while stride:
        for position in range(stride, len(indices)):
            index = indices[position]
            while position >= stride:
                previous = indices[position - stride]
                if keys[previous] < keys[index] or (
                    keys[previous] == keys[index] and previous < index
                ):
                    break
                indices[position] = previous
                position -= stride
            indices[position] = index
        stride //= 3


@inline
def bisect_left(sorted_values: np.ndarray, value: int, start: int, stop: int) -> int:
    """Return the first index in ``[start, stop)`` with ``>= value``, else ``stop``."""
    while start < stop:
        middle = (start + stop) >> 1
        if sorted_values[middle] < value:
            start = middle + 1
        else:
            stop = middle
    return start


@inline
def hash_uint64[Word: (np.uint64, np.ndarray)](word: Word) -> Word:
    """Hash one or many 64-bit words with a bijective xorshift-multiply mixer."""
    word = (word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return word ^ (word >> np.uint64(32))
