import numpy as np
import polars as pl
import pytest

NUMBERS = ("nobs", "df_model", "df_resid", "rsquared", "rsquared_adj", "sigma", "fvalue")
NUMBERS += ("f_pvalue", "llf", "aic", "bic")


@pytest.fixture(scope="session")
def panel():
    """Unsorted groups with gaps. Group 1 lacks the base level of f, and group 2 its last."""
    random, size = np.random.default_rng(7), 240
    g, f = random.permutation(size) % 4, random.choice(list("abc"), size)
    f[(g == 1) & (f == "a")], f[(g == 2) & (f == "c")] = "b", "a"
    x, z = random.normal(3, 1, size), random.normal(size=size)
    y = 1 + g * x - z + (f == "b") + random.normal(size=size) * x
    x[::17], w = np.nan, random.uniform(0.2, 3, size)
    w[5::31] = 0
    columns = {"g": g, "f": f, "x": x, "z": z, "y": y, "w": w, "rest": 1 - z}
    labels = {name: random.integers(1, top, size) for name, top in [("n", 4), ("c", 9), ("d", 7)]}
    return pl.DataFrame(columns | labels)


@pytest.fixture(scope="session")
def assert_same():
    """One fit of a batch equals a separate fit, and has NaN for the terms that that one lacks."""

    def check(fits, place, alone):
        for name in ("params", "bse", "pvalues"):
            own = getattr(alone, name).to_dict()
            expected = [own.get(term, np.nan) for term in fits.terms]
            np.testing.assert_allclose(getattr(fits, name)[place], expected, 1e-9, err_msg=name)
        for name in NUMBERS:
            found, expected = getattr(fits, name)[place], getattr(alone, name)
            np.testing.assert_allclose(found, expected, 1e-9, err_msg=name)

    return check
