"""Invariances, awkward models, the naming of rows, and the command."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.design.rows import Rows
from slopewise.features.diagnose.compute import auxiliary, evidence
from slopewise.language.catalogue import catalogue


def sample(n=60, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(0, 8, n) * 1.0, rng.integers(0, 3, n) * 1.0
    y = a + b + 0.2 * a**2 + rng.normal(size=n)
    return {"a": a, "b": b, "y": y, "w": rng.uniform(1, 3, n), "f": rng.integers(0, 5, n)}


def numbers(fit):
    """All but the condition index, which depends on the columns' origins."""
    return fit.diagnose().tidy()["statistic", "p_value", "df", "effect"].to_numpy()[:-1]


def test_a_frequency_is_a_repeated_row():
    data = sample()
    repeated = {name: np.repeat(values, data["f"]) for name, values in data.items()}
    counted = sw.ols("y ~ a + b", data, weights="w", frequencies="f")
    assert_allclose(numbers(counted), numbers(sw.ols("y ~ a + b", repeated, weights="w")), 1e-8)


@pytest.mark.parametrize("rows", [1, 2, 7])
def test_blocks_change_nothing(monkeypatch, rows):
    data = sample()
    data["y"][[0, 14, 15, 16, 17, 59]], data["y"][30] = np.nan, 40
    whole = sw.ols("y ~ a + b", data, weights="w")
    cut = sw.ols("y ~ a + b", data, weights="w")
    expected, table = whole.diagnose().tidy(), whole.augment(dfbetas=True)
    monkeypatch.setattr(
        Rows, "partitions", lambda self, room=0: self.table.partitions(self.plan.columns, (), rows)
    )
    assert len(cut._fitted.rows.partitions()) >= 9
    assert_allclose(numbers(cut), numbers(whole), 1e-9)
    assert cut.diagnose().tidy()["rows", "remedy"].equals(expected["rows", "remedy"])
    assert_allclose(cut.augment(dfbetas=True).to_numpy(), table.to_numpy(), 1e-12)


def test_cross_products_agree_with_qr(monkeypatch):
    data = sample(30_000)
    careful = sw.ols("y ~ a + C(b)", data, frequencies="f").diagnose().tidy()
    monkeypatch.setattr(auxiliary, "QR_UP_TO", 0)
    quick = sw.ols("y ~ a + C(b)", data, frequencies="f").diagnose().tidy()
    assert_allclose(
        quick["statistic", "df"].to_numpy(), careful["statistic", "df"].to_numpy(), 1e-9
    )
    assert quick["remedy"].equals(careful["remedy"])


@pytest.mark.parametrize(
    ("scale", "origin", "weight"),
    [(2.0**530, 0, 1), (2.0**-530, 0, 1), (1, 1.75e9, 1), (1, 0, 2.0**-200)],
)
def test_units_and_origins_change_nothing(scale, origin, weight):
    data = sample()
    data["y"] = np.round(data["y"] * 1024) / 1024  # so that moving it is exact
    moved = {name: data[name] * scale + origin for name in "aby"} | {"w": data["w"] * weight}
    fit, plain = (sw.ols("y ~ a + b", each, weights="w") for each in (moved, data))
    assert_allclose(numbers(fit), numbers(plain), 1e-9)
    assert_allclose(fit.augment()[:, 3:].to_numpy(), plain.augment()[:, 3:].to_numpy(), 1e-9)
    remedy = fit.diagnose().tidy()["remedy"][0]
    assert "reset" not in sw.ols(remedy, moved, weights="w").diagnose().warnings


def test_raw_powers_of_a_year_lose_nothing():
    rng = np.random.default_rng(2)
    data = {"year": np.arange(1980.0, 2030), "y": rng.normal(size=50)}
    raw, orthogonal = (sw.ols(f"y ~ poly(year, 4{how})", data) for how in (", raw=TRUE", ""))
    assert_allclose(numbers(raw)[:-1], numbers(orthogonal)[:-1], 1e-8, 1e-12)


def test_dfbetas_are_what_refitting_gives():
    data = sample(25)
    fit = sw.ols("y ~ a + b", data, weights="w")
    without = sw.ols("y ~ a + b", data, weights=data["w"] * (np.arange(25) != 4))
    change = np.subtract(fit.params, without.params) / fit.bse * fit.sigma / without.sigma
    assert_allclose(fit.augment(dfbetas=True).row(4)[8:], change, 1e-10)


@pytest.mark.parametrize("labels", ["text", "repeated", "dates", "pairs"])
def test_pandas_rows_keep_their_labels(labels):
    index = {
        "text": pd.Index([f"p{i}" for i in range(60)]),
        "repeated": pd.Index(np.arange(60) % 7),
        "dates": pd.date_range("2024-01-01", periods=60),
        "pairs": pd.MultiIndex.from_product([list("abc"), range(20)]),
    }[labels]
    data = sample()
    data["a"][2], data["y"][30] = np.nan, 90
    frame = pd.DataFrame(data, index)
    fit = sw.ols("y ~ a + b", frame)
    table = fit.augment()
    assert table.index.equals(index.delete(2))
    assert list(table["row"]) == list(table.index)
    outliers = fit.diagnose()._findings.by_check["outliers"]
    assert outliers.rows == (index[30],)
    assert eval(str(outliers.remedy).removeprefix("weights=")) == [i != 30 for i in range(60)]
    assert isinstance(fit.diagnose().tidy(), pd.DataFrame)


