"""A code for missing is named even where rowmean() has averaged it away."""

import numpy as np
import polars as pl
import pytest

import slopewise as sw


@pytest.fixture(scope="module")
def survey():
    rng = np.random.default_rng(0)
    q1, q2, q3 = rng.integers(1, 6, (3, 80))
    q3[[4, 30]] = 99
    return pl.DataFrame({"q1": q1, "q2": q2, "q3": q3, "y": rng.normal(size=80)})


@pytest.mark.parametrize("in_file", [False, True])
@pytest.mark.parametrize(
    ("formula", "options", "is_named"),
    [
        ("y ~ rowmean(q1, q2, 6 - q3)", {}, True),
        ("s ~ y", {"define": {"r": "6 - q3", "s": "rowmean(q1, r)"}}, True),
        ("y ~ rowmean(q1, q2)", {"define": {"unused": "rowmean(q1, q3)"}}, False),
        ("y ~ rowmean(q1, ifelse(q3 == 99, NA, q3))", {}, False),
        ("y ~ rowmean(q1, q3)", {"subset": "q3 != 99"}, False),
    ],
)
def test_a_code_among_the_items(survey, formula, options, is_named, in_file, tmp_path):
    survey.write_csv(path := tmp_path / "survey.csv")
    notes = sw.ols(formula, path if in_file else survey, **options).notes
    assert any("codes for missing: q3 = 99." in note for note in notes) == is_named
