"""Each shortcut against the long way round: fitting every candidate."""

import numpy as np
import polars as pl
from pytest import approx
from support.skewed import table

import slopewise as sw
from slopewise.features.validate.compute import FoldAssigner


def test_folds_against_refitting():
    data, formula = table(4), "y ~ a + b + g"
    labels, squares = FoldAssigner(len(data), 5, 7).take(len(data)), 0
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
