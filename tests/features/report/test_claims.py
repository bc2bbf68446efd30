"""Every claim in a report, for models of every shape, against the fit's own numbers."""

import re

import numpy as np
import pytest
from scipy import stats
from support.claims import Case, agrees, by_key, cases, false_claims, recorded, unchecked
from support.models import Model

from slopewise.features.report.document.findings import Answers
from slopewise.present.document import Bullets, Tabular

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Headings, and sentences that are true of every fit.
LABELS = """opening_serial serial
findings plots tables coefficients statistics anova assumptions derivation predictors
caution association comparisons given_others span mean confidence prediction doubt.see
question.related question.closely question.predicts question.depends simple.line simple.slope
simple.difference simple.interval simple.p caption.observed caption.coefficients caption.t
caption.added_variable caption.deviations caption.residuals caption.qq caption.leverage
caption.event"""


def with_verdict(case, verdict):
    return case.checks[case.checks.verdict == verdict]


def misses_a_pattern(case):
    return "linearity" in set(with_verdict(case, "warning").assumption)


def quotes(said, f, p):
    return agrees(said.f, f) and agrees(said.p.removeprefix("p ").removeprefix("= "), p)


def overall(is_significant, has_constant=True, misfit=None):
    def check(case, said):
        fit = case.fit
        return (
            (fit.f_pvalue < case.alpha, case.has_constant) == (is_significant, has_constant)
            and misfit in (None, misses_a_pattern(case))
            and quotes(said, fit.fvalue, fit.f_pvalue)
        )

    return check


def judged(is_significant):
    """In both tables, and only for terms that no interaction contains."""

    def check(case, said):
        p = [*case.terms.p_value[said.terms], *case.pvalues.filter(said.terms).dropna()]
        others = case.terms.index[case.terms.df > 0]
        inside = [a for a in said.terms for b in others if case.reads(a) < case.reads(b)]
        return not inside and all((each < case.alpha) == is_significant for each in p)

    return check


def coefficients_of(case, terms):
    names = case.params.dropna().index
    return [name for name in names if re.sub(r"\[.*?\]", "", name) in terms.split(" + ")]


def interaction(is_significant, is_higher):
    def check(case, said):
        if said.terms in case.terms.index:
            f, p = case.terms.loc[said.terms, ["statistic", "p_value"]]
        else:
            test = case.fit.test(", ".join(f"`{n}` = 0" for n in coefficients_of(case, said.terms)))
            f, p = test.statistic, test.p_value
        return (
            (p < case.alpha) == is_significant
            and (len(case.reads(said.terms)) > 2) == is_higher
            and quotes(said, f, p)
        )

    return check


def whose(case, said):
    """The coefficient is the step in the fit at those values, whatever the others are."""
    name = coefficients_of(case, said.x)[0]
    level = "".join(re.findall(r"\[(.*)\]", name)) or "True" * bool(said.base)
    gaps = case.gaps(said.x, case.conditions(said.where), level, said.base)
    return np.allclose(gaps, case.params[name])


def setting_of(case, said):
    """What stands before a sentence in its bullet, as in `g = north: ...`."""
    items = [item for block in case.blocks if isinstance(block, Bullets) for item in block.items]
    repeats = sum(each.text == said.text for each in said.earlier)  # Two groups may read alike.
    before = [item.split(said.text)[0] for item in items if said.text in item]
    return case.conditions(before[repeats].removesuffix(": ")) if before else {}


def comparison(case, said):
    gaps = case.gaps(said.x, setting_of(case, said), said.this, said.base, said.step)
    gaps = np.expm1(gaps) if said.size.endswith("%") else gaps
    is_on_scale = said.size.endswith("%") == (said.y != case.response) or "offset" in case.right
    return is_on_scale and agrees(said.size, gaps if said.way == "higher" else -gaps)


def interval(is_clear):
    def check(case, said):
        step = next(each for each in said.earlier[::-1] if each.key.startswith("step."))
        where = setting_of(case, step)
        gap = case.gaps(step.x, where, step.this, step.base, step.step)[0]
        if step.x not in case.data or (step.this and case.data[step.x].dtype.kind == "f"):
            return not is_clear or float(said.low.strip("%")) < float(said.high.strip("%"))
        slopes = case.fit.slopes(step.x, at=where or None, alpha=case.alpha).tidy()
        slopes = slopes[slopes.contrast.isin(["dy/dx", f"{step.this} - {step.base}"])]
        if slopes.empty:  # The base level has no rows there, so another stands in.
            return step.base != case.data[step.x].min() and case.params.isna().any()
        slope = slopes.iloc[0]
        ends = gap * np.array([slope.conf_low, slope.conf_high]) / slope.estimate
        ends = np.expm1(ends) if step.size.endswith("%") else ends
        low, high = sorted(np.abs(ends)) if is_clear else np.abs(ends)
        is_shown = agrees(said.low, low) and agrees(said.high, high)
        return is_shown and (slope.p_value < case.alpha) == is_clear

    return check


