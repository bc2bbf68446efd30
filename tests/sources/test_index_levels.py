"""A named level of a pandas index serves as a column, but only where it is named."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slopewise as sw


@pytest.fixture(scope="module")
def flat():
    return pd.read_csv("examples/crime.csv")[["state", "year", "violent", "law", "income"]]


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("violent ~ law | state + year", {"cluster": "state"}),
        ("violent ~ lag(law) + year", {"time": "year", "unit": "state", "vcov": "HAC"}),
        ("violent ~ law + year", {"subset": "year > 1990 & state != 'Ohio'"}),
    ],
)
def test_a_level_is_as_good_as_a_column(flat, formula, options):
    indexed = flat.set_index(["state", "year"])
    fit, want = sw.ols(formula, indexed, **options), sw.ols(formula, flat, **options)
    assert_allclose([fit.params, fit.bse], [want.params, want.bse], rtol=1e-10)
    assert_allclose(fit.predict(indexed)["fitted"], want.predict(flat)["fitted"], rtol=1e-10)
    assert fit.resid.index.names == ["state", "year"]


def test_a_level_is_never_taken_unasked(flat):
    indexed, terms = flat.set_index(["state", "year"]), ("const", "law", "income")
    x, y = indexed[["law", "income"]], indexed["violent"]
    assert sw.ols("violent ~ .", indexed).terms == terms
    assert sw.ols(x=x, y=y, cluster="state").terms == terms
    assert sw.ols(x=x, y=y).update(x=x, y=y).nobs == 2 * len(flat)
    assert "year" not in str(sw.describe(indexed)) + str(sw.correlate(indexed))


def test_a_column_wins_over_a_level_of_its_name(flat):
    shadowed = flat.set_axis(pd.Index(flat["income"], name="year"))
    assert_allclose(
        sw.ols("violent ~ year", shadowed).params, sw.ols("violent ~ year", flat).params
    )


def test_a_level_keeps_its_type_in_a_table_of_windows(flat):
    fits = sw.rolling(
        "violent ~ income", flat.set_index(["state", "year"]), 5, by="state", on="year"
    )
    assert fits.tidy()["year"].dtype == flat["year"].dtype
