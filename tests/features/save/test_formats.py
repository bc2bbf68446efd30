"""Released models open for ever, and no model gives away a row or a folder."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import stored_models

import slopewise as sw
from slopewise.covariance.choice import kind_names
from slopewise.design.transforms.registry import TRANSFORMS
from slopewise.estimators.choice import ESTIMATORS
from slopewise.features.save.schema import FILE, PENALISED_FILE

RELEASED = Path(__file__).with_name("released")
EXPECTED = json.loads((RELEASED / "expected.json").read_text("utf-8"))
STORED = json.loads((stored_models.FOLDER / "expected.json").read_text("utf-8"))
RESPONSES = ["y", "log(y)", "sqrt(y)", "I(y^(1/3))", "I(1 / y)", "log(y / (90 - y))", "I(y^2)"]


def sample(rows):
    rng = np.random.default_rng(rows)
    x, w = rng.uniform(1, 3, (2, rows))
    return {"x": x, "w": w, "y": 20 + 2 * x + rng.normal(size=rows)}


def numbers_in(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(each)
    elif isinstance(value, float):
        yield value


def holds_any(path, *values):
    stored = np.array(list(numbers_in(json.loads(path.read_text("utf-8")))))
    return np.isclose(stored[:, None], np.concatenate(values), rtol=1e-7, atol=0).any()


@pytest.mark.parametrize("name", EXPECTED["models"])
def test_released_models_give_what_they_gave(name, tmp_path):
    old, right = sw.load(RELEASED / f"{name}.json"), EXPECTED["models"][name]
    old.save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text("utf-8"))["version"] == 2
    for model in (old, sw.load(tmp_path / "again.json"), pickle.loads(pickle.dumps(old))):
        assert list(model.terms) == right["terms"]
        for figure in ("params", "bse"):
            assert_allclose(getattr(model, figure), np.array(right[figure], float), rtol=1e-12)
        found = model.predict(EXPECTED["new"], "prediction", scale=right["scale"])
        for column in ("fitted", "lower", "upper"):
            assert_allclose(found[column], right[column], rtol=1e-12)
        assert str(model) == str(old)


def test_saving_a_released_model_again_clears_it_of_rows(tmp_path):
    old = json.loads((RELEASED / "smeared.json").read_text("utf-8"))
    sw.load(RELEASED / "smeared.json").save(tmp_path / "again.json")
    ends = [old["residuals"][end] for end in ("first", "last")]
    extremes = [old["ranges"][end][-1] for end in ("lowest", "highest")]
    assert not holds_any(tmp_path / "again.json", ends, extremes, old["smearing"]["points"])


def test_a_model_keeps_its_own_dropped_columns_until_rows_identify_them():
    model = sw.load(RELEASED / "dropped-level.json")
    rows = {"unit": [1, 2], "x": [9.0, 12.5], "y": [13.0, 17.0]}
    same, changed = (model.update({**rows, "school": s}) for s in ([12.0, 16.0], [12.0, 17.0]))
    assert [t for t, value in zip(same.terms, same.params) if np.isnan(value)] == ["unit[5]"]
    assert np.isfinite(changed.params).all()


def test_a_saved_model_holds_no_row_and_no_folder(tmp_path):
    pay = np.round(np.random.default_rng(0).lognormal(11, 0.5, 24), 2)
    lines = "".join(f"e{i};{v}\n" for i, v in enumerate(pay))
    for name in ("pay1.csv", "pay2.csv"):
        (tmp_path / name).write_text("Payroll\nid;pay\n" + lines)
    for source in ("pay1.csv", "pay*.csv"):
        fit = sw.ols("log(pay) ~ 1", str(tmp_path / source))
        fit.save(path := tmp_path / "model.json")
        assert not holds_any(path, pay, np.log(pay), fit.resid, fit.resid / fit.sigma)
        assert tmp_path.name not in path.read_text("utf-8")
        assert tmp_path.name.encode() not in pickle.dumps(fit)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("rows", [12, 500])
@pytest.mark.parametrize("response", RESPONSES)
def test_the_original_scale_is_kept_without_the_residuals(response, rows, weights, tmp_path):
    data, path = sample(rows), tmp_path / "model.json"
    fit = sw.ols(f"{response} ~ x", data, weights=weights)
    fit.save(path)
    scaled = fit.resid * np.sqrt(data["w"] if weights else 1) / fit.sigma
    assert not holds_any(path, data["y"], fit.fittedvalues + fit.resid, fit.resid, scaled)
    model = sw.load(path)
    if model._fitted.known_errors is not None:  # n power sums would fix n residuals
        assert 2 * len(model._fitted.known_errors.diagonal) - 1 < rows
    found, right = (each.predict(data, scale="original").to_numpy() for each in (model, fit))
    assert_allclose(found, right, rtol=1e-9)


def test_a_mean_that_saving_makes_inexact_says_so(tmp_path):
    fit = sw.ols("I(1 / y) ~ x", {"x": [1, 2, 3, 4, 5, 6], "y": [2, 4, 2.5, 6, 3, 4]})
    fit.save(tmp_path / "model.json")
    with pytest.warns(UserWarning, match="may hold only [12] digit"):
        found = sw.load(tmp_path / "model.json").predict(3, scale="original")
    assert_allclose(found["fitted"], fit.predict(3, scale="original")["fitted"], rtol=0.05)


def test_weights_that_a_saved_model_was_not_made_for(tmp_path):
    fit = sw.ols("log(y) ~ x", sample(40))
    fit.save(tmp_path / "model.json")
    with pytest.warns(UserWarning, match="saved without weights"):
        found = sw.load(tmp_path / "model.json").predict(2, scale="original", weights=4)
    assert_allclose(found["fitted"], fit.predict(2, scale="original", weights=4)["fitted"])


def test_version_2_stays_readable(wages):
    model = sw.load(Path(__file__).with_name("version-2.json"))
    fit, new = sw.ols("log(wage) ~ age + edu", wages, vcov="HC1"), wages.drop_nulls()
    found, right = (each.predict(new, scale="original").to_numpy() for each in (model, fit))
    assert_allclose(found, right, rtol=1e-10)


@pytest.mark.parametrize("name", stored_models.CASES)
def test_stored_models_of_version_2_give_what_their_fits_gave(name, tmp_path):
    stored, right = sw.load(stored_models.FOLDER / f"{name}.json"), STORED["models"][name]
    stored.save(tmp_path / "again.json")
    for model in (stored, sw.load(tmp_path / "again.json")):
        assert list(model.terms) == right["terms"] and str(model) == str(stored)
        found = stored_models.figures_of(model, STORED["new"])
        for figure, values in right["figures"].items():
            assert_allclose(found[figure], values, rtol=1e-9, err_msg=figure)


def test_every_part_of_version_2_has_a_stored_model():
    paths = [stored_models.FOLDER / f"{name}.json" for name in stored_models.CASES]
    files = [json.loads(path.read_text("utf-8")) for path in paths]
    fits = [file for file in files if "penalised" not in file]
    assert {file["covariance"]["kind"] for file in fits} == set(kind_names())
    assert len({file["estimator"]["name"] for file in fits}) == len(ESTIMATORS)
    assert {name.split("(")[0] for file in files for name in file["transforms"]} == set(TRANSFORMS)
    for field in FILE | PENALISED_FILE:
        assert any(file.get(field) for file in files), field
