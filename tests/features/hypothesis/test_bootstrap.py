"""The wild bootstrap, against one that makes every sample and fits it from its rows."""

import itertools
import json

import numpy as np
import polars as pl
import pytest

import slopewise as sw

WEBB = [sign * np.sqrt(size) for sign in (1, -1) for size in (0.5, 1, 1.5)]


def sample(clusters, size=90, seed=1):
    rng = np.random.default_rng(seed)
    g = np.append(np.arange(clusters), rng.geometric(2 / clusters, size - clusters) % clusters)
    x, z, u = rng.normal(size=(3, size)) + rng.normal(size=(3, clusters))[:, g]
    columns = {"y": 0.4 * x + u, "x": x, "z": z, "g": g, "w": rng.uniform(0.5, 3, size)}
    return pl.DataFrame({**columns, "t": rng.integers(5, size=size)})


def by_hand(data, rows, values, weights=None, dummies=(), ways=("g",)):
    """The sample's statistic and every draw's: t for one row of R, and otherwise Wald's."""
    root = np.sqrt(data[weights].to_numpy()) if weights else np.ones(len(data))
    columns = [np.ones(len(data)), data["x"], data["z"]]
    columns += [data[name] == level for name in dummies for level in data[name].unique()[1:]]
    x, y = np.column_stack(columns) * root[:, None], data["y"].to_numpy() * root
    r = np.pad(np.array(rows, float), ((0, 0), (0, x.shape[1] - 3)))
    hat = np.linalg.pinv(x)
    inverse, b = hat @ hat.T, hat @ y
    fitted = x @ (b - inverse @ r.T @ np.linalg.solve(r @ inverse @ r.T, r @ b - values))
    g = data["g"].to_numpy()
    factors = itertools.product(WEBB if g.max() < 11 else (1, -1), repeat=g.max() + 1)
    samples = np.vstack((y, fitted + np.array(list(factors))[:, g] * (y - fitted)))
    b = samples @ hat.T
    scores, variance = (samples - b @ x.T)[:, None, :] * (r @ hat), 0
    parts = [([way], 1) for way in ways] + [(ways, -1)] * (len(ways) == 2)
    for names, sign in parts:
        codes = np.unique(data.select(names).to_numpy(), axis=0, return_inverse=True)[1].ravel()
        totals, count = scores @ np.eye(codes.max() + 1)[codes], codes.max() + 1
        variance = variance + sign * count / (count - 1) * totals @ totals.swapaxes(1, 2)
    gaps = b @ r.T - values
    if len(r) == 1:
        statistics = gaps[variance[:, 0, 0] > 0, 0] / np.sqrt(variance[variance > 0])
    else:
        statistics = (gaps * np.linalg.solve(variance, gaps[..., None])[..., 0]).sum(axis=1)
    return statistics[0], statistics[1:]


def share(observed, drawn):
    return np.mean(drawn >= observed - 1e-8)


def two_sided(data, value, **options):
    return share(*map(np.abs, by_hand(data, [[0, 1, 0]], [value], **options)))


@pytest.mark.parametrize(("clusters", "weights"), [(4, None), (12, None), (12, "w")])
def test_every_pattern_gives_the_p_value_and_the_interval(clusters, weights):
    data = sample(clusters)
    test = sw.ols("y ~ x + z", data, cluster="g", weights=weights).test("x = 0.2", bootstrap=9999)
    assert test.glance()["draws"][0] == (6**4 if clusters == 4 else 2**12)
    assert test.p_value == two_sided(data, 0.2, weights=weights)
    assert (abs(test.statistic) > test.critical) == (test.p_value < 0.05)
    for limit, outwards in zip(test.interval, (-1e-5, 1e-5)):
        inside, outside = (two_sided(data, limit + k * outwards, weights=weights) for k in (-1, 1))
        assert outside < 0.05 <= inside


@pytest.mark.parametrize(("relation", "sign"), [(">", 1), ("<", -1)])
def test_one_sided(relation, sign):
    def p_value(value):
        observed, drawn = by_hand(data, [[0, 1, -2]], [value])
        return share(sign * observed, sign * drawn)

    data = sample(12)
    test = sw.ols("y ~ x + z", data, cluster="g").test(f"x - 2*z {relation} 0.3", bootstrap=9999)
    limit, endless = test.interval[::sign]
    assert test.p_value == p_value(0.3) and endless == sign * np.inf
    assert p_value(limit - sign * 1e-5) < 0.05 <= p_value(limit + sign * 1e-5)


def test_joint():
    data = sample(12)
    test = sw.ols("y ~ x + z", data, cluster="g").test("x = 0.2, z = 0", bootstrap=9999)
    observed, drawn = by_hand(data, [[0, 1, 0], [0, 0, 1]], [0.2, 0])
    assert test.p_value == share(observed, drawn)
    critical = np.quantile(drawn, 0.95, method="higher") * test.statistic / observed
    assert test.critical == pytest.approx(critical)
    assert test.tidy()["p_value"][0] == two_sided(data, 0.2)


def test_two_ways_draw_by_the_one_with_fewer_clusters():
    data = sample(4)
    test = sw.ols("y ~ x + z", data, cluster=["t", "g"]).test("x = 0", bootstrap=9999)
    assert test.p_value == two_sided(data, 0, ways=("t", "g"))


