"""Ill-conditioned designs, against the textbook's formulas in 120 digits."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support.exact import digits
from support.sandwich import OPTIONS, label, textbook

import slopewise as sw
from slopewise.inference import basis
from slopewise.moments import whole

pytestmark = pytest.mark.usefixtures("mode")

SIZE = 72
RNG = np.random.default_rng(4)
DATA = pd.DataFrame(
    {
        "t": RNG.integers(1990, 2021, SIZE).astype(float),
        "stamp": 1.75e9 + np.sort(RNG.uniform(0, 86400, SIZE)),
        "x": RNG.normal(size=SIZE),
        "g": [f"g{k:02}" for k in RNG.permutation(SIZE) % 18],
        "k": RNG.integers(2, size=SIZE).astype(str).astype(object) + "k",
        "firm": RNG.integers(30, size=SIZE),
        "year": RNG.integers(25, size=SIZE),
        "y": RNG.normal(size=SIZE) * RNG.uniform(0.1, 3, SIZE),
    }
).assign(close=lambda d: 1e9 * d.x + d.y)


def exact(values):
    return np.array([mpmath.mpf(float(value)) for value in values])


def dummies(labels):
    return [exact(each) for each in pd.get_dummies(labels).to_numpy().T[1:]]


def invert(matrix):
    return np.array((mpmath.matrix(matrix.tolist()) ** -1).tolist())


T, STAMP, X = exact(DATA.t), exact(DATA.stamp), exact(DATA.x)
DESIGNS = {
    "y ~ t + t^2 + t^3": lambda: [T, T**2, T**3],
    "y ~ stamp + stamp^2": lambda: [STAMP, STAMP**2],
    "close ~ x": lambda: [X],
    "y ~ t + t^2 + t^3 + g": lambda: [T, T**2, T**3, *dummies(DATA.g)],
    "y ~ stamp * k": lambda: [STAMP, *dummies(DATA.k), STAMP * dummies(DATA.k)[0]],
}


@pytest.mark.parametrize("formula", DESIGNS)
@pytest.mark.parametrize("options", [OPTIONS[k] for k in (3, 4, 6)], ids=label)
def test_twelve_digits(formula, options, monkeypatch):
    with mpmath.workdps(120):
        design = np.array([T**0, *DESIGNS[formula]()]).T
        y = exact(DATA[formula.split()[0]])
        right = np.sqrt(
            textbook(design, y, DATA, **options, invert=invert).diagonal().astype(float)
        )
    assert digits(sw.ols(formula, DATA, **options).bse, right) >= 12
    monkeypatch.setattr(whole, "SMALL", 0)  # take the paths that large data does
    monkeypatch.setattr(basis, "SMALL", 0)
    assert digits(sw.ols(formula, DATA, **options).bse, right) >= 12


@pytest.mark.parametrize("options", [OPTIONS[k] for k in (3, 4, 6)], ids=label)
@pytest.mark.parametrize("factor", ["", " + C(level)"])
def test_an_origin_does_not_matter_in_large_data(options, factor):
    """Moving t changes every coefficient of a cubic but the last, and the design's condition."""
    rng = np.random.default_rng(5)
    size = 100_000
    data = {name: rng.integers(60, size=size) for name in ("t", "level", "firm")}
    data["y"] = rng.normal(size=size) * (1 + data["t"] / 30)
    formula = "y ~ t + t^2 + t^3" + factor
    fits = [sw.ols(formula, data | {"t": data["t"] + at}, **options) for at in (-30, 20_000)]
    np.testing.assert_allclose(*[np.asarray(fit.bse)[3:] for fit in fits], 1e-10)
    np.testing.assert_allclose(*[fit.fvalue for fit in fits], 1e-9)


@pytest.mark.parametrize("options", [OPTIONS[k] for k in (1, 4, 6)], ids=label)
@pytest.mark.parametrize("base", [100, 150, 250])
def test_rounding_is_not_reported_as_a_variance(options, base):
    """The base level's response is constant, so the intercept has no variance."""
    rng, size = np.random.default_rng(6), 100_000
    level = np.append(np.zeros(base, int), rng.integers(1, 8, size - base))
    data = {"y": rng.integers(2, size=size) * (level > 0), "firm": rng.integers(99, size=size)}
    fit = sw.ols("y ~ C(level)", data | {"level": level}, **options)
    assert list(np.isnan(np.asarray(fit.bse))) == [True] + [False] * 7


@pytest.mark.parametrize("far", [30, 100, 1e3, 1e4, 1e5])
@pytest.mark.parametrize("small", [0, whole.SMALL])
def test_digits_are_kept_or_owned_up_to_as_a_leverage_nears_one(far, small, monkeypatch):
    monkeypatch.setattr(whole, "SMALL", small)
    data = DATA.assign(x=np.append(far, DATA.x[1:]))
    with mpmath.workdps(120):
        x, k = exact(data.x), dummies(data.k)[0]
        design = np.array([x**0, x, k, x * k]).T
        right = textbook(design, exact(data.y), data, "HC3", invert=invert).diagonal()
    fit = sw.ols("y ~ x * k", data, vcov="HC3")
    assert digits(fit.bse, np.sqrt(right.astype(float))) >= fit.digits
    assert (fit.digits >= 10) == (far < 1e4)
    assert ["leverage within" in note for note in fit.notes] == [True] * (far >= 1e4)


