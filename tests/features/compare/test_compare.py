import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import slopewise as sw


def statistic(*fits, **options):
    (value,) = sw.compare(*fits, **options).tests()["statistic"]
    return value


def with_gaps(data, **rows):
    gappy = {name: np.array(data[name], float) for name in rows}
    for name, row in rows.items():
        gappy[name][row] = np.nan
    return {**data, **gappy}


@pytest.mark.parametrize("vcov", ["classical", "HC3"])
@pytest.mark.parametrize(
    ("small", "large", "hypothesis"),
    [
        ("y ~ I(x + z)", "y ~ x + z + v", "x = z, v = 0"),
        ("y ~ scale(x)", "y ~ poly(x, 2)", "`poly(x, 2)[2]` = 0, `poly(x, 2)[2]` = 0"),
        ("y ~ x + offset(z)", "y ~ x + z + v", "z = 1, v = 0"),
        ("y ~ 1", "y ~ 0 + g", "g[a] = g[b] = g[c]"),
        ("y ~ 0 + x", "y ~ x + z", "const = 0, z = 0"),
    ],
)
def test_nesting_is_by_span(sample, small, large, hypothesis, vcov):
    small, large = sw.ols(small, sample), sw.ols(large, sample, vcov=vcov)
    expected = pytest.approx(large.test(hypothesis).statistic, rel=1e-11)
    assert statistic(small, large) == expected
    assert statistic(large, small) == expected


@pytest.mark.parametrize(
    ("first", "second", "note"),
    [
        ("y ~ x", "y ~ z + v", "special case"),
        ("y ~ x + offset(v)", "y ~ x + z", "special case"),
        ("y ~ g", "y ~ 0 + g", "one model written in two ways"),
    ],
)
def test_models_that_are_not_nested_get_a_note(sample, first, second, note):
    comparison = sw.compare(sw.ols(first, sample), sw.ols(second, sample))
    assert comparison.tests().is_empty()
    assert note in comparison.notes[0]


def test_the_same_name_is_not_the_same_column(sample):
    other = {**sample, "x": sample["v"]}
    assert sw.compare(sw.ols("y ~ x", other), sw.ols("y ~ x + z", sample)).tests().is_empty()


def test_arrays_and_extracts_can_be_compared(sample):
    large = sw.ols("y ~ x + z", with_gaps(sample, z=0))
    small = sw.ols(x=sample["x"][1:], y=sample["y"][1:])
    assert statistic(small, large) == pytest.approx(large.tvalues["z"] ** 2)


def test_different_rows_are_refused_even_if_their_count_and_responses_match(sample):
    sample["y"][4] = sample["y"][3]
    data = with_gaps(sample, x=3, z=4)
    fits = sw.ols("y ~ x", data), sw.ols("y ~ z + v", data)
    with pytest.raises(sw.ModelError, match=r"different rows, though each has 59.*common_rows"):
        sw.compare(*fits)
    assert sw.compare(*fits, test=False).glance()["nobs"].to_list() == [59, 59]
    assert sw.compare(*fits, common_rows=True).glance()["nobs"].to_list() == [58, 58]


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("v ~ x + z", {}, r"different responses \(y and v\)"),
        ("y ~ x + z", {"weights": "f"}, "different weights"),
        ("y ~ x + z", {"frequencies": "f"}, "different weights"),
    ],
)
def test_other_differences_are_refused(sample, formula, options, cause):
    with pytest.raises(sw.ModelError, match=cause):
        sw.compare(sw.ols("y ~ x", sample), sw.ols(formula, sample, **options))


def test_different_halves_are_refused(sample):
    frame = pd.DataFrame(sample)
    with pytest.raises(sw.ModelError, match="different rows"):
        sw.compare(sw.ols("y ~ x", frame[:30]), sw.ols("y ~ x + z", frame[30:]))


def test_common_rows_are_fitted_as_if_the_others_were_never_there(sample):
    frame = pd.DataFrame(with_gaps(sample, x=[3, 9], z=[4, 9, 20], v=[1]))
    fits = [sw.ols(f"y ~ {terms}", frame, cluster="g") for terms in ("scale(x)", "x + z")]
    refitted = sw.compare(fits, common_rows=True).fits[0]
    again = sw.compare(refitted, sw.ols("y ~ v", frame), common_rows=True).fits[0]
    for fit, columns in ((refitted, ["x", "z"]), (again, ["x", "z", "v"])):
        expected = sw.ols("y ~ scale(x)", frame.dropna(subset=columns), cluster="g")
        pd.testing.assert_frame_equal(fit.tidy(), expected.tidy())
        pd.testing.assert_series_equal(fit.resid, expected.resid)


def test_blocks_that_end_in_different_places(tmp_path):
    random = np.random.default_rng(3)
    frame = pl.DataFrame(random.normal(size=(150_000, 8)), list("yabcdefg"))
    frame = frame.with_columns(pl.when(pl.col("b") < 2).then("b"))
    frame.write_parquet(path := tmp_path / "rows.parquet", row_group_size=17_000)
    large = sw.ols("y ~ .", path)
    expected = large.test("b = c = d = e = f = g = 0").statistic
    found = statistic(sw.ols("y ~ a", frame), large, common_rows=True)
    assert found == pytest.approx(expected, rel=1e-9)


def test_a_model_without_its_rows_is_shown_but_not_tested(sample):
    small, large = sw.ols("y ~ x", sample), sw.ols("y ~ x + z", sample)
    comparison = sw.compare({"simple": pickle.loads(pickle.dumps(small)), "both": large})
    assert comparison.tidy()["model"].to_list() == ["simple"] * 2 + ["both"] * 3
    assert "need the fitted rows" in comparison.notes[0]


def test_bad_arguments(sample):
    fit = sw.ols("y ~ x", sample)
    for fits, options in [((), {}), ((fit, "y ~ z"), {}), ((fit, fit), {"names": ["a", "a"]})]:
        with pytest.raises(sw.OptionError):
            sw.compare(*fits, **options)


@pytest.mark.parametrize("options", [{}, {"vcov": "HC3"}, {"weights": "f"}, {"frequencies": "f"}])
@pytest.mark.parametrize(
    ("small", "large"),
    [
        ("y ~ x", "y ~ x + z + g"),
        ("y ~ g + z", "y ~ x + z + g * h"),
        ("y ~ 0 + z", "y ~ x + z"),
        ("y ~ x + I(2*x)", "y ~ x + I(2*x) + z"),
        ("y ~ I(x + z)", "y ~ x + z + I(x + z) + v"),
    ],
)
def test_a_submodel_by_name_is_tested_without_reading_the_rows(sample, small, large, options):
    fits = [sw.ols(formula, sample, **options) for formula in (small, large)]
    renamed = sw.ols(small.replace("y", "copy"), {**sample, "copy": sample["y"]}, **options)
    from_rows = statistic(renamed, fits[1])
    sample["y"][:] = 0.0  # a pass would now refuse the rows as changed
    assert statistic(*fits) == pytest.approx(from_rows, rel=1e-11)


def test_one_changed_response_is_refused(sample):
    other = {**sample, "y": sample["y"] + 1e-6 * (np.arange(60) == 7)}
    with pytest.raises(sw.ModelError, match="different rows"):
        sw.compare(sw.ols("y ~ x", other), sw.ols("y ~ x + z", sample))
