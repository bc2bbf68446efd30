"""Every claim in a worked solution, for models of every shape, against the fit's own numbers.

The equations are redone in test_calculator.py. These are the sentences between them.
"""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from support.claims import Case, agrees, by_key, cases, false_claims, recorded, unchecked
from support.models import Model

import slopewise as sw
from slopewise.features.explain.compute.agreement import ENOUGH_DIGITS
from slopewise.features.explain.document.worksheet import Worksheet
from slopewise.present.document import Tabular

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Headings, and sentences on the method that are true wherever they stand.
LABELS = """title digits total step.model step.squares step.sums step.deviations step.matrices
step.coefficients step.residuals step.error step.anova step.correlation step.determination
step.errors step.test step.intervals step.prediction step.check model.coefficient model.column
model.assumptions assume.linear squares.derivatives squares.derivative squares.normal
squares.one_normal sums.table sums.squares solve.line solve.origin solve.mean solve.fitted_line
matrix.products matrix.solve matrix.continued matrix.one_row matrix.fitted meaning.association
lines.group lines.intercept lines.slope lines.mean residuals.intro residuals.unrounded
residuals.meaning error.sse error.shortcut anova.source anova.ss anova.df anova.ms anova.f anova.p
anova.regression anova.residual anova.total r2.correlation r2.adjusted errors.intro robust.numbers
test.scale test.or test.p_value interval.intro interval.table predict.mean predict.single
check.intro check.quantity check.textbook check.engine check.digits check.shortcut check.lower
check.upper model.variables solve.substitute solve.recognise anova.for_some step.given given.sums
given.deviations given.correlations given.about_zero"""
# They tell of the limits of a calculator or of floating point, which test_calculator.py and
# test_check.py provoke and hold to the digits.
ON_ARITHMETIC = """sums.cancelled matrix.cancelled error.cancelled robust.cancelled check.disagree
loss.range loss.far loss.collinear loss.close loss.weak loss.unexplained loss.small"""


def estimated(case):
    return case.params.dropna()


def focus(case):
    names = estimated(case).index
    return case.question.get("term", names[int(case.has_intercept and len(names) > 1)])


def t_test(case):
    t = (case.params[focus(case)] - case.question["null"]) / case.bse[focus(case)]
    df = min(clusters(case)) - 1 if clusters(case) else case.fit.df_resid
    tails = {"two-sided": 2 * stats.t.sf(abs(t), df), "greater": stats.t.sf(t, df)}
    p_value = tails.get(case.question["alternative"], stats.t.cdf(t, df))
    return SimpleNamespace(statistic=t, p_value=p_value, df=df)


def shape(size, has_intercept):
    return lambda case, said: (
        said.n == case.fit.nobs
        and (len(estimated(case)), case.has_intercept) == (size, has_intercept)
    )


def sign(way):
    return lambda case, _: np.sign(round(estimated(case).iloc[-1], 12)) == way


def signed_size(said, value):
    return agrees(said.size, value if said.way == "higher" else -value)


def comparison(case, said):
    """It holds from two different rows, so a conditional slope cannot pass for a general one."""
    gaps = case.gaps(said.x, case.conditions(said.where), said.this, said.base, said.step)
    return signed_size(said, gaps) and np.allclose(gaps, case.params[said.term])


def gap(case, said):
    here, there = (
        case.gaps(said.x, case.conditions(where), said.this, said.base)
        for where in (said.where, said.against)
    )
    return signed_size(said, here - there)


def each_unit(case, said):
    last = said.earlier[-1]
    where = case.conditions(last.where)
    high, low = (case.gaps(last.x, where | {said.per: at}, last.this, last.base) for at in (4, 3))
    return signed_size(last, high - low)


def lines(case, said):
    table = next(b for b in case.blocks if isinstance(b, Tabular) and b.header[0] == "Group")
    origin = {}
    for name in case.reads(case.right):
        levels = sorted(case.data[name].unique())
        is_number = case.data[name].dtype.kind == "f"
        origin[name] = float(f"log({name})" in case.right) if is_number else levels[0]
    for group, *cells in table.rows:
        where = origin | case.conditions(group)
        found = (
            [case.predict(where).fitted, *case.gaps(said.x, where)[:1]]
            if said.x
            else [case.predict(where).fitted]
        )
        for cell, value in zip(cells, found):
            if not (
                np.isnan(value) if cell == "not determined" else agrees(cell.split()[-1], value)
            ):
                return False
    return True


def is_outside(case, said):
    at = case.conditions(said.where)
    return not any(case.data[name].min() <= at[name] <= case.data[name].max() for name in at)


