import json
import re

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw


def assert_same(found, right):
    assert (found.terms, found.nobs) == (right.terms, right.nobs)
    for name in ("params", "bse", "rsquared", "llf"):
        assert_allclose(getattr(found, name), getattr(right, name), rtol=1e-11)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "w"},
        {"frequencies": "f"},
        {"subset": "old < 3", "define": {"old": "age/20"}},
    ],
)
@pytest.mark.parametrize(
    "formula", ["log(wage) ~ age^2 + edu * sex + C(year)", "wage ~ 0 + C(year):tenure"]
)
def test_parts_with_levels_of_their_own_give_the_whole_fit(wages, tmp_path, formula, options):
    years = wages.sort("year", descending=True).partition_by("year")
    first, *others = (sw.ols(formula, rows, **options) for rows in years)
    for place, fit in enumerate(others):
        fit.save(tmp_path / f"{place}.json")
    sw.merge(first, tmp_path.glob("*.json")).save(tmp_path / "whole.json")
    merged, whole = sw.load(tmp_path / "whole.json"), sw.ols(formula, wages, **options)
    assert_same(merged, whole)
    assert_allclose(merged.predict(wages).to_numpy(), whole.predict(wages).to_numpy(), rtol=1e-10)
    said, right = (re.findall(r"\d+ rows|\w+: \d+", str(fit.summary())) for fit in (merged, whole))
    assert sorted(said) == sorted(right) != []  # the counts of rows left out


def test_large_parts_far_apart():
    rng = np.random.default_rng(5)
    x = rng.normal(size=(120_000, 6)) + np.repeat([0.0, 3.0], 60_000)[:, None] + 1e4
    y = x.sum(axis=1) + rng.normal(size=len(x))
    halves = [sw.ols(x=x[rows], y=y[rows]) for rows in (slice(60_000), slice(60_000, None))]
    assert_allclose(sw.merge(halves).params[1:], sw.ols(x=x, y=y).params[1:], rtol=1e-10)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("wage ~ tenure", {}, r"\(1\) and \(2\).*one is wage ~ age and the other is wage ~ tenure"),
        ("wage ~ age", {"weights": "w"}, "weights or frequencies differ"),
        ("wage ~ age", {"frequencies": "f"}, "weights or frequencies differ"),
        ("wage ~ age", {"subset": "age > 30"}, "subsets or defined columns differ"),
        ("wage ~ age", {"vcov": "HC1"}, r"HC1 errors.*at fault is \(2\)"),
        ("wage ~ age | firm", {}, "merge is not available"),
        ("wage ~ scale(age)", {}, "was learned"),
    ],
)
def test_other_models_are_refused(wages, formula, options, words):
    with pytest.raises(sw.ModelError, match=words):
        sw.merge(sw.ols("wage ~ age", wages), sw.ols(formula, wages, **options))


def test_a_column_that_changed_its_kind(wages):
    coded = wages.with_columns(sex=pl.col("sex").rank("dense"))
    with pytest.raises(sw.ModelError, match="kinds of value in sex"):
        sw.merge(sw.ols("wage ~ age + sex", rows) for rows in (wages, coded))


def test_what_is_not_a_fit(wages):
    with pytest.raises(sw.OptionError, match="nothing to merge"):
        sw.merge([])
    with pytest.raises(sw.OptionError, match="type DataFrame"):
        sw.merge(sw.ols("wage ~ age", wages), wages)
    with pytest.raises(sw.ModelError, match="ridge or lasso"):
        sw.merge(sw.ridge("wage ~ age", wages))


def test_the_command(run, wages, tmp_path):
    for place, rows in enumerate(wages.iter_slices(100)):
        sw.ols("wage ~ age", rows).save(tmp_path / f"{place}.json")
    words = "merge", tmp_path / "*.json", "--save", tmp_path / "whole.json", "--format", "json"
    whole = sw.ols("wage ~ age", wages)
    assert json.loads(run(*words).stdout)["model"]["nobs"] == whole.nobs
    assert "--save would replace" in run(*words).stderr  # its rows would be counted twice
    assert_same(sw.load(tmp_path / "whole.json"), whole)
    assert "Cannot read none*.json" in run("merge", "none*.json").stderr
