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


@pytest.mark.parametrize("form", ["mpg ~ {x} * {by}", "mpg ~ center({x}) * scale({by})"])
@pytest.mark.parametrize("case", R["moderated"], ids=lambda case: case["x"])
def test_bounds_and_simple_slopes_agree_with_r(case, form):
    fit = sw.ols(form.format(**case), CARS, vcov=case["vcov"])
    found = fit.johnson_neyman(case["x"], by=case["by"], alpha=case["alpha"])
    assert list(found.bounds) == pytest.approx(case["bounds"], rel=1e-8)
    for name in ("estimate", "std_error"):
        assert_allclose(found.tidy()[name], case[name], rtol=1e-7)
    assert ("no Johnson-Neyman bound" in str(found)) == (not case["bounds"])


@pytest.mark.parametrize("options", [{"cluster": "month", "vcov": "CR2"}, {"weights": "day"}])
def test_p_equals_alpha_at_each_bound(options):
    fit = sw.ols("ozone ~ hot * wind", AIR, define={"hot": "temp > 78"}, **options)
    bounds = fit.johnson_neyman("hot", by="wind").bounds
    assert bounds
    assert_allclose(fit.slopes("hot", at={"wind": bounds}).tidy()["p_value"], 0.05, rtol=1e-6)


def test_a_landmark_outside_the_data_is_not_called_one_sd():
    random = np.random.default_rng(0)
    data = {
        "x": random.normal(size=99),
        "m": random.lognormal(0, 2, 99),
        "y": random.normal(size=99),
    }
    shown = str(sw.ols("y ~ x * m", data).johnson_neyman("x", by="m"))
    assert "minimum (" in shown and "+1 SD (" in shown and "−1 SD" not in shown


def test_lines_differ_in_more_than_colour():
    ax = sw.ols("mpg ~ wt * hp", CARS).means(["wt", "hp"]).plot().axes[0]
    assert [text.get_text()[:4] for text in ax.get_legend().texts] == ["−1 S", "mean", "+1 S"]
    assert len({line.get_linestyle() for line in ax.lines}) > 1


@pytest.mark.parametrize(
    ("formula", "by", "message"),
    [
        ("mpg ~ wt + hp", "hp", "does not depend"),
        ("mpg ~ wt * log(hp)", "hp", "straight line"),
        ("mpg ~ wt * cyl", "cyl", "must be a number"),
        ("mpg ~ wt * hp", "disp", "disp"),
    ],
)
def test_refusals(formula, by, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.ols(formula, CARS).johnson_neyman("wt", by=by)


def test_the_command(tmp_path):
    words = ["johnson-neyman", CARS, "mpg ~ wt * hp", "--variable", "wt", "--by", "hp"]
    output = (
        CliRunner().invoke(main, [*words, "--lang", "ko", "--plot", str(tmp_path / "a.svg")]).output
    )
    assert "단순기울기" in output and "조절효과" in (tmp_path / "a.svg").read_text()
