"""List the features that a node searches: a random subset, under ``max_features``."""

import numpy as np

from sklearn_logic._utils.arrays import hash_uint64
from sklearn_logic._utils.bitset import add_member, has_member, pop_lowest_bit
from sklearn_logic._utils.jit import inline, kernel, signed, unsigned


@inline
def draw_features(
    seed: np.uint64, n_drawn: int, n_features: int, bitset: np.ndarray
) -> None:
    """Fill ``bitset`` with a uniform subset, by Floyd's algorithm.

    The subset depends only on the arguments, and so not on the order of the nodes.
    """
    for word_idx in range(len(bitset)):
        bitset[word_idx] = 0
    seed = hash_uint64(seed ^ np.uint64(n_drawn))
    for last_idx in range(n_features - n_drawn, n_features):
        random_bits = hash_uint64(seed ^ np.uint64(last_idx)) >> np.uint64(32)
        feature_idx = signed(random_bits * unsigned(last_idx + 1) >> np.uint64(32))
        add_member(bitset, last_idx if has_member(bitset, feature_idx) else feature_idx)


@inline
def list_features(bitset: np.ndarray, mask_bitset: np.ndarray, out: np.ndarray) -> int:
    """Write the members that are also in ``mask_bitset``; return their number.

    An empty array as ``mask_bitset`` stands for all features.
    """
    n_features = 0
    for word_idx in range(len(bitset)):
        word = bitset[word_idx]
        if len(mask_bitset):
            word &= mask_bitset[word_idx]
        while word:
            out[n_features], word = pop_lowest_bit(word, word_idx)
            n_features += 1
    return n_features


@kernel
def draw_for_each_node(
    nodes: np.ndarray, n_features: int, bitset: np.ndarray, out: np.ndarray
) -> None:
    """Fill each row of ``out`` (n_nodes, n_drawn) with ascending random features."""
    for node_idx in range(len(out)):
        draw_features(nodes[node_idx]["seed"], out.shape[1], n_features, bitset)
        list_features(bitset, bitset, out[node_idx])