def test_digits_count_a_wild_row_that_swamps_the_meat():
    data = DATA.assign(
        x=np.append(100, DATA.x[1:]), y=1e4 * DATA.x * (DATA.k == DATA.k[0]) + DATA.y
    )
    data = pd.concat([data, *[data[1:]] * 20])
    with mpmath.workdps(40):
        x, k = exact(data.x), dummies(data.k)[0]
        design = np.array([x**0, x, k, x * k]).T
        right = textbook(design, exact(data.y), data, "HC3", invert=invert).diagonal()
    fit = sw.ols("y ~ x * k", data, vcov="HC3")
    assert digits(fit.bse, np.sqrt(right.astype(float))) >= fit.digits


@pytest.mark.parametrize("size", [300, 30_000])
@pytest.mark.parametrize("spread", [1, 1e2, 1e4, 1e6])
@pytest.mark.parametrize("options", [{"vcov": "HC0"}, {"vcov": "HC3"}, {"cluster": "firm"}])
def test_digits_count_a_level_whose_errors_swamp_the_others(size, spread, options):
    rng, rows = np.random.default_rng(0), np.arange(size)
    data = pd.DataFrame({"x": rng.normal(size=size), "level": rows % 3, "firm": rows // 15})
    data["y"] = (data.x + rng.normal(size=size)) * np.where(data.level == 1, spread, 1)
    fit = sw.ols("y ~ x * C(level)", data, **options)
    base = data[data.level == 0]  # the base level's slope rests on its own rows alone
    if "cluster" in options:
        asked = {"cov_type": "cluster", "cov_kwds": {"groups": base.firm, "use_correction": False}}
        factor = size / 15 / (size / 15 - 1) * (size - 1) / (size - 6)
    else:
        asked, factor = {"cov_type": options["vcov"]}, 1
    right = smf.ols("y ~ x", base).fit(**asked).bse["x"] * factor**0.5
    assert fit.bse["x"] == pytest.approx(right, rel=10**-fit.digits, abs=0)
    assert any("so much larger" in note for note in fit.notes) == (spread > 1e3)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("spread", 10.0 ** np.arange(1, 10))
def test_robust_error_of_a_prediction_is_never_rounding(spread, tmp_path):
    arm = np.arange(200) % 2
    y = 1 + np.random.default_rng(0).normal(size=200) * np.where(arm, 1, spread)
    right = np.sqrt(((y[arm == 1] - y[arm == 1].mean()) ** 2).sum()) / 99
    fit = sw.ols("y ~ arm", pd.DataFrame({"arm": arm, "y": y}), vcov="HC3")
    fit.save(tmp_path / "model.json")
    new = pd.DataFrame({"arm": [1]})
    found = [each.predict(new)["std_error"][0] for each in (fit, sw.load(tmp_path / "model.json"))]
    found.append(fit.means("arm").tidy()["std_error"].iloc[-1])
    if spread <= 1e4:
        found.append(fit.test("const + arm = 0").std_error)
        np.testing.assert_allclose(np.array(found, float), right, 1e-6)
    else:
        assert np.isnan(np.array(found, float)).all()
        with pytest.raises(sw.ModelError, match="cannot be tested"):
            fit.test("const + arm = 0")


@pytest.mark.parametrize(("size", "members"), [(200, 2), (200, 50), (30_000, 1500)])
@pytest.mark.parametrize("left", [1e-1, 1e-3, 1e-6])
def test_digits_count_scores_that_cancel_within_clusters(size, members, left):
    rng, firm = np.random.default_rng(0), np.arange(size) // members
    errors = np.sort(rng.normal(size=(size // members, members)))
    y = 5 + (errors - errors.mean(axis=1, keepdims=True)).ravel() + left * rng.normal(size=size)
    with mpmath.workdps(40):
        totals = np.array([mpmath.fsum(each) for each in y.reshape(-1, members).tolist()])
        squares = ((totals - totals.mean()) ** 2).sum() * len(totals) / (len(totals) - 1)
        right = [float(mpmath.sqrt(squares) / size)]
    data = {"y": y, "firm": firm, "one": firm * 0}
    fit = sw.ols("y ~ 1", data, cluster="firm")
    fits = sw.ols_by("y ~ 1", data, by="one", cluster="firm")
    assert digits(fit.bse, right) >= fit.digits
    assert digits(np.asarray(fits.bse)[0], right) >= fits.digits[0]
    assert any("cancel so nearly" in note for note in fit.notes) == (fit.digits < 10)


def test_a_factor_times_a_date_is_as_sparse_as_times_a_day():
    rng, size = np.random.default_rng(0), 20_000
    data = {name: rng.integers(60, size=size) for name in ("g", "day", "firm")}
    data["date"] = np.datetime64("2024-01-01") + data["day"].astype("m8[D]")
    data["y"] = rng.normal(size=size)
    dated, counted = (sw.ols(f"y ~ C(g) * {t}", data, cluster="firm") for t in ("date", "day"))
    assert [each.sparse for each, _ in basis.bases_of(dated._fitted.estimate)] == [True]
    np.testing.assert_allclose(np.asarray(dated.bse)[60:], np.asarray(counted.bse)[60:], 1e-10)
