"""Each shortcut against the long way round: fitting every candidate."""

import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.metrics import r2_score
from support.skewed import table

import slopewise as sw
from slopewise.moments.folds import at_random


def test_folds_against_refitting():
    data, formula = table(4), "y ~ a + b + g"
    [labels], squares = at_random(5, 7, [len(data)]), 0
    for fold in range(5):
        held = data.filter(labels == fold)
        fitted = sw.ols(formula, data.filter(labels != fold), weights="w").predict(held)["fitted"]
        squares += (held["w"] * (held["y"] - fitted) ** 2).sum()
    found = sw.ols(formula, data, weights="w").cross_validate(5, seed=7)
    assert found.rmse == approx((squares / len(data)) ** 0.5, rel=1e-11)
    assert found.folds()["nobs"].to_list() == [16] * 5


def test_a_lone_level_cannot_be_predicted():
    data = table(5).with_columns(g=pl.Series(["z", *table(5)["g"][1:]]))
    found = sw.ols("y ~ g", data).cross_validate()
    assert np.isnan([found.press, found.rmse]).all()
    assert len(found.notes) == 2


def refitted_rmse(formula, data, pairs):
    squares = rows = 0
    for training, held in pairs:
        fitted = sw.ols(formula, data.filter(training), weights="w").predict(data.filter(held))
        own = data.filter(held)
        squares += (own["w"] * (own["y"] - fitted["fitted"]) ** 2).sum()
        rows += len(own)
    return (squares / rows) ** 0.5


def test_groups_stay_whole():
    data = table(4).with_columns(firm=pl.Series(["p", "q", "q", "r"] * 20))
    pairs = [(pl.col("firm") != firm, pl.col("firm") == firm) for firm in "pqr"]
    fit = sw.ols("y ~ a * g + b", data, weights="w")
    for by in ("firm", data["firm"]):
        found = fit.cross_validate(by=by)
        assert found.rmse == approx(refitted_rmse(fit.formula, data, pairs), rel=1e-10)
    assert fit.cross_validate(2, by="firm").folds()["nobs"].to_list() == [40, 40]


def test_each_span_of_time_is_predicted_from_the_past_alone():
    year = np.random.default_rng(0).permutation(80) // 8
    data = table(4).with_columns(day=pl.Series(year * 365).cast(pl.Date))
    pairs = [(year < start, (start <= year) & (year < start + 2)) for start in (4, 6, 8)]
    found = sw.ols("y ~ a + b", data, weights="w").cross_validate(3, forward="day")
    assert found.rmse == approx(refitted_rmse("y ~ a + b", data, pairs), rel=1e-10)
    later = data.filter(year >= 4)
    total = 47 * sw.ols("y ~ 1", later, weights="w").sigma ** 2
    assert found.rsquared == approx(1 - 48 * found.rmse**2 / total)


@pytest.mark.parametrize("formula", ["y ~ a * g + offset(b)", "y ~ a | g", "y ~ g | a ~ b"])
def test_a_saved_model_is_scored_on_new_rows(formula, tmp_path):
    fit, new = sw.ols(formula, table(4), weights="w"), table(9)
    fit.save(tmp_path / "model.json")
    gap = new.head(1).with_columns(y=None)
    found = sw.load(tmp_path / "model.json").cross_validate(
        new=pl.concat([new, gap], how="vertical_relaxed")
    )
    predicted = fit.predict(new)["fitted"]
    assert found.rmse == approx((new["w"] * (new["y"] - predicted) ** 2).mean() ** 0.5)
    assert found.rsquared == approx(r2_score(new["y"], predicted, sample_weight=new["w"]))
    assert found.notes[0].startswith("1 new row is left out") and "80 new" in str(found)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"by": "g", "forward": "a"}, "only one"),
        ({"forward": "g"}, "whole numbers, dates, or periods"),
        ({"by": [None, *[1, 2] * 39, 1]}, "missing in 1"),
        ({"by": [1] * 80}, "no group"),
        ({"by": "g", "folds": 9}, "from 2 to"),
        ({"subset": "a > 0"}, "new rows"),
    ],
)
def test_folds_that_cannot_be_made_are_refused(options, words):
    with pytest.raises(sw.SlopewiseError, match=words):
        sw.ols("y ~ a", table(4)).cross_validate(**options)


def test_folds_do_not_depend_on_how_the_rows_arrive():
    counts = [70_000, 0, 5, 61_067, 9]
    hands, [whole] = list(at_random(7, 1, counts)), at_random(7, 1, [sum(counts)])
    assert [len(hand) for hand in hands] == counts
    assert np.array_equal(np.concatenate(hands), whole) and np.ptp(np.bincount(whole)) <= 1


def test_a_seed_gives_the_folds_that_it_gave_in_the_first_release(examples):
    fit = sw.ols("MEDV ~ RM + LSTAT", examples / "boston.csv")
    assert fit.cross_validate().rmse == approx(5.593816886190164, rel=1e-12)


def test_forward_may_go_by_the_time_of_the_fit():
    crime = "examples/crime.csv"
    plain, timed = (
        sw.ols("violent ~ income", crime, **each)
        for each in ({}, {"time": "year", "unit": "state"})
    )
    assert (
        timed.cross_validate(3, forward=True).rmse == plain.cross_validate(3, forward="year").rmse
    )
    with pytest.raises(sw.SlopewiseError, match='forward="year"'):
        plain.cross_validate(forward=True)
