"""The event-study plot."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import slopewise as sw
from slopewise.numerics.kernel import forced

TERM = "treated:C(period, base=-1)"


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    firm, year = np.divmod(np.arange(40 * 7), 7)
    treated, period = firm % 2, year - 3
    y = random.normal(size=40)[firm] + year / 3 + treated * (period >= 0) + random.normal(size=280)
    return pd.DataFrame({"y": y, "firm": firm, "year": year, "treated": treated, "period": period})


def drawn(fit, **options):
    ax = fit.plot("event", **options).axes[0]
    bars, points = ax.collections
    ends = np.array([bar[:, 1] for bar in bars.get_segments() if len(bar)])
    return np.asarray(points.get_offsets()), ends, ax


def test_it_draws_the_coefficients_along_time(data):
    fit = sw.ols(f"y ~ {TERM} | firm + year", data, cluster="firm")
    points, ends, ax = drawn(fit, term=TERM)
    table = fit.tidy().dropna()
    assert list(points[:, 0]) == [-3, -2, 0, 1, 2, 3]
    assert_allclose(points[:, 1], table["estimate"])
    assert_allclose(ends, table[["conf_low", "conf_high"]])
    assert any(
        list(line.get_xydata()[0]) == [-1, 0] and line.get_marker() == "D" for line in ax.lines
    )


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ C(period, base=-1):treated | firm + year",
        "y ~ treated * C(period, base=-1)",
        f"y ~ {TERM} + C(firm) + C(year)",
    ],
)
@pytest.mark.parametrize("kind", [int, bool, str])
def test_each_spelling_gives_the_differences_in_differences(data, formula, kind):
    means = data.groupby(["period", "treated"])["y"].mean().unstack()
    gaps = means[1] - means[0]
    treated = (
        data["treated"].map({0: "no", 1: "yes"}) if kind is str else data["treated"].astype(kind)
    )
    points = drawn(sw.ols(formula, data.assign(treated=treated)), term=TERM)[0]
    assert_allclose(points[:, 1], (gaps - gaps[-1]).drop(-1))


@pytest.mark.parametrize("kind", [int, bool])
def test_untreated_units_may_sit_in_the_reference_period(data, kind):
    parked = data.assign(period=data["period"].where(data["treated"] == 1, -1))
    parked["treated"] = parked["treated"].astype(kind)
    fits = [sw.ols(f"y ~ {TERM} | firm + year", each) for each in (data, parked)]
    assert_allclose(drawn(fits[1])[0], drawn(fits[0])[0])


def test_effects_that_the_data_cannot_tell_apart_are_not_drawn(data):
    staggered = data.assign(treated=1, period=data["year"] - 2 - data["firm"] % 2)
    with pytest.raises(sw.ModelError, match="never treated"):
        sw.ols(f"y ~ {TERM} | firm + year", staggered).plot("event")
    with pytest.raises(sw.OptionError, match="factor of periods"):
        sw.ols("y ~ treated", data).plot("event")


def test_a_period_can_be_tested_against_the_named_reference(data):
    fit = sw.ols(f"y ~ {TERM} | firm + year", data)
    assert fit.test("treated:period[-2] = 0").p_value == pytest.approx(fit.pvalues.iloc[1])


@pytest.mark.parametrize("mode", ["interpreted", "compiled"])
def test_a_treatment_that_the_effects_absorb_takes_no_other_column_with_it(data, mode):
    with forced(mode):
        fit = sw.ols(f"y ~ {TERM} | firm + year", data.astype({"treated": bool}))
        turned = sw.ols("y ~ C(period):treated | firm + year", data.astype({"treated": bool}))
    assert fit.df_model == turned.df_model == 6


def test_a_code_for_the_never_treated_stays_off_the_axis(data):
    coded = data.assign(period=data["period"].where(data["treated"] == 1, -1000))
    points, _, ax = drawn(sw.ols("y ~ C(period, base=-1) | firm + year", coded))
    assert list(points[:, 0]) == [-3, -2, 0, 1, 2, 3]
    assert list(ax.get_xticks()) == list(range(-3, 4)) and ax.get_xlim()[0] > -5


@pytest.mark.parametrize("term", [TERM, "C(ifelse(treated == 1, period, -1), base=-1)"])
def test_a_star_names_the_periods_before_the_event(data, term):
    fit = sw.ols(f"y ~ {term} | firm + year", data, cluster="firm")
    listed = fit.test(terms=[name for name in fit.terms if name.endswith(("[-3]", "[-2]"))])
    starred = fit.test(terms="*[-*]")
    assert (starred.statistic, starred.df) == (listed.statistic, (2, 39))
