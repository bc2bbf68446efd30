"""Korean text is one label whether its letters are composed, as on Windows, or not, as on macOS."""

from unicodedata import normalize

import numpy as np
import pandas as pd
import polars as pl
import pytest

import slopewise as sw

HOLDERS = {
    "pandas": pd.DataFrame,
    "categorical": lambda columns: pd.DataFrame(columns).astype({"city": "category"}),
    "polars": pl.DataFrame,
    "query": pl.LazyFrame,
}
PANEL = {"time": "year", "unit": "city"}
QUESTIONS = {
    "groups": lambda d: sw.ols_by("y ~ x", d, by="city").params.round(9).tolist(),
    "one group": lambda d: sw.ols_by("y ~ x", d, by="city")["서울"].summary(),
    "windows": lambda d: sw.rolling("y ~ x", d, 8, by="city").params.round(9).tolist(),
    "describe by": lambda d: list(sw.describe(d, ["x"], by="city").tidy()["nobs"]),
    "describe": lambda d: sw.describe(d, ["city"]),
    "clusters": lambda d: sw.ols("y ~ x", d, cluster="city", vcov="CR2").summary(),
    "effects": lambda d: sw.ols("y ~ x | city", d, cluster="city").summary(),
    "lags": lambda d: sw.ols("y ~ lag(x)", d, vcov="HAC", **PANEL).summary(),
    "diagnosis": lambda d: sw.ols("y ~ x | city", d, **PANEL).diagnose(),
    "folds": lambda d: sw.ols("y ~ x", d).cross_validate(2, by="city"),
}


def cities(share_decomposed):
    rng = np.random.default_rng(0)
    names = np.tile(["광주", "대구", "부산", "서울"], 30)
    forms = np.where(rng.random(120) < share_decomposed, "NFD", "NFC")
    x, y = rng.normal(size=(2, 120))
    return {"city": [*map(normalize, forms, names)], "year": np.arange(120) // 4, "x": x, "y": y}


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("question", QUESTIONS)
def test_a_mixture_of_forms_changes_nothing(holder, question):
    mixed, clean = (str(QUESTIONS[question](HOLDERS[holder](cities(each)))) for each in (0.5, 0))
    if holder == "categorical":  # whose own order of levels is kept
        mixed, clean = sorted(mixed), sorted(clean)
    assert mixed == clean


def test_groups_keep_the_spelling_of_the_data_so_that_they_join_back():
    data = pd.DataFrame(cities(1))
    fits = sw.ols_by("y ~ x", data, by="city")
    assert set(fits.tidy()["city"]) == set(data["city"])
    assert fits["서울"].nobs == fits[normalize("NFD", "서울")].nobs == 30
