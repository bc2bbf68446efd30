"""However the rows arrive, every answer is that of the fit in memory."""

import io
import json

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import slopewise as sw
from slopewise.sources import lazy

pytestmark = pytest.mark.usefixtures("streamed")

FORMULA = "y ~ scale(x) + poly(z, 2) + g"
COVARIANCES = [
    {},
    *({"vcov": f"HC{i}"} for i in range(4)),
    {"vcov": "HAC", "lags": 5},
    {"cluster": "firm", "frequencies": "n"},
    {"cluster": ["firm", "day"]},
]
WAYS = ["csv", "parquet", "lazy", "dask", "csv on a cluster", "dask on a cluster"]
SOME_WAYS = pytest.mark.parametrize("arriving", ["lazy", "dask", "csv on a cluster"], indirect=True)


@pytest.fixture(params=WAYS)
def arriving(request, folder, monkeypatch):
    """The keywords that give the rows."""
    form, _, remote = request.param.partition(" ")
    data = str(folder / f"part*.{form}")
    if form == "lazy":
        monkeypatch.setattr(lazy, "COPIED_CELLS", 0)
        monkeypatch.setattr(lazy, "FEWEST_ROWS", 400)
        data = pl.scan_parquet(folder / "part*.parquet")
    elif form == "dask":
        data = dd.read_parquet(sorted(map(str, folder.glob("part*.parquet"))))
    return {"data": data, "client": request.getfixturevalue("client") if remote else None}


def assert_same(ours, expected):
    assert list(ours.columns) == list(expected.columns)
    for name, column in expected.to_dict().items():
        if column.dtype.is_float():
            least = 1e-12 * np.nanmax(np.abs(column.to_numpy()), initial=0)
            np.testing.assert_allclose(ours[name], column, 1e-10, least, err_msg=name)
        else:
            assert ours[name].to_list() == column.to_list(), name


def test_every_covariance(arriving, frame):
    for options in COVARIANCES:
        fit = sw.ols("y ~ x * g + z", weights="w", **arriving, **options)
        expected = sw.ols("y ~ x * g + z", frame, weights="w", **options)
        assert_same(fit.tidy(), expected.tidy())
        assert_same(fit.glance().drop("digits"), expected.glance().drop("digits"))
        checks = fit.summary().to_dict()["checks"]
        assert checks == pytest.approx(expected.summary().to_dict()["checks"], rel=1e-10)


@SOME_WAYS
def test_all_that_follows_a_fit(arriving, frame):
    fit, expected = sw.ols(FORMULA, weights="w", **arriving), sw.ols(FORMULA, frame, weights="w")
    np.testing.assert_allclose(fit.resid, expected.resid, atol=1e-10)
    for table in (
        lambda fit: fit.tidy(),
        lambda fit: fit.augment(dfbetas=True),
        lambda fit: fit.diagnose().tidy(),
        lambda fit: fit.anova(type=3),
        lambda fit: fit.predict(),
        lambda fit: fit.cross_validate().tidy(),
        lambda fit: fit.with_vcov(cluster="day").tidy(),
    ):
        assert_same(table(fit), table(expected))


@SOME_WAYS
def test_what_is_drawn_and_explained(arriving, frame):
    fit, expected = sw.ols("y ~ x", **arriving), sw.ols("y ~ x", frame)
    assert_same(*(each.explain().tidy().select("quantity", "engine") for each in (fit, expected)))
    assert_same(fit.transforms().tidy(), expected.transforms().tidy())
    points = [each.plot("residuals").axes[0].collections for each in (fit, expected)]
    for ours, theirs in zip(*points, strict=True):
        np.testing.assert_allclose(ours.get_offsets(), theirs.get_offsets(), atol=1e-10)


@SOME_WAYS
def test_selection_and_correlation(arriving, frame):
    formula, columns = "y ~ x + z + g + n", ["y", "x", "z"]
    assert_same(sw.select(formula, **arriving).tidy(), sw.select(formula, frame).tidy())
    for options in ({}, {"method": "spearman"}, {"missing": "pairwise"}):
        found = sw.correlate(columns=columns, **arriving, **options)
        assert_same(found.tidy(), sw.correlate(frame, columns, **options).tidy())