def zero_is_inside(case):
    name = estimated(case).index[1]
    if "[" in name or case.data[case.reads(name).pop()].dtype.kind == "M":
        return "[" in name
    return case.column(name).min() <= 0 <= case.column(name).max()


def predicted(case, said, interval="confidence"):
    settings = [each.settings for each in said.earlier if each.key == "predict.at"]
    at = case.conditions(", ".join(settings[-1] if settings else ()))
    return case.predict(at, interval=interval, **({"weights": 1} if case.is_weighted else {}))


def both_intervals(case, said):
    mean, new = predicted(case, said), predicted(case, said, "prediction")
    shown = said.low, said.high, said.one_low, said.one_high
    ends = mean.lower, mean.upper, new.lower, new.upper
    return said.y == case.response and all(map(agrees, shown, ends))


def turned_back(case, said):
    back = {"log(y)": np.exp, "sqrt(y)": np.square, "I(2 * y)": lambda v: v / 2}[case.response]
    new = predicted(case, said, "prediction")
    ends = back(np.array([new.fitted, new.lower, new.upper]))
    return all(map(agrees, (said.fit, said.low, said.high), ends))


def verdict(is_rejected):
    return lambda case, said: (
        (t_test(case).p_value < case.alpha) == is_rejected
        and agrees(said.t, t_test(case).statistic)
    )


def region(is_rejection):
    """The estimate is in the region that the test's verdict names, on both scales."""

    def check(case, said):
        test = t_test(case)
        for text, value in ((said.t, test.statistic), (said.beta, case.params[focus(case)])):
            text = (
                re.sub(r"β̂\S*|\bt\b", "v", text)
                .replace("−", "-")
                .replace("≤", "<=")
                .replace("≥", ">=")
            )
            text = re.sub(r" ?× ?10(\S+)", lambda m: "e" + m[1].translate(POWERS), text)
            if eval(text, {"v": value}) != ((test.p_value < case.alpha) == is_rejection):
                return False
        return True

    return check


def critical(case, said):
    sides = 2 if case.question["alternative"] == "two-sided" else 1
    return said.tail == case.alpha / sides and ("below" in said.key) == (
        case.question["alternative"] == "less"
    )


def distribution(case, said):
    return said.df == t_test(case).df and case.is_robust == (said.key == "test.robust")


def scatter(case, said):
    fit = case.fit
    values = fit.sigma**2 * fit.df_resid, fit.sigma**2, fit.sigma
    is_labelled = case.is_weighted == ("weighted" in said.key)
    return is_labelled and all(map(agrees, (said.sse, said.mse, said.sigma), values))


def wald(case, said):
    is_labelled = case.is_robust and case.is_weighted == ("weighted" in said.key)
    return is_labelled and np.allclose(said.f, case.fit.fvalue, equal_nan=True)


def overall_f(case, said):
    fit = case.fit
    is_above = fit.fvalue > stats.f.isf(case.alpha, fit.df_model, fit.df_resid)
    is_said = is_above == (fit.f_pvalue < case.alpha) == (said.key == "anova.significant")
    return is_said and (agrees(said.f, fit.fvalue) or fit.fvalue < 1e-20)


def clusters(case):
    return [case.data[name].nunique() for name in np.atleast_1d(case.options.get("cluster", []))]


def kind(case):
    return "cluster" if "cluster" in case.options else case.options.get("vcov", "classical")


def in_formula(case, said):
    return all(case.reads(name) <= case.reads(case.formula) for name in said.names)


def is_plain(case, _):
    return not (case.is_weighted or "frequencies" in case.options)