def simple_table(case, said):
    table = next(b for b in case.blocks if isinstance(b, Tabular) and b.caption == said.text)
    held = [note for note in table.footnotes if note.startswith("Other predictors are held at")]
    others = case.conditions("".join(held).removesuffix("."))
    for row in (dict(zip(table.header, cells)) for cells in table.rows):
        ends = row.pop(said.x, "").split(" − ")
        where = others | {name: case.value(name, row[name]) for name in row if name in case.data}
        if not agrees(row.get("slope") or row["difference"], case.gaps(said.x, where, *ends)):
            return False
        if "fitted line" in row:
            zero = case.predict(where | case.conditions(f"{said.x} = 0")).fitted
            if not agrees(row["fitted line"].split()[2], zero):
                return False
        if "p" in row and "slope" in row:
            (column,) = case.reads(said.x)
            if not agrees(row["p"], case.fit.slopes(column, at=where).tidy().p_value[0]):
                return False
    return True


def around_the_mean(case, said):
    for name in said.names:
        table = next(b for b in case.blocks if isinstance(b, Tabular) and said.text in b.footnotes)
        shown = sorted({row[table.header.index(name)] for row in table.rows}, key=float)
        x = np.repeat(case.data[name], case.data.get(case.options.get("frequencies"), 1))
        wanted = np.clip(x.mean() + x.std() * np.array([-1, 0, 1]), x.min(), x.max())
        if not all(map(agrees, shown, wanted)):
            return False
    return True


def graded(least, most):
    return lambda case, _: (
        least <= case.fit.rsquared_adj < most and (most > 1 or not misses_a_pattern(case))
    )


def explained(is_weighted, has_constant=True):
    def check(case, said):
        r2 = case.fit.rsquared
        is_shown = agrees(said.r2, r2) and agrees(getattr(said, "share", said.r2), r2)
        is_labelled = ("offset" in said.key) == ("offset" in case.right)
        kind = case.is_weighted, case.has_constant
        return is_shown and is_labelled and kind == (is_weighted, has_constant)

    return check


def correlation(is_weighted):
    def check(case, said):
        c = np.cov(case.column(said.x), case.column(case.response), aweights=case.counts)
        return case.is_weighted == is_weighted and agrees(
            said.r, c[0, 1] / np.sqrt(c.diagonal().prod())
        )

    return check


def predicted(case, said, interval="confidence"):
    """At the point that the latest sentence on a prediction names."""
    keys = ("at", "anywhere", "typical", "given_and_typical")
    point = next(each for each in [said, *said.earlier[::-1]] if each.key in keys)
    numbers = case.data.select_dtypes("number").quantile(0.5, interpolation="lower")
    at = {**numbers, **case.conditions(", ".join(point.values))}
    options = {"scale": "model" if point.y == case.response else "original"}
    if case.is_weighted:
        options["weights"] = next(
            each.weight for each in said.earlier if each.key == "miss_weighted"
        )
    return case.predict(at, interval=interval, **options)


def between(interval):
    def check(case, said):
        found = predicted(case, said, interval)
        return agrees(said.low, found.lower) and agrees(said.high, found.upper)

    return check


def doubts_tests(case, said):
    """Never for collinearity, and for the errors' shape only while the rows are few."""
    alarms = set(with_verdict(case, "warning").assumption) - {"collinearity"}
    is_shape = "not normal" in said.found
    return alarms and "repeat" not in said.found and not (is_shape and case.fit.nobs > 1000)


def names_a_cause(case, said):
    assumption = said.key.removeprefix("cause.").replace("weights", "variance")
    verdicts = set(case.checks.verdict[case.checks.assumption == assumption])
    is_labelled = assumption != "variance" or case.is_weighted == (said.key == "cause.weights")
    return is_labelled and bool(verdicts & {"warning", "suspect"})


def predictors(case):
    return case.reads(" ".join(case.params.dropna().index.str.replace(r"\[.*?\]", "", regex=True)))


