"""Ten digits on hard designs, and the same answer from any source.

Rows come in twins that share their levels and weight, and depart from the effects by opposite
amounts. So the within columns are those amounts exactly, and the right answer needs no solver.
"""

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support.cluster import local_client

import slopewise as sw
from slopewise.engines import cluster
from slopewise.engines.threads import THREADS
from slopewise.estimators.absorbed import projection, survey
from slopewise.numerics import hashing
from slopewise.numerics.effects import solve

TWINS = 12_000


def designs(size=TWINS):
    rng, row = np.random.default_rng(1), np.arange(size)
    period, cohort = rng.integers(40, size=size), rng.integers(90, size=size)
    halves = np.where((row < size // 2) & (row != 3), 0, 100) + rng.integers(100, size=size)
    return {
        "one": [rng.integers(2000, size=size)],
        "mixed": [row // 6, rng.integers(150, size=size), row % 6],
        "path": [row // 2, (row + 1) // 2],
        "ring": [row // 5, row % 611, row % 5],
        "two halves and one bridge": [row // 6, halves],
        "a chain among the smaller": [rng.integers(3000, size=size), row // 20, (row + 10) // 20],
        "age, period and cohort": [period, cohort, period + cohort],
        "nested": [row // 4, row // 80, row % 3],
    }


def twins(effects, size_of_effects=1.0, weighted=False):
    rng, size = np.random.default_rng(2), len(effects[0])

    def on_grid(values):  # so that adding the effects rounds nothing
        return np.rint(values * 1024) / 1024

    within = on_grid(rng.normal(size=(size, 3)))
    within[:, 2] += within[:, 0]
    shared = sum(on_grid(size_of_effects * rng.normal(size=(e.max() + 1, 3)))[e] for e in effects)
    weights = np.tile(np.exp(2 * rng.normal(size=size)) if weighted else np.ones(size), 2)
    within = np.vstack((within, -within))
    frame = pl.DataFrame(np.tile(shared, (2, 1)) + within, ["x", "z", "y"]).with_columns(
        w=weights, **{f"e{at}": np.tile(codes, 2) for at, codes in enumerate(effects)}
    )
    formula = "y ~ x + z | " + " + ".join(f"e{at}" for at in range(len(effects)))
    return formula, frame, within * np.sqrt(weights)[:, None]


def white(within):
    """The coefficients and their HC0 errors, from the true within columns."""
    x, y = within[:, :2].astype(np.longdouble), within[:, 2]
    (a, b), (_, d) = x.T @ x
    bread = np.array([[d, -b], [-b, a]]) / (a * d - b * b)
    params = bread @ (x.T @ y)
    scores = x * (y - x @ params)[:, None]
    return params.astype(float), np.sqrt(np.diag(bread @ scores.T @ scores @ bread)).astype(float)


@pytest.mark.parametrize("design", designs())
@pytest.mark.parametrize(("size", "weighted"), [(1, False), (1, True), (1e6, False), (1e9, True)])
def test_ten_digits_hold_and_none_is_overstated(design, size, weighted):
    formula, frame, within = twins(designs()[design], size, weighted)
    fit = sw.ols(formula, frame, weights="w" if weighted else None, vcov="HC0")
    params, bse = white(within)
    assert fit.digits >= 10
    assert (np.abs(fit.params - params) <= 10**-fit.digits * np.maximum(abs(params), bse)).all()
    assert_allclose(fit.bse, bse, 10**-fit.digits)


@pytest.mark.parametrize("design", designs())
@pytest.mark.parametrize(("size", "weighted"), [(1, False), (1, True), (30, False), (1e4, False)])
def test_moments_by_subtraction_keep_ten_digits_too(design, size, weighted, monkeypatch):
    monkeypatch.setattr(projection, "SMALL", 0)
    test_ten_digits_hold_and_none_is_overstated(design, size, weighted)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("effects", ["unit", "unit + year", "unit + firm + year"])
def test_a_long_panel_needs_one_pass_and_loses_no_digit(effects, weights, monkeypatch):
    """A treatment and the weights repeat one value, so their rounding errors do not average out."""
    rng, row = np.random.default_rng(4), np.arange(200_000)
    unit, year = np.divmod(row, 10)
    unit[::997] = -1 - row[::997]  # singletons
    treated, x = 1.0 * (unit % 3 == 0) * (year > 4), rng.normal(size=len(row)) + np.sin(unit)
    y = treated + x + np.cos(year) + np.cos(unit) + rng.normal(size=len(row))
    data = {"y": y, "treated": treated, "x": x, "unit": unit, "year": year, "w": row * 0 + 0.1}
    data["firm"], formula = (row // 10 + row % 10 // 8) % 500, f"y ~ treated + x | {effects}"
    with monkeypatch.context() as patch:
        patch.delattr(projection.Projection, "moments")
        fit = sw.ols(formula, data, weights=weights)
    monkeypatch.setattr(projection, "SMALL", np.inf)
    precise = sw.ols(formula, data, weights=weights)
    assert (fit.nobs, fit.digits >= 10) == (len(row) - len(row[::997]), True)
    for name in ("params", "bse"):
        assert_allclose(getattr(fit, name), getattr(precise, name), 10**-fit.digits)
    for name in ("rsquared", "rsquared_within", "llf"):
        assert_allclose(getattr(fit, name), getattr(precise, name), 1e-11)


@pytest.mark.parametrize("size", [1, 7, 40_000])
def test_clusters_that_span_partitions_are_as_in_shuffled_rows(size):
    rng, row = np.random.default_rng(5), np.arange(100_001)
    frame = pl.DataFrame(rng.normal(size=(len(row), 2)), ["x", "y"]).with_columns(g=row // size)
    frame = frame.with_columns(x=pl.when(pl.col("g") % 5 != 3).then("x"))
    found = sw.ols("y ~ x", frame, cluster="g")
    expected = sw.ols("y ~ x", frame.sample(fraction=1, shuffle=True, seed=0), cluster="g")
    assert_allclose(found.bse, expected.bse, 1e-10)
    assert_allclose(found.pvalues, expected.pvalues, 1e-9)


def test_nearly_collinear_columns_are_as_with_dummies():
    rng, (firm, year) = np.random.default_rng(0), np.divmod(np.arange(400), 10)
    x = 2000 + firm / 4 + rng.normal(size=400)
    data = {"x": x, "y": np.sin(x) + year + rng.normal(size=400), "firm": firm, "year": year}
    terms = "x + I(x^2) + I(x^3) + I(x^4)"
    fit = sw.ols(f"y ~ {terms} | firm + year", data, vcov="HC1")
    dummies = sw.ols(f"y ~ C(firm) + C(year) + {terms}", data, vcov="HC1")
    assert fit.digits >= 10
    assert_allclose(fit.params, np.asarray(dummies.params)[-4:], 1e-10)
    assert_allclose(fit.bse, np.asarray(dummies.bse)[-4:], 1e-10)


def test_a_perfect_fit_is_reported_as_one():
    formula, frame, _ = twins(designs(600)["ring"][::2], 1000)
    fit = sw.ols(formula, frame.with_columns(y=pl.col("x") * 3 + pl.col("e0") / 7))
    assert_allclose(fit.params, [3, 0], atol=1e-12)
    assert fit.sigma == 0
    alone = sw.ols(formula, frame.with_columns(y=pl.col("e0") / 7))
    assert any("nothing is left" in note for note in alone.notes)


def test_a_solver_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(solve, "MOST_STEPS", 3)
    formula, frame, _ = twins(designs(2000)["path"])
    with pytest.raises(sw.ModelError, match="could not be solved"):
        sw.ols(formula, frame)


def test_the_number_of_threads_changes_no_digit(monkeypatch):
    formula, frame, _ = twins(designs(150_000)["mixed"])
    fits = []
    for count in (1, 3):
        monkeypatch.setattr(THREADS, "count", count)
        fits.append(sw.ols(formula, frame, cluster="e0"))
    assert list(fits[0].bse) == list(fits[1].bse)


@pytest.fixture
def in_pieces(tmp_path):
    """Shuffled, with text identifiers, missing values, singletons and a factor."""
    rng = np.random.default_rng(3)
    formula, frame, _ = twins(designs(3000)["mixed"], weighted=True)
    frame = frame.sample(fraction=0.3, shuffle=True, seed=0).with_columns(
        e1=pl.when(pl.col("e1") > 2).then("firm " + pl.col("e1").cast(str)),
        x=pl.when(pl.col("x") < 3).then("x"),
        g=rng.choice(list("abc"), 1800),
    )
    for at, part in enumerate(frame.iter_slices(250)):
        part.write_parquet(tmp_path / f"{at}.parquet")
    return formula.replace("+ z", "+ z * g").replace("e2", "e2:g"), frame, tmp_path / "*.parquet"


def assert_same(found, expected):
    assert (found.nobs, found.df_resid) == (expected.nobs, expected.df_resid)
    for name in ("params", "bse", "rsquared", "llf"):
        assert_allclose(getattr(found, name), getattr(expected, name), 1e-9, err_msg=name)
    ours, theirs = found.fixed_effects(), expected.fixed_effects()
    assert list(ours["level"]) == list(theirs["level"])
    assert_allclose(ours["estimate"], theirs["estimate"], atol=1e-8)


@pytest.mark.parametrize("weights", [None, "w"])
def test_a_query_pools_its_cells_and_gives_the_same_answer(in_pieces, weights, monkeypatch):
    monkeypatch.setattr(survey, "MOST_WAITING", 100)
    formula, frame, files = in_pieces
    found = sw.ols(formula, pl.scan_parquet(files), weights=weights, cluster="e1")
    assert_same(found, sw.ols(formula, frame, weights=weights, cluster="e1"))


def test_a_cluster_gives_the_same_answer(in_pieces, monkeypatch):
    formula, frame, files = in_pieces
    expected = sw.ols(formula, frame, weights="w", cluster="e0")
    with local_client(1) as client:
        assert_same(sw.ols(formula, files, client=client, weights="w", cluster="e0"), expected)
        monkeypatch.setattr(cluster, "LARGE_FUNCTION_BYTES", 0)  # as with many levels
        for source in (files, dd.from_pandas(frame.to_pandas(), npartitions=3)):
            assert_same(sw.ols(formula, source, client=client, weights="w", cluster="e0"), expected)


@pytest.mark.parametrize("form", ["{}", "worker number {:09}", "직원 {}", "{:0100}", "sparse"])
def test_long_columns_of_identifiers(form):
    pd = pytest.importorskip("pandas")
    formula, frame, _ = twins(designs(35_000)["mixed"][:2])
    frame = frame.with_columns(e0=pl.when(pl.col("e0") % 50 > 0).then("e0")).to_pandas()[3:]
    expected = sw.ols(formula, frame, cluster="e0")
    if form == "sparse":
        named = frame.dropna().astype({"e0": int}).eval("e0 = e0 * 1000003 - 999999999")
    else:
        names = [None if each != each else form.format(int(each)) for each in frame.e0]
        named = frame.assign(e0=pd.array(names, "string[pyarrow]"))
    assert_allclose(sw.ols(formula, named, cluster="e0").bse, expected.bse, 1e-10)


def test_texts_that_share_a_hash_are_not_taken_for_one(monkeypatch):
    def collide(size, offsets, words, keys, steps):
        keys[:] = 0
        return 0, 9

    monkeypatch.setattr(hashing, "_hash_texts", collide)
    letters = np.frombuffer(b"worker 01worker 02", np.uint8)
    assert hashing.number_texts(np.array([0, 9, 18]), letters, None) is None


def test_a_column_of_the_small_effect_vanishes_from_a_long_panel():
    """Its sums repeat one value many times, so their rounding errors do not average out."""
    formula, frame, within = twins(designs(150_000)["mixed"][::2])
    frame = frame.with_columns(macro=pl.col("e1").sin())
    fit = sw.ols(formula.replace("+ z", "+ z + macro"), frame, vcov="HC0")
    params, bse = white(within)
    assert_allclose(fit.bse, [*bse, np.nan], 10**-fit.digits)
    assert_allclose(fit.params, [*params, np.nan], 0, 10**-fit.digits * bse.min() + 1e-14)


@pytest.mark.parametrize("terms", ["x + g", "x + g + h", "x * g"])
@pytest.mark.parametrize("options", [{"cluster": "firm"}, {"vcov": "HC1", "weights": "w"}])
def test_factors_in_a_long_fit_equal_their_dummies(terms, options):
    rng, size = np.random.default_rng(3), 70_000
    firm, year = rng.integers(100, size=size), rng.integers(7, size=size)
    g, h = rng.integers(3, size=size), rng.integers(2, size=size)
    x = np.where(rng.random(size) < 0.01, np.nan, rng.normal(size=size))
    y = x + g + np.sin(firm) + (1 + h) * rng.normal(size=size)
    data = {"y": y, "x": x, "firm": firm, "year": year, "w": rng.uniform(1, 2, size)}
    data |= {"g": np.array([*"abc"])[g], "h": np.array([*"ab"])[h]}
    data |= {"g1": 1.0 * (g == 1), "g2": 1.0 * (g == 2), "h1": 1.0 * h}
    dummies = terms.replace("g", "(g1 + g2)").replace("h", "h1")
    fit, twin = (sw.ols(f"y ~ {own} | firm + year", data, **options) for own in (terms, dummies))
    assert_allclose(fit.params, twin.params, rtol=1e-10)
    assert_allclose(fit.bse, twin.bse, rtol=1e-10)
    assert_allclose(fit.resid, twin.resid, atol=1e-10)
    assert fit.fvalue == pytest.approx(twin.fvalue, rel=1e-10)