POWERS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
CLAIMS = by_key(
    {
        "shortened": lambda c, s: s.rows > 20 and s.rows <= len(c.data),
        "model.response": lambda c, s: (
            c.response in s.text and (c.response != "y" or "offset" in c.right)
        ),
        "model.response_itself": lambda c, s: c.response == "y",
        "model.predictor": lambda c, s: estimated(c).index[-1] in s.text and "is x." not in s.text,
        "model.predictor_itself": lambda c, s: estimated(c).index[-1] == "x",
        "model.line": shape(2, True),
        "model.origin": shape(1, False),
        "model.mean": shape(1, True),
        "model.matrix": lambda c, s: (s.n, s.k) == (c.fit.nobs, len(estimated(c))),
        "columns.factor columns.sum_coded": lambda c, s: (
            s.levels == c.data[s.name].nunique() and ("sum" in s.key) == ("sum" in c.right)
        ),
        "columns.base": lambda c, s: f"{s.earlier[-1].name}[{s.base}]" not in c.params,
        "columns.boolean": lambda c, s: all({*c.column(name)} == {0, 1} for name in s.names),
        "columns.poly columns.transform columns.interaction columns.offset": in_formula,
        "columns.dropped": lambda c, s: c.params[s.names[:20]].isna().all(),
        "columns.weights columns.frequencies": lambda c, s: (
            s.names == [c.options[s.key.removeprefix("columns.")]]
        ),
        "assume.independent": lambda c, s: kind(c) not in ("HAC", "cluster"),
        "assume.HAC assume.cluster robust.HAC": lambda c, s: s.key.endswith(kind(c)),
        "robust.HC0 robust.HC1 robust.HC2 robust.HC3": lambda c, s: (
            s.key.endswith(kind(c)) and (s.n, s.k) == (c.fit.nobs, len(estimated(c)))
        ),
        "robust.cluster": lambda c, s: list(s.clusters) == clusters(c),
        "robust.two_way": lambda c, s: [s.first, s.second] == c.options["cluster"],
        "assume.equal_variance": lambda c, s: not (c.is_weighted or c.is_robust),
        "assume.weighted_variance": lambda c, s: c.is_weighted and not c.is_robust,
        "assume.normal errors.diagonal": lambda c, s: not c.is_robust,
        "assume.any_variance assume.large_sample robust.sandwich predict.not_robust": lambda c, s: (
            c.is_robust
        ),
        "squares.plain": is_plain,
        "squares.weighted squares.diagonal robust.diagonal": lambda c, s: not is_plain(c, s),
        "sums.means solve.is_mean": lambda c, s: not c.is_weighted,
        "sums.weighted_means solve.is_weighted_mean predict.unit_weight": lambda c, s: (
            c.is_weighted
        ),
        "r2.weighted r2.weighted_r": lambda c, s: c.is_weighted,
        "sums.rises sums.level_rises r2.rises": sign(1),
        "sums.falls sums.level_falls r2.falls": sign(-1),
        "sums.flat r2.flat": sign(0),
        "solve.intercept": lambda c, s: zero_is_inside(c) or isinstance(c, SummaryCase),
        "solve.far_intercept": lambda c, s: not zero_is_inside(c),
        "solve.base_intercept": lambda c, s: np.isclose(
            c.predict(c.conditions(f"{s.x} = {s.base}")).fitted, c.params.iloc[0]
        ),
        "matrix.design": lambda c, s: c.has_intercept,
        "matrix.design_no_constant": lambda c, s: not c.has_intercept,
        "matrix.elided": lambda c, s: s.k == len(estimated(c)) > 5,
        "meaning.slope meaning.slope_whose meaning.slope_within": comparison,
        "meaning.level meaning.level_whose meaning.level_within": comparison,
        "meaning.slope_gap meaning.level_gap": gap,
        "meaning.each_unit": each_unit,
        "meaning.outside": is_outside,
        "meaning.zero": lambda c, s: abs(c.params[s.term]) < 1e-12,
        "meaning.entangled": lambda c, s: (
            "poly" in s.term
            or any(np.ptp(c.gaps(name, {})) > 1e-9 for name in c.reads(s.term) - {"g"})
        ),
        "meaning.tied lines.undetermined": lambda c, s: c.params.isna().any(),
        "meaning.coded": lambda c, s: "[" in s.term,
        "meaning.product": lambda c, s: ":" in s.term,
        "meaning.others_equal": lambda c, s: len(c.reads(c.right)) > 1,
        "lines.slopes lines.means": lines,
        "lines.origin": lambda c, s: len(c.reads(c.right)) > 2,
        "lines.first": lambda c, s: len(estimated(c)) > 12,
        "residuals.rounded": lambda c, s: all(map(agrees, s.residuals, c.fit.resid)),
        "error.df": lambda c, s: (s.k, s.df) == (len(estimated(c)), c.fit.df_resid),
        "error.meaning error.weighted_meaning": scatter,
        "error.perfect errors.perfect": lambda c, s: c.fit.sigma == 0,
        "anova.centred anova.tests": lambda c, s: c.has_constant,
        "anova.uncentred anova.tests_uncentred": lambda c, s: not c.has_constant,
        "anova.critical": lambda c, s: (
            (s.df1, s.df2) == (c.fit.df_model, c.fit.df_resid) and agrees(s.alpha, c.alpha)
        ),
        "anova.significant anova.not_significant": overall_f,
        "model.normal model.normal_alone": lambda c, s: (
            not c.is_robust and (c.right == "1") <= s.key.endswith("alone")
        ),
        "model.curves": lambda c, s: not (c.is_weighted or c.is_robust) and len(c.params) == 2,
        "solve.divide": lambda c, s: (s.size == "n") != c.is_weighted,
        "given.sse given.check": lambda c, s: isinstance(c, SummaryCase),
        "given.one_pair": lambda c, s: s.name == c.params.index[1],
        "given.at_means": lambda c, s: all(
            np.isclose(c.conditions(", ".join(s.settings))[name], c.data[name].mean())
            for name in s.names
        ),
        "anova.robust anova.robust_weighted": wald,
        "r2.undefined": lambda c, s: np.ptp(c.column(c.response)) == 0,
        "r2.centred r2.uncentred": lambda c, s: (
            c.has_constant == (s.key == "r2.centred") and agrees(s.share, c.fit.rsquared)
        ),
        "r2.is_square": lambda c, s: c.has_intercept and c.fit.df_model == 1,
        "errors.meaning": lambda c, s: agrees(s.se, c.bse[s.term]),
        "errors.undefined test.undefined interval.undefined": lambda c, s: not c.bse[focus(c)] > 0,
        "test.two-sided test.greater test.less": lambda c, s: (
            s.key.endswith(c.question["alternative"])
            and s.term == focus(c)
            and agrees(s.alpha, c.alpha)
        ),
        "test.conditional": lambda c, s: (
            s.where
            in [
                each.where
                for each in s.earlier
                if each.key.endswith("_whose") and each.term == focus(c)
            ]
        ),
        "test.distribution test.robust": distribution,
        "test.cluster_df": lambda c, s: s.df == min(clusters(c)) - 1,
        "test.critical test.critical_below": critical,
        "test.acceptance": region(False),
        "test.rejection": region(True),
        "test.rejected": verdict(True),
        "test.not_rejected": verdict(False),
        "interval.meaning": lambda c, s: all(
            map(
                agrees,
                (s.low, s.high),
                c.fit.tidy(alpha=c.alpha)
                .set_index("term")
                .loc[focus(c), ["conf_low", "conf_high"]],
            )
        ),
        "predict.anywhere": lambda c, s: not c.reads(c.right),
        "predict.at": lambda c, s: (
            s.y == c.response
            and (c.at or {}).items() <= c.conditions(", ".join(s.settings)).items()
        ),
        "predict.chosen": lambda c, s: not c.at,
        "predict.filled": lambda c, s: set(s.names) == c.reads(c.right) - set(c.at),
        "predict.undefined": lambda c, s: np.isnan(predicted(c, s).fitted),
        "predict.offset": lambda c, s: "offset" in c.right,
        "predict.meaning": both_intervals,
        "predict.extrapolates": lambda c, s: predicted(c, s).extrapolates,
        "predict.scale": lambda c, s: s.y == c.response not in c.data,
        "predict.turned_back": turned_back,
        "predict.median": lambda c, s: c.response in ("log(y)", "sqrt(y)"),
        "check.agree check.differ": lambda c, s: (
            s.digits == c.compared.digits.min()
            and (s.digits >= ENOUGH_DIGITS) == (s.key == "check.agree")
        ),
        "check.hidden": lambda c, s: 0 < s.count < len(c.compared),
        "check.engine_holds": lambda c, s: s.sure == int(c.fit.digits),
    }
)