def test_many_clusters_named_by_text(tmp_path):
    """Large and small parts hold their names differently, and one spells Hangul decomposed."""
    rng = np.random.default_rng(3)
    rows = pl.DataFrame({"x": rng.normal(size=6000), "y": rng.normal(size=6000)})
    rows = rows.with_columns(id=rng.integers(0, 2500, 6000), day=rng.integers(0, 9, 6000))
    named = rows.with_columns(id=pl.format("가게 {}", "id"))
    named[:3000].write_parquet(tmp_path / "1.parquet")
    named[3000:-50].with_columns(pl.col("id").str.normalize("NFD")).write_parquet(
        tmp_path / "2.parquet"
    )
    named[-50:].write_parquet(tmp_path / "3.parquet")
    for cluster in ("id", ["id", "day"]):
        fit = sw.ols("y ~ x", tmp_path / "*.parquet", cluster=cluster)
        assert_same(fit.tidy(), sw.ols("y ~ x", rows, cluster=cluster).tidy())


def test_the_report(folder, frame, client):
    fit = sw.ols("y ~ x + g", folder / "part[0134].csv", client=client)
    expected = sw.ols("y ~ x + g", frame)
    assert str(fit.report(derivation=False)) == str(expected.report(derivation=False))


def test_the_commands(folder, frame, client, run, tmp_path):
    model, parts = tmp_path / "model.json", folder / "part*.csv"
    expected = sw.ols(FORMULA, frame, cluster="firm")
    options = FORMULA, "--cluster", "firm", "--format", "json", "--save", model
    for result in (
        run("fit", parts, *options, "--scheduler", client.scheduler.address),
        run("fit", "-", *options, input=(folder / "whole.csv").read_bytes()),
    ):
        assert_same(pl.DataFrame(json.loads(result.stdout)["terms"]), expected.tidy())
    predicted = pl.read_csv(io.StringIO(run("predict", model, parts).stdout))
    assert_same(predicted.drop("extrapolates"), expected.predict(frame).drop("extrapolates"))


def test_prepared_rows_and_knots(arriving, folder):
    formula, define = "y ~ ns(u, df=4) + g", {"u": "scale(x) + pmax(z, 0)", "pair": "floor(n / 2)"}
    keywords = {"define": define, "subset": "u > -1 & g != 'a'"}
    whole = pl.read_parquet(folder / "part*.parquet")
    ours = sw.ols(formula, **arriving, **keywords, vcov="HC1")
    expected = sw.ols(formula, whole, **keywords, vcov="HC1")
    np.testing.assert_allclose(ours.bse, expected.bse, 1e-9)
    assert [n for n in ours.notes if "subset" in n] == [n for n in expected.notes if "subset" in n]
    described = sw.describe(**arriving, columns="u", by="pair", define=define).tidy()
    assert_same(described, sw.describe(whole, "u", "pair", define=define).tidy())


@pytest.mark.parametrize("frequencies", [None, "n"])
def test_a_lasso_has_the_same_folds(arriving, frame, frequencies):
    options = {"weights": "w", "frequencies": frequencies, "subset": "z > 1.5", "folds": 3}
    ours, expected = sw.lasso(FORMULA, **arriving, **options), sw.lasso(FORMULA, frame, **options)
    assert_same(ours.validation(), expected.validation())
    assert_same(ours.tidy(), expected.tidy())


@SOME_WAYS
@pytest.mark.parametrize("split", [{"by": "day"}, {"forward": "firm"}], ids=str)
def test_folds_by_group_and_in_time(arriving, frame, split):
    ours, expected = (
        sw.ols("y ~ x + z", **rows).cross_validate(3, **split)
        for rows in (arriving, {"data": frame})
    )
    assert_same(ours.folds(), expected.folds())
