"""cluster="a:b" is the same as a column that names each combination."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slopewise as sw

PANEL = {"time": "year", "unit": "firm"}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(360), 6)
    x, z, e = rng.normal(size=(3, 360))
    frame = pd.DataFrame({"firm": firm, "year": year, "x": x + z, "z": z, "y": x + e})
    frame["state"] = [f"s{each % 5}" for each in firm]
    frame.loc[3, "state"] = None
    return frame.assign(cell=frame["state"] + "/" + frame["year"].astype(str))


@pytest.mark.parametrize("in_file", [False, True])
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x", {}),
        ("y ~ x | state:year", {}),
        ("y ~ 1 | firm | x ~ z", {"vcov": "CR2"}),
        ("y ~ lag(x)", {**PANEL, "subset": "z > -1"}),
        ("y ~ x", {**PANEL, "errors": "AR1"}),
    ],
)
def test_a_combination_is_a_column(data, formula, options, in_file, tmp_path):
    data.to_parquet(path := tmp_path / "panel.parquet")
    fit = sw.ols(formula, path if in_file else data, cluster="state:year", **options)
    want = sw.ols(formula, data, cluster="cell", **options)
    assert_allclose(fit.bse, want.bse, rtol=1e-10)
    assert list(fit.diagnose().tidy()["verdict"]) == list(want.diagnose().tidy()["verdict"])
    assert "state:year" in str(fit.report())
    fit.save(saved := tmp_path / "model.json")
    assert_allclose(sw.load(saved).bse, want.bse, rtol=1e-10)


def test_later_covariances_groups_and_windows(data):
    data = data.dropna()
    for errors in (
        lambda name: sw.ols("y ~ x", data).with_vcov(cluster=[name, "firm"]).bse,
        lambda name: sw.ols("y ~ x", data, cluster=name).test("x = 1", bootstrap=99).std_error,
        lambda name: sw.ols_by("y ~ x", data, by="year", cluster=name).bse,
        lambda name: sw.rolling("y ~ x", data, 300, cluster=name).bse,
    ):
        assert_allclose(errors("state:year"), errors("cell"), rtol=1e-10)


def test_a_colon_in_a_name_or_a_label_is_not_mistaken(data):
    named = data.assign(**{"state:year": data["firm"]})
    assert_allclose(*(sw.ols("y ~ x", named, cluster=c).bse for c in ("state:year", "firm")))
    third = data["firm"] % 3
    odd = data.assign(a=np.array(["1:2", "1", "0"])[third], b=np.array(["3", "2:3", "0"])[third])
    assert_allclose(*(sw.ols("y ~ x", odd, cluster=c).bse for c in ("a:b", "a")))
