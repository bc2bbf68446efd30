import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw


def assert_same(found, right):
    assert (found.terms, found.nobs) == (right.terms, right.nobs)
    assert found._fitted.estimate.moments.census.gaps == right._fitted.estimate.moments.census.gaps
    for name in ("params", "bse", "rsquared", "llf"):
        assert_allclose(getattr(found, name), getattr(right, name), rtol=1e-11)


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"frequencies": "f"}])
@pytest.mark.parametrize("formula", ["log(wage) ~ age^2 + edu * sex", "wage ~ 0 + C(year):tenure"])
def test_rows_added_in_parts_give_the_whole_fit(wages, tmp_path, formula, options):
    rows = wages.sort("edu", "year", descending=True, nulls_last=True)  # base levels come last
    sw.ols(formula, rows[:25], **options).save(tmp_path / "model.json")
    fit = sw.load(tmp_path / "model.json").update(rows[25:26]).update(rows[:0]).update(rows[26:])
    whole = sw.ols(formula, rows, **options)
    assert_same(fit, whole)
    assert_allclose(fit.predict(rows).to_numpy(), whole.predict(rows).to_numpy(), rtol=1e-11)


def test_a_declared_order_lasts():
    g = pd.Categorical(list("ccbbzzaa"), categories=list("zcba"))
    frame = pd.DataFrame({"g": g, "y": [2, 1, 5, 4, 8, 7, 9, 12]})
    first = sw.ols("y ~ g", frame[:4])
    assert_same(first.update(frame[4:]), sw.ols("y ~ g", frame))
    assert first.update({"g": "a", "y": [9, 12]}).terms == ("const", "g[b]", "g[a]")


def test_arrays_and_vectors_of_weights():
    rng = np.random.default_rng(3)
    x, y, w = rng.normal(size=(30, 2)), rng.normal(size=30), rng.uniform(1, 2, 30)
    first = sw.ols(x=x[:9], y=y[:9], weights=w[:9])
    assert_same(first.update(x=x[9:], y=y[9:], weights=w[9:]), sw.ols(x=x, y=y, weights=w))
    with pytest.raises(sw.OptionError, match="fitted with weights"):
        first.update(x=x, y=y)
    with pytest.raises(sw.OptionError, match="without frequencies"):
        first.update(x=x, y=y, weights=w, frequencies=w)
    with pytest.raises(sw.DataError, match="4 column"):
        first.update(x=np.hstack([x, x]), y=y, weights=w)


def test_new_rows_can_end_a_collinearity():
    data = pl.DataFrame({"a": [1, 2, 3, 4, 5], "b": [2, 4, 6, 8, 0], "y": [2, 1, 5, 4, 8]})
    assert_same(sw.ols("y ~ a + b", data[:4]).update(data[4:]), sw.ols("y ~ a + b", data))


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("wage ~ age", {"vcov": "HC1"}, "HC1 errors"),
        ("wage ~ age", {"cluster": "firm"}, "cluster errors"),
        ("wage ~ poly(age, 2)", {}, r"poly\(age, 2\) was learned"),
        ("scale(wage) ~ age", {}, "was learned"),
        ("I(age + wage * 1e-11) ~ age", {}, "nearly perfect"),
    ],
)
def test_what_cannot_be_exact_is_refused(wages, formula, options, words):
    with pytest.raises(sw.ModelError, match=words):
        sw.ols(formula, wages, **options).update(wages)


def test_fast_moments_serve_only_while_they_are_fine_enough():
    rng = np.random.default_rng(4)
    x, y = rng.normal(size=(60_000, 6)), rng.normal(size=60_000)
    fit = sw.ols(x=x[9:], y=y[9:])
    assert not fit._fitted.estimate.moments.precise
    assert_same(fit.update(x=x[:9], y=y[:9]), sw.ols(x=x, y=y))
    with pytest.raises(sw.ModelError, match="too coarse"):
        fit.update(x=np.full((1, 6), 1e17), y=[1.0])


def test_a_column_of_another_kind(wages):
    fit = sw.ols("wage ~ age + sex", wages)
    with pytest.raises(sw.DataError, match="fitted on text"):
        fit.update(wages.with_columns(sex=1))
    with pytest.raises(sw.DataError, match="fitted on numbers"):
        fit.update(wages.with_columns(age=pl.lit("old")))


def test_the_command_prints_json_and_keeps_the_model_if_it_cannot(run, wages, tmp_path):
    model, rest = tmp_path / "model.json", wages[100:].write_csv()
    sw.ols("wage ~ age", wages[:100]).save(model)
    before = model.read_bytes()
    assert run("update", model, "-", "-o", tmp_path / "no" / "fit.json", input=rest).exit_code == 1
    assert model.read_bytes() == before
    terms = json.loads(run("update", model, "-", "--format", "json", input=rest).stdout)["terms"]
    assert_allclose([term["estimate"] for term in terms], sw.ols("wage ~ age", wages).params)


def test_the_command(run, wages, tmp_path):
    model, formula = tmp_path / "model.json", "wage ~ age + edu"
    sw.ols(formula, wages[:100]).save(model)
    before = model.read_bytes()
    assert run("update", model, "-", input="age,edu\n1,school\n").exit_code == 1
    run("update", model, "-", "--save", tmp_path / "other.json", input=wages[100:].write_csv())
    assert model.read_bytes() == before
    result = run("update", model, "-", "--lang", "en", input=wages[100:].write_csv())
    whole = sw.ols(formula, wages)
    assert f"now has {whole.nobs}" in result.stderr
    assert_allclose(sw.load(model).params, whole.params, rtol=1e-12)
    assert model.read_bytes() == (tmp_path / "other.json").read_bytes()
