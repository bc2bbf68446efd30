"""Rows with a level that the model was not fitted on."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

random = np.random.default_rng(0)
OLD = pl.DataFrame(
    {
        "y": random.uniform(1, 2, 60),
        "x": random.normal(size=60),
        "g": random.choice(["a", "b", "c"], 60),
        "h": random.choice([1, 2], 60),
    }
)
NEW = pl.DataFrame({"x": 0.5, "g": ["a", "new", "c", "new", None, "b"], "h": [1, 1, 2, 9, 1, 9]})
NOTE = "The prediction is missing for 3 rows with a level that the model was not fitted on."


@pytest.mark.parametrize(
    "make",
    [
        lambda: sw.ols("y ~ x * g + C(h)", OLD),
        lambda: sw.ols("y ~ x | g + h", OLD),
        lambda: sw.ols("y ~ x | g:h", OLD),
        lambda: sw.ols("y ~ x + g | h", OLD),
        lambda: sw.ridge("y ~ x + g + C(h)", OLD, penalty=0.1),
    ],
)
def test_the_other_rows_are_predicted_on_request(make):
    fit = make()
    with pytest.raises(sw.DataError, match=r'row 2, .* pass unseen="missing"'):
        fit.predict(NEW)
    with pytest.warns(UserWarning) as notes:
        fitted = fit.predict(NEW, unseen="missing")["fitted"].to_numpy()
    assert [str(note.message) for note in notes] == [NOTE]
    assert np.isnan(fitted[[1, 3, 4, 5]]).all()
    assert_allclose(fitted[[0, 2]], fit.predict(NEW[[0, 2]])["fitted"], equal_nan=False)
    with pytest.raises(sw.OptionError, match="unseen"):
        fit.predict(NEW, unseen="skip")


@pytest.mark.filterwarnings("ignore:The prediction is missing")
@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ x | g"])
def test_a_level_that_only_rows_without_a_response_have(formula):
    lone = pl.DataFrame({"y": [None], "x": 0.5, "g": "new", "h": 1}, schema=OLD.schema)
    fit = sw.ols(formula, pl.concat([OLD, lone]))
    fitted = fit.predict()["fitted"].to_numpy()
    assert_allclose(fitted, [*sw.ols(formula, OLD).fittedvalues, np.nan])


def test_the_command_counts_them(run, tmp_path):
    sw.ols("log(y) ~ x + g + C(h)", OLD).save(model := tmp_path / "model.json")
    options = "--unseen", "missing", "--scale", "original", "--lang", "en"
    result = run("predict", model, "-", *options, input=NEW.write_csv())
    assert result.stderr.strip() == NOTE
    assert pl.read_csv(result.stdout.encode())["fitted"].is_null().to_list() == [0, 1, 0, 1, 1, 1]