class SummaryCase(Case):
    """Fitted from a summary of the data. Its claims must still hold of the data."""

    def __init__(self, formula, data):
        super().__init__(formula, data)
        d = self.data[sorted(self.reads(formula))]
        summary = {"means": d.mean(), "sds": d.std(), "correlations": d.corr()}
        self.fit = sw.from_summary(formula, n=len(d), **summary)


# Claims that only fits with time, splines or the small-sample cluster covariances make.
WITH_OPTIONS = by_key(
    {
        "anova.no_wald": lambda c, s: np.isnan(c.fit.fvalue),
        "assume.AR1 error.serial_meaning serial.design": lambda c, s: "errors" in c.options,
        "serial.rho": lambda c, s: agrees(s.rho, c.fit.rho),
        "serial.weighted": lambda c, s: "errors" in c.options and "weights" in c.options,
        "serial.absorbed": lambda c, s: "|" in c.fit.formula,
        "serial.shortened": lambda c, s: s.rows == c.fit.nobs > 20,
        "columns.shift": lambda c, s: all(name in c.fit.terms for name in s.names),
        "columns.spline": lambda c, s: s.name.startswith("ns(x"),
        "assume.DK test.periods_df": lambda c, s: c.options["vcov"] == "DK",
        "robust.DK": lambda c, s: (s.periods, s.time, s.n) == (10, "t", c.fit.nobs),
        "robust.HAC_in_time": lambda c, s: s.time == c.options["time"] and "unit" not in c.options,
        "robust.HAC_in_units": lambda c, s: (s.time, s.unit) == ("t", c.options["unit"]),
        "robust.CR2 robust.CR3": lambda c, s: (
            s.key.endswith(c.options["vcov"]) and np.ravel(s.clusters).tolist() == [4]
        ),
        "robust.CR2_weighted": lambda c, s: "weights" in c.options,
        "robust.repeated": lambda c, s: "frequencies" in c.options,
        "test.satterthwaite_df": lambda c, s: c.options["vcov"] == "CR2",
    }
)
ON_TIME = "step.serial serial.gap serial.order serial.then serial.transform serial.why"
# Errors and help are no part of a solution.
NOT_SAID = re.compile(r"help\..*|error\.(wants|bad)_.*")
ERRORS = """error.dropped error.nothing_to_set error.set_twice error.several_values
error.the_point error.unnamed_value serial.no_prediction"""


