"""A table gives what its function gives, at poles, at kinks and beyond its range too."""

import numpy as np
import pytest

import slopewise as sw
from slopewise.numerics.sorting import largest
from slopewise.numerics.tabulated import WORTH_A_TABLE, Tabulated

FUNCTIONS = {
    "smooth": np.exp,
    "pole": lambda x: 1 / (x - 0.3),
    "kink": lambda x: np.maximum(x, 0) ** (1 / 0.3),
    "jump": lambda x: np.where(x > 0.123, 2.0, 1.0) + 0 * x,
    "partly undefined": np.log,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_matches_the_function(name, mode):
    x = np.append(np.random.default_rng(0).uniform(-3, 3, 30_000), [np.nan, np.inf, -np.inf, 2])
    with np.errstate(all="ignore"):
        found, right = Tabulated(FUNCTIONS[name], -2.0, 2.0)(x), FUNCTIONS[name](x)
    np.testing.assert_allclose(found, right, rtol=2e-13)


def test_a_smooth_function_is_called_only_to_make_the_table(mode):
    sizes = []
    table = Tabulated(lambda x: sizes.append(len(x)) or np.exp(x), -2.0, 2.0)
    for _ in range(2):
        table(np.linspace(-1.9, 1.9, 30_000))
    assert sizes == [WORTH_A_TABLE]


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
@pytest.mark.parametrize(
    ("response", "weights"), [("I(1 / y)", None), ("I(y^0.3)", None), ("log(y)", "w")]
)
def test_many_rows_turn_back_as_a_few_do(response, weights, interval):
    random = np.random.default_rng(1)
    x, error = random.normal(size=(2, 25_000))
    data = {"x": x, "y": np.exp(3 + 0.1 * (x + error)), "w": random.uniform(0.01, 3, len(x))}
    fit = sw.ols(f"{response} ~ x", data, weights=weights)
    new = {"x": 5 * x, "w": data["w"]}
    few = {name: values[:500] for name, values in new.items()}
    many, right = (fit.predict(rows, interval, scale="original")[:500] for rows in (new, few))
    np.testing.assert_allclose(many.to_numpy(), right.to_numpy(), rtol=5e-13)


@pytest.mark.parametrize("size", [0, 3, 11, 5000])
def test_the_largest_values_are_found_among_ties_and_gaps(size):
    values = np.random.default_rng(size).integers(200, size=size).astype(float)
    values[: size // 2] = np.nan
    found = np.sort(-values[largest(values, 10)])
    np.testing.assert_array_equal(found, np.sort(-values)[:10])