def is_factor(case, name):
    return case.data[name].dtype.kind in "ObT" or f"C({name}" in case.right


def factors(case):
    return sum(is_factor(case, name) for name in predictors(case))


def previous(said, *keys):
    return next(each for each in said.earlier[::-1] if each.key.startswith(keys))


CLAIMS = by_key(
    {
        "title": lambda c, s: set(s.names) == predictors(c),
        "title_many": lambda c, s: s.count == len(predictors(c)),
        "title_alone": lambda c, s: not predictors(c),
        "opening": lambda c, s: s.n == c.fit.nobs and not c.is_weighted,
        "opening_weighted": lambda c, s: s.n == c.fit.nobs and c.is_weighted,
        "related": overall(True),
        "not_shown": overall(False, misfit=False),
        "not_shown_misfit": overall(False, misfit=True),
        "related_uncentred": overall(True, has_constant=False),
        "not_shown_uncentred": overall(False, has_constant=False),
        "no_predictors": lambda c, s: c.fit.df_model == 0,
        "constant": lambda c, s: np.ptp(c.column(c.response)) == 0,
        "exact interaction.untested": lambda c, s: c.fit.sigma == 0 or np.isnan(c.fit.f_pvalue),
        "untestable": lambda c, s: np.isnan(c.fit.f_pvalue),
        "robust": lambda c, s: c.is_robust,
        "misfit understated": lambda c, s: misses_a_pattern(c),
        "terms_clear terms_clear_many": judged(True),
        "terms_unclear terms_unclear_many": judged(False),
        "terms_whole": lambda c, s: all(c.terms.df[s.terms] > 1),
        "terms_by_chance": lambda c, s: c.terms.p_value.min() < c.alpha <= c.fit.f_pvalue,
        "curved": lambda c, s: all(np.ptp(c.gaps(name, {})) > 1e-9 for name in s.names),
        "type_two": lambda c, s: any(":" in term for term in c.terms.index),
        "step.slope step.level": comparison,
        "interval": interval(True),
        "interval_either": interval(False),
        "geometric": lambda c, s: c.response.startswith("log("),
        "interaction.clear": interaction(True, False),
        "interaction.unclear": interaction(False, False),
        "interaction.clear_higher": interaction(True, True),
        "interaction.unclear_higher": interaction(False, True),
        "interaction.nested": lambda c, s: s.x not in c.terms.index,
        "interaction.by_chance": lambda c, s: (
            "unclear" in previous(s, "interaction.cl", "interaction.un").key
        ),
        "interaction.simpler": lambda c, s: len(c.terms) > 1,
        "interaction.together": lambda c, s: (
            s.count == len(coefficients_of(c, s.earlier[-1].terms))
        ),
        "interaction.whose_slope interaction.whose_level": whose,
        "interaction.not_overall": lambda c, s: previous(s, "interaction.whose").where,
        "interaction.outside": lambda c, s: (
            not any(
                c.data[name].min() <= at <= c.data[name].max()
                for name, at in c.conditions(s.where).items()
            )
        ),
        "simple.slopes simple.differences": simple_table,
        "simple.around": around_the_mean,
        "simple.common_levels": lambda c, s: any(
            c.data[name].nunique() > 4 for name in predictors(c) if is_factor(c, name)
        ),
        "simple.undetermined": lambda c, s: c.params.isna().any(),
        "close": graded(0.64, np.inf),
        "moderate": graded(0.25, 0.64),
        "loose": graded(-np.inf, 0.25),
        "explained explained_offset": explained(False),
        "explained_weighted explained_offset_weighted": explained(True),
        "uncentred": explained(False, has_constant=False),
        "uncentred_weighted": explained(True, has_constant=False),
        "adjusted": lambda c, s: agrees(s.r2, c.fit.rsquared_adj),
        "correlation": correlation(False),
        "correlation_weighted": correlation(True),
        "nothing_explained": lambda c, s: not c.fit.rsquared > 1e-12,
        "miss": lambda c, s: not c.is_weighted and agrees(s.sigma, c.fit.sigma),
        "miss_weighted": lambda c, s: agrees(s.sigma, c.fit.sigma / np.sqrt(s.weight)),
        "at anywhere typical given_and_typical": lambda c, s: agrees(s.fit, predicted(c, s).fitted),
        "inestimable": lambda c, s: np.isnan(c.predict(c.conditions(", ".join(s.values))).fitted),
        "mean_between": between("confidence"),
        "new_between": between("prediction"),
        "equal_variance": lambda c, s: c.is_robust and not c.is_weighted,
        "weighted_variance": lambda c, s: c.is_robust and c.is_weighted,
        "turned_back": lambda c, s: c.reads(c.response) == {s.original} != {c.response},
        "extrapolates": lambda c, s: predicted(c, s).extrapolates,
        "some_levels": lambda c, s: s.count in set(c.data.nunique()),
        "set_to": lambda c, s: c.conditions(", ".join(s.values)).items() <= c.at.items(),
        "doubt.tests": doubts_tests,
        "doubt.new_values": lambda c, s: (
            c.fit.nobs >= 100
            and {"normality", "unusual_rows"} & set(with_verdict(c, "warning").assumption)
        ),
        "doubt.precision": lambda c, s: (
            "collinearity" in set(with_verdict(c, "warning").assumption)
        ),
        "doubt.few_rows": lambda c, s: "leverage" in set(with_verdict(c, "warning").check),
        "doubt.suspect": lambda c, s: len(with_verdict(c, "suspect")),
        "cause.linearity cause.unusual_rows cause.variance cause.weights": names_a_cause,
        "cause.independence cause.normality cause.collinearity": names_a_cause,
        "caption.scatter": lambda c, s: factors(c) == 0 or "I(g == " in c.right,
        "caption.grouped caption.levels": lambda c, s: factors(c) == 1,
        "caption.cells": lambda c, s: factors(c) == 2,
        "caption.interaction": lambda c, s: not is_factor(c, s.x) and s.by,
        "caption.interaction_means": lambda c, s: is_factor(c, s.x),
        "caption.scale_location": lambda c, s: not c.is_weighted,
        "caption.scale_location_weighted": lambda c, s: c.is_weighted,
    }
)