@pytest.mark.parametrize("effects", [("g",), ("t",), ("g", "t")])
def test_absorbed_effects_are_fitted_again_in_every_draw(effects):
    data = sample(4)
    fit = sw.ols(f"y ~ x + z | {' + '.join(effects)}", data, cluster="g", weights="w")
    test = fit.test("x = 0.2", bootstrap=9999)
    assert test.p_value == two_sided(data, 0.2, weights="w", dummies=effects)


def two_stage_by_hand(data, value, dummies):
    """Davidson and MacKinnon's WRE p-value for x, with the instruments a and b."""

    def t_of(x, y):
        columns = np.column_stack((x, exogenous))
        hat = np.linalg.pinv(z @ (first_stage @ columns))
        b = hat @ y
        return (b[0] - value) / np.linalg.norm(np.bincount(g, hat[0] * (y - columns @ b)))

    root, g = np.sqrt(data["w"].to_numpy()), data["g"].to_numpy()
    levels = [data[name] == level for name in dummies for level in data[name].unique()[1:]]
    exogenous = np.column_stack([np.ones(len(data)), data["z"], *levels]) * root[:, None]
    z = np.column_stack((exogenous, data.select("a", "b").to_numpy() * root[:, None]))
    x, y, first_stage = data["x"].to_numpy() * root, data["y"].to_numpy() * root, np.linalg.pinv(z)
    rest = exogenous @ np.linalg.lstsq(exogenous, y - value * x)[0]
    u = y - value * x - rest
    fitted = z @ np.linalg.lstsq(np.column_stack((z, u)), x)[0][:-1]
    drawn = []
    for factors in itertools.product(WEBB, repeat=g.max() + 1):
        v = np.array(factors)[g]
        new = fitted + v * (x - fitted)
        drawn.append(t_of(new, value * new + rest + v * u))
    return share(abs(t_of(x, y)), np.abs(drawn))


@pytest.mark.parametrize("effects", [(), ("g", "t")])
def test_both_stages_are_drawn_and_fitted_again(effects):
    noise = np.random.default_rng(0).normal(size=(2, 90))
    data = sample(4).with_columns(a=pl.col("x") + noise[0], b=pl.col("x") + 2 * noise[1])
    formula = " | ".join(filter(None, ["y ~ z", " + ".join(effects), "x ~ a + b"]))
    test = sw.ols(formula, data, cluster="g", weights="w").test("x = 0.2", bootstrap=9999)
    assert test.p_value == two_stage_by_hand(data, 0.2, effects)
    high = test.interval[1]
    inside, outside = (two_stage_by_hand(data, high + step, effects) for step in (-1e-5, 1e-5))
    assert outside < 0.05 <= inside


def test_random_draws_depend_on_the_seed_alone(tmp_path):
    def test(rows, draws=3999, vcov=None, **options):
        fit = sw.ols("y ~ x + z", rows, cluster="g", vcov=vcov)
        return fit.test("x = 0.2", bootstrap=draws, **options)

    data = sample(12)
    data.reverse().write_csv(tmp_path / "rows.csv")
    first = test(data)
    for same in (test(tmp_path / "rows.csv", seed=0), test(data, vcov="CR2")):
        assert (same.p_value, *same.interval) == pytest.approx((first.p_value, *first.interval))
    assert test(data, seed=1).interval != first.interval
    assert first.p_value == pytest.approx(test(data, 9999).p_value, abs=0.03)


def test_frequencies_are_repeated_rows():
    data = sample(6).with_columns(f=pl.col("t") + 1)
    counted = sw.ols("y ~ x", data, cluster="g", frequencies="f").test("x", bootstrap=999)
    repeated = data[np.repeat(np.arange(len(data)), data["f"])]
    assert counted.interval == pytest.approx(
        sw.ols("y ~ x", repeated, cluster="g").test("x", bootstrap=999).interval
    )


def test_too_few_patterns_to_reject_give_an_endless_interval():
    test = sw.ols("y ~ x", sample(2), cluster="g").test("x = 0", bootstrap=999)
    assert test.interval == (-np.inf, np.inf) and test.p_value >= 1 / 6


@pytest.mark.parametrize(("lang", "words"), [("en", "999 draws of Webb"), ("ko", "999회")])
def test_the_result_says_how_it_was_found(lang, words):
    test = sw.ols("y ~ x", sample(8), cluster="g").test("x = 0", bootstrap=999, lang=lang)
    assert words in " ".join(str(test).split()) and "CR2" not in str(test)


def test_refusals():
    fit = sw.ols("y ~ x + z", sample(8), cluster="g")
    for options in ({"bootstrap": True}, {"bootstrap": 10**9}, {"bootstrap": 99, "seed": -1}):
        with pytest.raises(sw.OptionError, match="cannot be"):
            fit.test("x = 0", **options)
    with pytest.raises(sw.ModelError, match="no clusters"):
        fit.with_vcov("HC1").test("x = 0", bootstrap=99)
    with pytest.raises(sw.ModelError, match="linear"):
        fit.test("x / z = 1", bootstrap=99)


def test_the_command(run, tmp_path):
    (data := sample(8)).write_csv(path := tmp_path / "rows.csv")
    options = ["--cluster", "g", "--bootstrap", "999", "--seed", "3", "--format", "json"]
    result = run("test", path, "y ~ x + C(t)", "--terms", "t", *options)
    expected = sw.ols("y ~ x + C(t)", data, cluster="g").test(terms="t", bootstrap=999, seed=3)
    assert json.loads(result.stdout)["p_value"] == expected.p_value
