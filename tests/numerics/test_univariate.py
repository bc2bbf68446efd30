"""A column's ends and moments, against NumPy's for the rows written out."""

import numpy as np
import pytest

from slopewise.numerics.matrices import quiet_product
from slopewise.numerics.univariate import shapes_of, values_between


@pytest.fixture
def column():
    random = np.random.default_rng(0)
    values, counts = random.gamma(2, size=20_000).round(1), random.integers(4, size=20_000) * 1.0
    values[::7] = np.nan
    return values, counts


def written_out(values, counts):
    values = np.repeat(values, counts.astype(int))
    return values[~np.isnan(values)]


def test_the_shape_of_each_run(column, mode):
    edges = np.array([0, 5, 5, 300, 11_111, 20_000])
    found = shapes_of(*column, edges)
    assert found.nobs[1] == 0
    for run in (0, 2, 3, 4):
        x = written_out(*(each[edges[run] : edges[run + 1]] for each in column))
        z = (x - x.mean()) / np.ptp(x)
        right = [len(x), x.mean(), x.min(), x.max(), *[(z**k).sum() for k in (2, 3, 4)]]
        ours = [*(each[run] for each in found[:4]), *found.powers[1:, run]]
        np.testing.assert_allclose(ours, right, rtol=1e-12)


def test_the_values_between_two_bounds(column, mode):
    x = written_out(*column)
    inside = x[(x > 0.5) & (x < 6)]
    right = inside.min(), inside.max(), (x == 0.5).sum(), (x == 6).sum()
    assert values_between(*column, 0.5, 6.0) == right
    assert values_between(*column) == (x.min(), x.max(), 0, 0)


@pytest.mark.parametrize("shape", [(3, 4, 5), (131, 512, 28), (5, 900, 900)])
def test_a_quiet_product_is_the_product(shape):
    random = np.random.default_rng(1)
    left, right = random.normal(size=shape[:2]), random.normal(size=shape[1:])
    np.testing.assert_allclose(quiet_product(left, right), left @ right, atol=1e-11)
