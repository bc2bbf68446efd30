import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.cli.main import main

REFERENCE = Path(__file__).parents[2] / "reference"
R = json.loads((REFERENCE / "moderation.json").read_text())
AIR, CARS = str(REFERENCE / "data/air.csv"), str(REFERENCE / "data/cars.csv")

FORMULA, ROLES = (
    "ozone ~ solar + temp + wind + day",
    {"treatment": "temp", "mediators": ["wind", "solar"]},
)


def test_paths_and_effects_agree_with_r():
    found, case = sw.mediate(FORMULA, AIR, **ROLES), R["mediated"]
    assert [fit.nobs for fit in found.fits] == [case["nobs"]] * 4
    paths = found.paths().select("estimate", "std_error", "statistic", "p_value")
    assert_allclose(paths.to_numpy(), case["paths"], rtol=1e-9)
    assert_allclose(found.sobel()["std_error"], case["sobel"], rtol=1e-9)
    table = found.tidy()
    assert_allclose(table["estimate"], case["estimate"], rtol=1e-9)
    assert_allclose(table["std_error"], case["std_error"], rtol=0.06)
    for end in ("conf_low", "conf_high"):  # 0.06 SE is the usual gap between two such simulations
        assert (abs(table[end].to_numpy() - case[end]) < 0.25 * np.array(case["std_error"])).all()


def test_each_resample_is_a_least_squares_fit(monkeypatch):
    """With weights, frequencies, three groups and a level that many resamples lack."""
    from slopewise.features.mediate.compute import bootstrap

    random, n, drawn, deal = np.random.default_rng(0), 60, [], bootstrap._draw_counts
    g, (m, y), w = np.arange(n) % 3, random.normal(size=(2, n)), random.uniform(1, 2, n)
    data = {"g": g, "m": m + g, "y": y + m, "rare": 1.0 * (np.arange(n) == 0), "w": w, "f": 1 + g}
    options = {"treatment": "g", "mediators": "m", "weights": "w", "frequencies": "f"}
    monkeypatch.setattr(bootstrap, "_draw_counts", lambda *a: drawn.append(deal(*a)) or drawn[-1])
    found = sw.mediate("y ~ C(g) + m + rare", data, bootstrap=100, **options)
    design, effects = np.column_stack([g == 1, g == 2, np.ones(n), data["rare"], data["m"]]), []
    for counts in drawn[0]:
        root = np.sqrt(w * counts)
        a = np.linalg.lstsq(design[:, :-1] * root[:, None], data["m"] * root)[0]
        b = np.linalg.lstsq(design * root[:, None], data["y"] * root)[0]
        effects.append([e for j in (0, 1) for e in (b[j] + a[j] * b[-1], b[j], a[j] * b[-1])])
    assert (drawn[0].sum(axis=1) == found.nobs).all() and not drawn[0][:, 0].all()
    assert_allclose(found.tidy()["std_error"], np.std(effects, axis=0, ddof=1), rtol=1e-8)
    assert_allclose(found.tidy()["conf_low"], np.quantile(effects, 0.025, axis=0), rtol=1e-8)
    assert "C(g)" not in str(found.plot().axes[0].texts[-1]) and "g[2]" in str(found)


def test_draws_depend_on_the_seed_and_not_on_how_rows_arrive(tmp_path):
    x, m, y = np.random.default_rng(0).normal(size=(3, 1500))
    data = pl.DataFrame({"x": x, "m": m + x, "y": y + m + x})
    for place, part in enumerate(data.iter_slices(700)):
        part.write_parquet(tmp_path / f"{place}.parquet")
    whole, parts, reseeded = (
        sw.mediate("y ~ x + m", source, treatment="x", mediators="m", bootstrap=400, seed=seed)
        for source, seed in ((data, 0), (str(tmp_path / "*.parquet"), 0), (data, 1))
    )
    errors = whole.tidy()["std_error"]
    assert_allclose(parts.tidy()["std_error"], errors, rtol=1e-10)
    assert (reseeded.tidy()["std_error"] != errors).all()
    assert errors[2] == pytest.approx(whole.sobel()["std_error"][0], rel=0.12)


@pytest.mark.parametrize(
    ("a", "direct", "words"),
    [
        (1, 1, "partial"),
        (1, 0, "full mediation"),
        (1, -1, "opposite signs"),
        (0, 1, "do not establish"),
    ],
)
def test_the_verdict_follows_the_numbers(a, direct, words):
    x, m, y = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 3)))[0].T
    data = {"x": x, "m": m + a * x, "y": y + m + (a + direct) * x}
    found = sw.mediate("y ~ x + m", data, treatment="x", mediators="m", bootstrap=200)
    assert words in found.to_text(width=2000)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("ozone ~ temp * wind", "not one coefficient"),
        ("ozone ~ temp + day", "right of the formula"),
        ("ozone ~ temp + C(wind)", "numeric"),
        ("ozone ~ 0 + temp + wind", "intercept"),
        ("ozone ~ temp + wind + twice", "determined by other columns"),
        ("ozone ~ temp + wind | month", "mediate"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.mediate(formula, AIR, treatment="temp", mediators="wind", define={"twice": "2 * wind"})


def test_the_command_prepares_rows():
    words = ["mediate", AIR, "ozone ~ temp + calm", "--treatment", "temp", "--mediators", "calm"]
    words += ["--define", "calm = 21 - wind", "--subset", "month > 6", "--format", "json"]
    rows = pl.read_csv(AIR, null_values="NA").filter(pl.col("month") > 6).drop_nulls("ozone")
    assert json.loads(CliRunner().invoke(main, words).stdout)["nobs"] == len(rows)