def test_a_perfect_fit_has_leverages_and_no_tests():
    fit = sw.ols(x=np.arange(9.0), y=1 + 2 * np.arange(9.0))
    assert fit.diagnose().tidy()["p_value"].is_nan().all()
    assert "The fit is perfect" in fit.diagnose().to_text(width=400)
    assert fit.augment()["leverage"].sum() == pytest.approx(2)
    assert fit.augment()["cooks_d"].is_nan().all()


def test_an_outlier_beside_a_perfect_fit_is_named():
    fit = sw.ols(x=np.arange(9.0), y=[0, 1, 2, 30, 4, 5, 6, 7, 8])
    assert fit.diagnose()._findings.by_check["outliers"].rows == (4,)
    assert np.isnan(fit.augment()["student_resid"][3])


def test_too_few_rows_are_said_to_be():
    diagnosis = sw.ols(x=[1, 2, 3, 5], y=[2, 1, 5, 4]).diagnose()
    assert set(diagnosis.tidy()["verdict"][:13]) == {"too_few_rows"}
    assert "could not be tested" in str(diagnosis)


def test_limits_on_width_are_stated(monkeypatch):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(80, 21)), rng.normal(size=80)
    for columns, reason in ((21, "more than 20"), (12, "too few rows")):
        white = sw.ols(x=x[:, :columns], y=y).diagnose().tidy().row(7, named=True)
        assert (white["check"], white["df"]) == ("white", 2)
        assert reason in white["finding"]
    monkeypatch.setattr(evidence, "MOST_COLUMNS", 10)
    found = sw.ols(x=x, y=y).diagnose()._findings.by_check
    assert (found["reset"].verdict, found["shapiro_wilk"].verdict) == ("not_applicable", "ok")


def test_small_awkward_models_print_and_their_remedies_run():
    rng = np.random.default_rng(0)
    formulas = ["1", "a", "0 + a", "0 + g + a", "a * g", "a + b + I(a + b)", "a:b", "I(a > 1) + b"]
    formulas += ["0 + I(a * 0)", "a + offset(b)", "g"]
    printed = 0
    for trial in range(110):
        n = int(rng.integers(3, 16))
        data = {name: rng.integers(0, 4, n) * 1.0 for name in "abyf"}
        data["g"], data["y"][0] = rng.choice(["p", "q"], n), rng.choice([1, 1, 500])
        options = {"frequencies": "f"} if trial % 3 == 0 else {}
        try:
            fit = sw.ols(f"y ~ {formulas[trial % len(formulas)]}", data, **options)
        except sw.SlopewiseError:
            continue
        assert len(fit.augment(dfbetas=True)) == fit._fitted.estimate.moments.kept
        for lang in ("en", "ko"):
            assert "nan" not in str(fit.diagnose(lang))
        for remedy in fit.diagnose().tidy()["remedy"]:
            if "~" in remedy:
                assert sw.ols(remedy, data, **options).nobs == fit.nobs
        printed += 1
    assert printed > 90


def test_bad_arguments_and_missing_rows_are_refused():
    fit = sw.ols("y ~ a", sample())
    with pytest.raises(sw.SlopewiseError, match="lang"):
        fit.diagnose("fr")
    with pytest.raises(sw.SlopewiseError, match="dfbetas"):
        fit.augment(dfbetas="yes")
    with pytest.raises(sw.SlopewiseError, match="Fit it again"):
        pickle.loads(pickle.dumps(fit)).diagnose()


def test_the_catalogues_match():
    assert catalogue("en", "diagnose").keys() == catalogue("ko", "diagnose").keys()


def test_the_command_spells_remedies_as_its_own_options(run, examples):
    arguments = "diagnose", examples / "boston.csv", "MEDV ~ RM"
    assert "--vcov HAC" in run(*arguments, "--lang", "en").stdout
    assert "등분산성" in run(*arguments, "--lang", "ko").stdout
    checks = json.loads(run(*arguments, "--format", "json", "--vcov", "HAC").stdout)["checks"]
    found = {each["check"]: each for each in checks}
    assert found["durbin_watson"]["statistic"] == pytest.approx(0.684, abs=5e-4)
    assert found["durbin_watson"]["verdict"] == "handled"
    assert found["jarque_bera"]["statistic"] == pytest.approx(612.449, abs=5e-4)


def test_the_command_writes_the_rows(run, examples, tmp_path):
    arguments = "diagnose", examples / "dose.csv", "--dfbetas"
    expected = sw.ols(examples / "dose.csv").augment(dfbetas=True)
    assert "RESET" in run(*arguments, "--augment", tmp_path / "rows.parquet").stdout
    assert pl.read_parquet(tmp_path / "rows.parquet").equals(expected)
    assert pl.read_csv(run(*arguments, "--augment", "-").stdout_bytes).equals(expected)
    assert run(*arguments).exit_code != 0


def test_rows_that_have_changed_are_refused():
    data = sample()
    data["a"][:5] = np.nan
    fit = sw.ols("y ~ a", data)
    data["a"][:5] = 1.0
    for method in (fit.augment, fit.diagnose):
        with pytest.raises(sw.SlopewiseError, match="changed"):
            method()
