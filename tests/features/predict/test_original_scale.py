import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.inference.smearing import condensed

pytestmark = pytest.mark.filterwarnings("error")

INVERSES = {
    "log(wage)": np.exp,
    "log10(wage + 1)": lambda v: 10**v - 1,
    "log1p(wage)": np.expm1,
    "log(wage, 3)": lambda v: 3**v,
    "sqrt(wage)": np.square,
    "I(wage^(1/3))": lambda v: v**3,
    "I((wage^0.25 - 1) / 0.25)": lambda v: (1 + v / 4) ** 4,
    "I(1 / (wage + 20))": lambda v: 1 / v - 20,
    "I(-wage^-0.5)": lambda v: v**-2.0,
    "I(2^(wage / 900))": lambda v: 900 * np.log2(v),
    "log(wage / (200 - wage))": lambda v: 200 / (1 + np.exp(-v)),
    "I(5 - wage * 2)": lambda v: (5 - v) / 2,
}


@pytest.mark.parametrize("response", INVERSES)
def test_duan_smearing(wages, response):
    fit, inverse, new = sw.ols(f"{response} ~ age + edu", wages), INVERSES[response], wages[:5]

    def smeared(centres):
        return inverse(np.asarray(centres)[:, None] + fit.resid).mean(axis=1)

    for interval, back in (("confidence", smeared), ("prediction", inverse)):
        model, found = (fit.predict(new, interval, scale=s) for s in ("model", "original"))
        assert_allclose(found["fitted"], smeared(model["fitted"]), rtol=1e-10)
        ends = np.sort([back(model[end].to_numpy()) for end in ("lower", "upper")], axis=0)
        assert_allclose([found["lower"], found["upper"]], ends, rtol=1e-10)
        step = 1e-3 * model["std_error"]
        rise = smeared(model["fitted"] + step) - smeared(model["fitted"] - step)
        assert_allclose(found["std_error"], np.abs(rise) / 2e-3, rtol=1e-6)


def test_a_loaded_model_smears_too(wages, tmp_path):
    fit = sw.ols("log(wage) ~ age", wages, weights="w")
    fit.save(tmp_path / "model.json")
    new = {"age": 40, "w": 4}
    found = sw.load(tmp_path / "model.json").predict(new, scale="original")
    errors = fit.resid * np.sqrt(wages["w"].to_numpy() / 4)
    assert_allclose(found["fitted"], np.exp(fit.predict(new)["fitted"][0] + errors).mean())


def test_an_updated_model_assumes_normal_errors(wages):
    fit = sw.ols("log(wage) ~ age", wages[:100]).update(wages[100:])
    with pytest.warns(UserWarning, match="normal"):
        found = fit.predict(40, scale="original")
    assert_allclose(found["fitted"], np.exp(fit.predict(40)["fitted"] + fit.sigma**2 / 2))


def test_the_ends_of_a_transforms_range(six):
    fit = sw.ols("sqrt(y) ~ x", six)
    assert fit.predict(0, "prediction")["lower"][0] < 0
    assert fit.predict(0, "prediction", scale="original")["lower"][0] == 0
    with pytest.warns(UserWarning, match="never takes"):
        assert fit.predict(-50, scale="original")["fitted"].is_nan().all()
    found = sw.ols("I(1 / y) ~ x", six).predict(2, "prediction", scale="original")
    assert found["lower"][0] > 0
    assert found["upper"][0] == np.inf


def test_responses_with_nothing_or_no_way_to_undo(six):
    plain = sw.ols("y ~ 0 + x", six)
    assert plain.predict(scale="original").equals(plain.predict())
    scaled = sw.ols("scale(y) ~ x", six).predict(7, scale="original")
    assert_allclose(scaled.to_numpy(), sw.ols("y ~ x", six).predict(7).to_numpy())
    for response in ("abs(y - 3)", "I(y / z)", "I(y > 3)"):
        with pytest.raises(sw.ModelError, match="no single inverse"):
            sw.ols(f"{response} ~ x", six).predict(scale="original")