def special_cases():
    """For the claims that a few dozen generated models do not come to."""
    rng = np.random.default_rng(0)
    wide = {f"x{j}": rng.normal(size=120) for j in range(22)}
    wide["y"] = sum(list(wide.values())[:10]) + rng.normal(size=120)
    formula = "y ~ " + " + ".join(list(wide)[:-1])
    yield from (Case(formula, wide), Case(formula, wide, at={"x21": 1.0}))
    for formula, fault, size, options in [
        ("y ~ x", "curved", 60, {}),
        ("y ~ x", "sound", 60, {"weights": "w"}),
        ("y ~ x", "skewed", 3000, {}),
        ("y ~ x", "far", 30, {}),
        ("y ~ x * z * g", "crossing", 60, {}),
        ("y ~ C(unit)", "panel", 240, {}),
        ("y ~ 0 + noise", "unrelated", 30, {"weights": "w"}),
        ("y ~ x + offset(z)", "sound", 30, {"weights": "w"}),
    ]:
        yield Case(formula, Model("line", "", "", fault, size, 1).data, **options)
    data = Model("line", "", "", "sound", 60, 1).data
    data["y"] = data["x"] * data["z"] * (data["g"] == "west") + stats.norm.rvs(
        size=60, random_state=1
    )
    yield Case("y ~ x * z * g", data)


@pytest.fixture(scope="module")
def reports():
    found = []
    for case in (*cases(), *special_cases()):
        with recorded(Answers) as said:
            report = case.fit.report(alpha=case.alpha, at=case.at, derivation=False)
        case.blocks = report._document().blocks
        case.checks = case.fit.diagnose(alpha=case.alpha).tidy()
        found.append((case, said))
    return found


def test_every_key_has_a_check_or_claims_nothing():
    left = unchecked("report", CLAIMS, LABELS)
    assert [key for key in left if not key.startswith(("help.", "error."))] == []


def test_every_claim_is_true(reports):
    assert [each for case, said in reports for each in false_claims(case, said, CLAIMS)] == []


def test_every_check_is_put_to_use(reports):
    assert set(CLAIMS) - {each.key for _, said in reports for each in said} == set()


def test_what_must_be_said_is_said(reports):
    for case, said in reports:
        keys = {each.key for each in said}
        if any(len(case.reads(term)) > 1 for term in case.terms.index[case.terms.df > 0]):
            assert {"simple.slopes", "simple.differences"} & keys, case
            assert {"caption.interaction", "caption.interaction_means", "caption.grouped"} & keys
        alarms = set(with_verdict(case, "warning").assumption)
        if alarms & {"linearity", "variance", "independence"}:
            assert "doubt.tests" in keys, case
        if set(with_verdict(case, "suspect").assumption) - alarms:
            assert "doubt.suspect" in keys, case
