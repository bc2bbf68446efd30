"""What the report, the worked solution and the checks say of a fit with absorbed effects."""

import numpy as np
import polars as pl
import pytest

import slopewise as sw


@pytest.fixture(scope="module")
def panel():
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(120), 4)
    x, noise = rng.normal(size=(2, 120)) + np.sin(firm)
    columns = {"y": 2 * x + noise + year, "x": x, "firm": firm, "year": year, "size": firm**2}
    return pl.DataFrame({**columns, "g": rng.choice(list("ab"), 120), "w": rng.uniform(1, 2, 120)})


@pytest.mark.parametrize("options", [{}, {"vcov": "HC1", "weights": "w"}, {"cluster": "firm"}])
@pytest.mark.parametrize("formula", ["y ~ x | firm", "y ~ x * g + size | firm + year"])
def test_the_worked_solution_agrees_with_the_textbook(panel, formula, options):
    checked = sw.ols(formula, panel, **options).explain().tidy()
    assert "std_error" in checked["quantity"] and checked["digits"].min() >= 10


def test_the_within_step_shows_the_mean_of_a_level(panel):
    step = str(sw.ols("y ~ x | firm", panel).explain()).split("The within transformation")[1]
    first = next(line.split() for line in step.splitlines() if line.split()[:1] == ["1"])
    y, mean = panel["y"][0], panel["y"][:4].mean()
    assert [*map(float, first[1:4])] == pytest.approx([y, mean, y - mean], rel=1e-6)


def test_the_report_gives_the_within_r_squared_and_no_prediction(panel):
    fit = sw.ols("y ~ x * g + size | firm", panel)
    text = " ".join(fit.report().to_text(width=1000).split())
    assert f"within R² = {fit.rsquared_within:.3f}" in text and "model predict" not in text
    with pytest.raises(sw.ModelError, match="standard errors of the absorbed effects"):
        fit.report(at={"x": 1})


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_effects_alone_are_reported_with_their_share(lang):
    fit = sw.ols("violent ~ 1 | state", "examples/crime.csv")
    text = str(fit.report(lang=lang))
    assert f"{100 * fit.rsquared:.1f}%" in text and "no variation" not in text


@pytest.mark.parametrize(("base", "is_drawn"), [(-1, True), (2, False)])
def test_an_event_study_is_drawn(base, is_drawn):
    firm, year = np.divmod(np.arange(120), 6)
    y = np.random.default_rng(0).normal(size=120)
    data = {"firm": firm, "period": year - 3, "treated": firm % 2, "y": y}
    fit = sw.ols(f"y ~ treated:C(period, base={base}) | firm + period", data)
    plots = fit.report(derivation=False).section("plots").to_html()
    assert ("measured from the reference period" in plots) == is_drawn
