"""A long column of labels is coded once, and gives the same clusters in any form."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.sources.columns.whole import LONG

FORMS = {
    "Arrow": lambda names: pd.Series(names, dtype="string[pyarrow]"),
    "objects": lambda names: pd.Series(names, dtype=object),
    "polars": pl.Series,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("spelling", ["{}", "삼성전자 주식회사 {}", "a\0{}"])
def test_text_labels_give_the_sandwich_of_their_numbers(form, spelling):
    rng, size = np.random.default_rng(0), LONG + 7
    firm = rng.integers(10, 3000, size=size)
    x, y = rng.normal(size=(2, size)) + np.sin(firm)
    data = {"x": x, "y": y, "firm": FORMS[form]([spelling.format(each) for each in firm.tolist()])}
    frame = pl.DataFrame(data) if form == "polars" else pd.DataFrame(data)

    columns = np.column_stack((np.ones(size), x))
    residuals = y - columns @ np.linalg.lstsq(columns, y)[0]
    totals = np.array([np.bincount(firm, column * residuals) for column in columns.T])
    half, clusters = np.linalg.solve(columns.T @ columns, totals), len(np.unique(firm))
    variances = (half**2).sum(axis=1) * clusters / (clusters - 1) * (size - 1) / (size - 2)
    assert_allclose(sw.ols("y ~ x", frame, cluster="firm").bse, np.sqrt(variances), rtol=1e-10)