@pytest.mark.parametrize("seed", range(4))
def test_condensed_residuals_keep_their_means(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 3, 3000) / 2 if seed == 0 else rng.standard_t(3, 3000)
    left, right = (condensed(part, np.ones(len(part))) for part in np.split(values, [1000]))
    points, shares = left.merged(right).rule
    assert len(points) <= 24
    assert_allclose(shares @ np.exp(points), np.exp(values).mean(), rtol=1e-9)


RISING = {
    "x": np.arange(1.0, 11),
    "y": np.array([1.1, 1.2, 1.5, 1.6, 2.1, 2.3, 3.2, 4.1, 6.3, 9.5]),
}


def in_every_form(formula, data, path):
    """The fit, the same saved and loaded, and the same put together from two halves."""
    fit = sw.ols(formula, data)
    fit.save(path)
    first, second = ({k: v[start::2] for k, v in data.items()} for start in (0, 1))
    sw.ols(formula, first).save(path.with_suffix(".half"))
    return fit, sw.load(path), sw.load(path.with_suffix(".half")).update(second)


@pytest.mark.parametrize(
    ("formula", "x", "lower"),  # from the upper limits of R's predict.lm; the lower are negative
    [
        ("I(1 / y^2) ~ log(x)", 10, 0.09944724779**-0.5),
        ("I(1 / sqrt(y)) ~ x", 15, 0.06350122449**-2),
        ("I(1 / y) ~ x", 11.3, 1 / 0.03649721555),
        ("I(-3 / y) ~ x", 11.3, 1 / 0.03649721555),
        ("I((y^-1 - 1) / -1) ~ x", 11.3, 1 / 0.03649721555),
    ],
)
def test_original_scale_stays_on_the_branch_of_the_data(formula, x, lower, tmp_path):
    warnings.simplefilter("ignore", UserWarning)
    for fit in in_every_form(formula, RISING, tmp_path / "model.json"):
        row = fit.predict({"x": x}, "prediction", scale="original").row(0, named=True)
        assert (row["lower"], row["upper"]) == (pytest.approx(lower), np.inf)
        assert not row["fitted"] <= 0


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
@pytest.mark.parametrize("response", ["I(1 / y)", "I(y^2)", "I(1 / y^2)", "I(y^3)", "log(y^2)"])
def test_negative_data_gives_the_mirror_image(response, interval, tmp_path):
    warnings.simplefilter("ignore", UserWarning)
    new, formula = {"x": [2, 5, 9, 11.3]}, f"{response} ~ x"
    above = in_every_form(formula, RISING, tmp_path / "model.json")[:2]
    below = in_every_form(formula, {**RISING, "y": -RISING["y"]}, tmp_path / "model.json")
    for fits in zip(above, below):
        right, found = (fit.predict(new, interval, scale="original") for fit in fits)
        mirrored = -found["fitted", "upper", "lower"].to_numpy()
        assert_allclose(mirrored, right["fitted", "lower", "upper"].to_numpy())


def test_a_response_of_both_signs():
    data = {"x": [1, 1, 1, 2, 2, 2], "y": [-1, -1.1, -0.9, 2, 2.1, 1.9]}
    found = sw.ols("I(1 / y) ~ x", data).predict([1, 2], scale="original")
    assert_allclose(found["fitted"], [-1, 2], rtol=0.1)
    with pytest.warns(UserWarning, match="positive root"):
        sw.ols("I(y^2) ~ x", data).predict([2], scale="original")


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "response", ["log(wage)", "I(1 / (wage + 20))", "log(wage / (200 - wage))"]
)
def test_many_rows_at_once_are_smeared_as_exactly(response, weights):
    x, noise, w = np.random.default_rng(0).uniform(1, 2, (3, 3000))
    data = {"x": x, "w": w if weights else w**0, "wage": 10 * x + 20 * noise}
    fit = sw.ols(f"{response} ~ x", data, weights=weights)
    errors = fit.resid * np.sqrt(data["w"] / data["w"][:20, None])
    right = INVERSES[response](fit.fittedvalues[:20, None] + errors).mean(axis=1)
    assert_allclose(fit.predict(scale="original")["fitted"][:20], right, rtol=1e-11)
