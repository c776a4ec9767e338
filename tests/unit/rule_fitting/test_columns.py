import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_logic._rule_fitting.ensembles.columns import Column, Columns
from sklearn_logic._utils.bitset import pack_bits


@pytest.mark.parametrize("n_samples", [5, 64, 130, 2500])
def test_products_match_dense_matrix(n_samples):
    rng = np.random.default_rng(0)
    masks = rng.random((4, n_samples)) < [[1], [0.5], [0.02], [0]]
    values, weight = rng.random((2, n_samples))
    columns = Columns(np.array(list(map(pack_bits, masks))), {})
    columns = columns.append(Column(pack_bits(masks[-1]), values))
    matrix, coefficients = np.vstack([masks, values]), rng.normal(size=5)
    gram = matrix * weight @ matrix.T
    assert_allclose(columns.multiply_vector(weight), matrix @ weight)
    assert_allclose(columns.compute_gram_matrix(weight), gram)
    assert_allclose(
        columns.compute_gram_row(columns.get_column(1), weight)[:-1], gram[1]
    )
    assert_allclose(
        columns.add_combination(coefficients, weight), weight + coefficients @ matrix
    )
