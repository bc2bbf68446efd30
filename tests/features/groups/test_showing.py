import io
import json

import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.inference.batch.estimates import Status
from slopewise.language.catalogue import catalogue, languages


@pytest.mark.parametrize("lang", languages())
def test_every_status_is_worded(lang):
    words = catalogue(lang, "groups")
    assert words.keys() == catalogue("en", "groups").keys()
    for status in list(Status)[1:]:
        assert words[f"status.{status.name.lower()}"] and words[f"why.{status.name.lower()}"]


def test_a_summary_samples_many_fits(panel):
    fits = sw.rolling("y ~ z", panel, 20)
    assert "The last 8 of 240 windows" in str(fits)
    assert str(fits.summary(full=True)).count("const") == 221
    assert "구간 미완성" in fits.summary("ko").to_text()


def test_plots_draw_the_estimates(panel):
    fits = sw.rolling("y ~ x + z", panel, 20)
    (ax,) = fits.plot("z").axes
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), fits.params["z"])
    assert len(ax.collections) == 1
    assert len(sw.rolling("y ~ z", panel, 20, by="g").plot().axes[1].collections) == 4
    groups = sw.ols_by("y ~ x", panel, by="g")
    np.testing.assert_array_equal(groups.plot().axes[1].lines[0].get_xdata(), groups.params["x"])
    with pytest.raises(sw.SlopewiseError, match="no term"):
        fits.plot("age")


def test_the_command_fits_groups_and_windows(run, examples):
    file, formula = examples / "boston.csv", "MEDV ~ RM"
    printed = json.loads(run("fit", file, formula, "--by", "CHAS", "--format", "json").stdout)
    assert [(row["CHAS"], row["nobs"]) for row in printed["model"]] == [(0, 471), (1, 35)]
    for window in ("50", "expanding"):
        result = run("fit", file, formula, "--window", window, "--format", "csv")
        table = pl.read_csv(io.StringIO(result.stdout), infer_schema_length=None)
        last = sw.ols(formula, pl.read_csv(file).tail(50 if window == "50" else 506))
        np.testing.assert_allclose(table["estimate"][-2:], last.params, 1e-12)


@pytest.mark.parametrize("suffix", ["txt", "md", "tex", "html", "xlsx", "docx", "csv", "json"])
def test_the_command_writes_every_format(run, examples, tmp_path, suffix):
    out = tmp_path / f"groups.{suffix}"
    result = run("fit", examples / "boston.csv", "MEDV ~ RM", "--by", "RAD", "-o", out)
    assert result.exit_code == 0
    assert (b"PK" if suffix in ("xlsx", "docx") else b"RAD") in out.read_bytes()


@pytest.mark.parametrize("words", ["--on RM", "--by RAD --save m.json", "--window soon"])
def test_the_command_refuses_what_cannot_apply(run, examples, words):
    result = run("fit", examples / "boston.csv", "MEDV ~ RM", *words.split())
    assert result.exit_code != 0 and not result.stdout
