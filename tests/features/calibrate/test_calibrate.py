import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.cli.main import main

REFERENCE = Path(__file__).parents[2] / "reference"
R = json.loads((REFERENCE / "moderation.json").read_text())
AIR, CARS = str(REFERENCE / "data/air.csv"), str(REFERENCE / "data/cars.csv")


@pytest.mark.parametrize("case", R["calibrated"], ids=lambda case: case["formula"])
def test_calibration_agrees_with_r(case):
    found = sw.ols(case["formula"], CARS).calibrate(case["y"], level=0.9)
    assert_allclose([found.estimate, found.conf_low, found.conf_high], case["figures"], rtol=1e-9)


def test_the_ends_are_where_the_weighted_band_meets_y():
    fit = sw.ols("mpg ~ wt", CARS, weights="gear", vcov="HC3")
    found = fit.calibrate([20, 60], new_weight=4)
    assert_allclose(fit.predict({"wt": found.conf_low}, "prediction", weights=4)["lower"], [20, 60])
    assert found.notes == ["For 60, the estimate is outside the range of wt in the data."]
    with pytest.raises(sw.OptionError, match="new_weight"):
        fit.calibrate(20)


def test_a_flat_line_gives_an_open_interval():
    found = sw.ols(x=[1, 2, 3, 4, 5], y=[3, 1, 4, 1, 4]).calibrate(2.5)
    assert (found.conf_low, found.conf_high) == (-np.inf, np.inf) and "open end" in str(found)


def test_a_curve_that_turns_gives_no_arbitrary_answer():
    data = {"x": [1, 2, 3, 4, 5], "y": [4.1, 0.9, 0, 1.1, 3.9]}
    found = sw.ols("y ~ x + x^2", data).calibrate([2, -5])
    assert np.isnan(found.estimate).all()
    assert "more than once" in found.notes[0] and "never reaches" in found.notes[1]


@pytest.mark.parametrize(
    ("formula", "y"),
    [("mpg ~ wt + hp", 20), ("mpg ~ cyl", 20), ("mpg ~ wt", "a"), ("log(mpg) ~ wt", -1)],
)
def test_refusals(formula, y):
    with pytest.raises(sw.SlopewiseError):
        sw.ols(formula, CARS).calibrate(y)


def test_the_command():
    words = ["calibrate", CARS, "mpg ~ wt", "--y", "20", "--level", "0.9", "--format", "json"]
    (row,) = json.loads(CliRunner().invoke(main, words).stdout)["rows"]
    assert row["conf_low"] == pytest.approx(R["calibrated"][0]["figures"][1])


@pytest.mark.parametrize("curve", ["x", "log(x)", "sqrt(x)", "x + x^2", "center(x)"])
def test_a_saved_curve_calibrates_as_its_fit_does(curve, tmp_path):
    x = np.linspace(2, 20, 30)
    fit = sw.ols(f"y ~ {curve}", {"x": x, "y": x + np.sin(x) / 2})
    fit.save(tmp_path / "curve.json")
    own, saved = (each.calibrate([9, 22]) for each in (fit, sw.load(tmp_path / "curve.json")))
    assert_allclose(saved.tidy().to_numpy(), own.tidy().to_numpy(), rtol=1e-10)
    assert saved.notes == own.notes != []


def test_a_line_from_sums_calibrates_as_its_rows_do():
    rows = {"x": [3, 3, 4, 5, 6, 6, 7, 8, 8, 9], "y": [9, 5, 12, 9, 14, 16, 22, 18, 24, 22]}
    book = sw.from_summary(n=10, sum_x=59, sum_y=151, sum_xx=389, sum_yy=2651, sum_xy=1003)
    expected = sw.ols("y ~ x", rows).calibrate(15).tidy().to_numpy()
    assert_allclose(book.calibrate(15).tidy().to_numpy(), expected, rtol=1e-10)
    assert not any("outside" in note for note in book.calibrate(15).notes)
