"""A small table, and a check that a file of it gives the fit of the clean table.

Where `asks` is given, the file is ambiguous, so an error that contains that word passes too.
"""

import numpy as np

import slopewise as sw

X = [940, 330, 237, 297, 143, 144, 111, 1359]
Y = [440, 155, 107, 132, 65, 67, 49, 590]
RATE = [0.59, 0.72, 0.76, 0.75, 0.84, 0.84, 0.85, 0.8]
CITY = ["서울", "부산", "대구", "인천", "광주", "대전", "울산", "경기"]
CODE = list("ABCDEFGH")
CLEAN = {"x": X, "y": Y}


def lines(*columns, sep=","):
    return "".join(sep.join(map(str, row)) + "\n" for row in zip(*columns))


def check(path, formula, clean, clean_formula="y ~ x", asks=None, **options):
    want = sw.ols(clean_formula, clean)
    try:
        got = sw.ols(formula, str(path), **options)
    except sw.SlopewiseError as error:
        assert asks and asks in str(error), error
        return
    assert got.nobs == want.nobs
    np.testing.assert_allclose(np.asarray(got.params), np.asarray(want.params), rtol=1e-9)


GROUP = ["f", "m", None, "f", "m", None, "f", "m"]
WITH_GROUP = {**CLEAN, "g": GROUP}, "y ~ x + g"