def special_cases():
    """For the claims that a few dozen generated models do not come to."""
    data = Model("line", "", "", "sound", 18, 1).data
    yield Case("y ~ x", data)
    yield SummaryCase("y ~ x", data)
    yield SummaryCase("y ~ x + z", data)
    yield Case("y ~ treated", data | {"y": -data["y"]})
    yield Case("y ~ treated", data)
    yield Case("y ~ g", data, cluster="g")
    yield Case("y ~ x", {"x": [1.0, 2, 3] * 3, "y": [1.0, 3, 1, 2, 5, 2, 0, 1, 0]})


@pytest.fixture(scope="module")
def solutions():
    found = []
    for i, case in enumerate((*cases(), *special_cases())):
        alternative = ("two-sided", "greater", "less")[i % 3]
        case.question = {"alternative": alternative, "null": 0.5 * (i % 2)}
        if i % 4 == 3:
            case.question["term"] = estimated(case).index[-1]
        with recorded(Worksheet) as said:
            steps = case.fit.explain(alpha=case.alpha, at=case.at, **case.question)
            case.blocks, case.compared = steps._document().blocks, steps.tidy()
        found.append((case, said))
    return found


def test_every_key_has_a_check_or_claims_nothing():
    labels = f"{LABELS} {ON_ARITHMETIC} {ON_TIME} {ERRORS}"
    left = unchecked("explain", CLAIMS | WITH_OPTIONS, labels)
    assert [key for key in left if not NOT_SAID.fullmatch(key)] == []


def test_every_claim_about_time_and_few_clusters_is_true():
    random, rows, keys = np.random.default_rng(0), np.arange(40), set()
    data = dict(zip("xy", random.normal(size=(2, 40)))) | {"w": 1 + rows % 3, "i": rows}
    data |= {"t": rows % 10, "u": rows // 10}
    panel = {"time": "t", "unit": "u"}
    for formula, options in [
        ("y ~ lag(x) + x", {"time": "i", "errors": "AR1", "weights": "w"}),
        ("y ~ x | u", {**panel, "errors": "AR1"}),
        ("y ~ ns(x, df=2)", {"time": "i", "vcov": "HAC"}),
        ("y ~ x", {**panel, "vcov": "HAC"}),
        ("y ~ x", {**panel, "vcov": "DK"}),
        ("y ~ x + t + C(w)", {"cluster": "u"}),
        ("y ~ x", {"cluster": "u", "vcov": "CR2", "weights": "w"}),
        ("y ~ x", {"cluster": "u", "vcov": "CR3", "frequencies": "w"}),
    ]:
        case = SimpleNamespace(fit=sw.ols(formula, data, **options), options=options)
        with recorded(Worksheet) as said:
            case.fit.explain()._document()
        assert false_claims(case, said, WITH_OPTIONS) == []
        keys.update(each.key for each in said)
    assert set(WITH_OPTIONS) - keys == set()


def test_every_claim_is_true(solutions):
    assert [each for case, said in solutions for each in false_claims(case, said, CLAIMS)] == []


def test_every_check_is_put_to_use(solutions):
    assert set(CLAIMS) - {each.key for _, said in solutions for each in said} == set()


def test_weights_and_scales_are_always_named(solutions):
    for case, said in solutions:
        keys = {each.key for each in said}
        if case.is_weighted:
            assert ("r2.correlation" in keys) == ("r2.weighted_r" in keys), case
            assert bool({"r2.centred", "r2.uncentred"} & keys) == ("r2.weighted" in keys), case
        if case.response not in case.data and "predict.meaning" in keys:
            assert "predict.scale" in keys, case
