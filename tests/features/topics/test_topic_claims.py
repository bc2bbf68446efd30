"""Every claim in a topic's sentences, against the fit's other methods and the data.

The equations are redone in ../explain/test_calculator.py.
"""

from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
from scipy import stats
from support.claims import Case, agrees, by_key, cases, false_claims, recorded, unchecked
from support.course_answers import ANSWERS, model_of

import slopewise as sw
from slopewise.features.topics.document.sheet import TopicSheet
from slopewise.features.topics.result import TOPICS
from slopewise.language.catalogue import catalogue

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Headings and errors, and sentences on the method that are true wherever they stand.
HEADINGS = [
    key
    for key in catalogue("en", "topics")
    if key.startswith(("title.", "step.", "column.", "error."))
]
LABELS = """partial.reduced partial.full partial.extra partial.ratio lack.question lack.pure
lack.example lack.table vif.why vif.tolerance serial.model serial.steps serial.scale serial.bounds
serial.exact influence.standardised influence.cook influence.rules influence.advice
influence.rule_residual influence.rule_large"""


def classical(case):
    return case.fit.with_vcov()


def f_test(case):
    """F, its degrees of freedom and its p-value, by another route than the topic's."""
    if case.topic == "partial_f":
        test = classical(case).test(terms=case.tested)
        q = case.table.df[0]
        f = test.statistic**2 if q == 1 else test.statistic
        return f, (q, case.fit.df_resid), test.p_value
    cells = case.rows_used.assign(cell=settings(case))
    weights = {key: case.options[key] for key in ("weights", "frequencies") if key in case.options}
    means = sw.ols(f"{case.response} ~ C(cell)", cells, **weights)
    df = case.fit.df_resid - means.df_resid, means.df_resid
    f = (case.fit.sigma**2 * case.fit.df_resid / means.sigma**2 - df[1]) / df[0]
    return f, df, stats.f.sf(f, *df)


def settings(case):
    return case.rows_used.groupby(sorted(case.reads(case.right))).ngroup()


def verdict(case, said):
    f, df, p = f_test(case)
    figures = "f" not in vars(said) or (
        (agrees(said.f, f) or f < 1e-20) and agrees(said.critical, stats.f.isf(case.alpha, *df))
    )
    return figures and (p < case.alpha) == said.key.endswith(".rejected")


def vifs(case):
    return case.table.set_index("term").vif


def d(case):
    e = case.fit.resid.to_numpy() * np.sqrt(case.counts[case.fit.resid.index])
    return np.square(np.diff(e)).sum() / np.square(e).sum()


def by_bounds(case, said):
    """The bounds never contradict the exact test."""
    value = 4 - d(case) if "4" in said.compared else d(case)
    lower, upper, p = case.table.loc[0, ["d_lower", "d_upper", "p_value"]]
    holds = {
        "serial.below": value < lower and p < case.alpha,
        "serial.above": value > upper and p >= case.alpha,
        "serial.between": lower <= value <= upper,
    }
    return agrees(said.value, value) and holds[said.key]


def serial_verdict(case, said):
    p = case.table.p_value[0]
    found = "not_rejected" if p >= case.alpha else "positive" if d(case) < 2 else "negative"
    return said.key == f"serial.{found}" and agrees(said.p, p)


def flagged(case, said):
    rows = case.fit.augment().set_index("row")
    name = {"leverage": "leverage", "residual": "student_resid"}.get(said.rule, "cooks_d")
    past = rows.index[rows[name].abs() > said.bound * (1 + 1e-9)]
    return said.count == len(past) and {*said.names} - {"..."} <= {*map(str, past)}


def rank(case):
    return case.params.notna().sum()


CLAIMS = by_key(
    {
        "weighted serial.weighted": lambda c, s: c.is_weighted,
        "frequencies": lambda c, s: "frequencies" in c.options,
        "robust": lambda c, s: c.is_robust,
        "shortened": lambda c, s: 30 < s.rows <= len(c.data),
        "f.distribution": lambda c, s: (s.df1, s.df2) == f_test(c)[1] and agrees(s.alpha, c.alpha),
        "f.rejected f.not_rejected partial.rejected partial.not_rejected": verdict,
        "lack.rejected lack.not_rejected": verdict,
        "partial.question": lambda c, s: s.q == c.terms.df[c.tested] or c.params.isna().any(),
        "partial.one partial.several": lambda c, s: (c.table.df[0] == 1) == s.key.endswith("one"),
        "partial.fit_both influence.leverage": lambda c, s: s.k == rank(c),
        "partial.is_t_squared": lambda c, s: (
            agrees(s.t, abs(classical(c).test(terms=c.tested).statistic)) or s.t == "0"
        ),
        "lack.settings": lambda c, s: (s.n, s.m) == (c.fit.nobs, settings(c).nunique()),
        "lack.rest": lambda c, s: (s.lack, s.pure) == f_test(c)[1] and s.k == rank(c),
        "vif.regress": lambda c, s: (
            np.isclose(vifs(c)[s.name], vifs(c).max()) and s.name not in s.others
        ),
        "vif.uncentred": lambda c, s: not c.has_intercept,
        "vif.meaning": lambda c, s: agrees(s.times, vifs(c)[s.name] ** 0.5),
        "vif.high": lambda c, s: s.names[:8] == list(vifs(c).index[vifs(c) > s.limit])[:8],
        "vif.low": lambda c, s: vifs(c).max() <= s.limit,
        "vif.by_design": lambda c, s: (
            len(c.params) - c.has_intercept > len(c.reads(c.right))
            or ":" in "".join(c.params.index)
            or "I(" in c.right
        ),
        "serial.greater serial.less serial.two-sided": lambda c, s: s.key.endswith(c.side),
        "serial.tables serial.no_constant": lambda c, s: (
            (usual := c.has_constant and not c.is_weighted) == (s.key == "serial.tables")
            and (s.n, s.p) == (c.fit.nobs, rank(c) - usual)
            and s.tail == c.alpha / (1 + (c.side == "two-sided"))
        ),
        "serial.mirrored": lambda c, s: c.side == "less" or d(c) > 2,
        "serial.below serial.above serial.between": by_bounds,
        "serial.positive serial.negative serial.not_rejected": serial_verdict,
        "influence.worked": lambda c, s: np.isclose(
            (cooks := c.fit.augment().set_index("row").cooks_d)[int(s.row)], cooks.max()
        ),
        "influence.studentised": lambda c, s: s.df == c.fit.df_resid - 1,
        "influence.largest": lambda c, s: s.shown < s.rows == len(c.fit.resid),
        "influence.rule_leverage": lambda c, s: agrees(s.limit, 2 * rank(c) / c.fit.nobs),
        "influence.rule_distance": lambda c, s: agrees(s.limit, 4 / c.fit.nobs),
        "influence.rows influence.no_rows": flagged,
        "influence.pinned": lambda c, s: c.fit.augment().leverage.max() == 1,
    }
)


def special_cases():
    for case in (*ANSWERS["serial"], *ANSWERS["lack_of_fit"]):
        yield Case(*model_of(case))
    x = np.arange(24) // 3
    noise = np.random.default_rng(0).normal(size=24)
    yield Case("y ~ x", {"x": x, "y": x * x + noise})
    yield Case("y ~ x", {"x": x, "y": (-1.0) ** np.arange(24) + noise / 3})
    yield Case("y ~ x + I(x^2) + one", {"x": x + 9, "y": noise, "one": np.arange(24) == 5})
    yield Case("y ~ 0 + x + z", {"x": x, "y": noise, "z": noise[::-1]})


@pytest.fixture(scope="module")
def findings():
    """The keys that were said, and the claims that were false."""
    keys, false = set(), []
    for i, case in enumerate((*islice(cases(), 0, 90, 2), *special_cases())):
        case.rows_used = case.data.loc[case.fit.resid.index]
        case.tested = next(reversed(case.terms.index[case.terms.df > 0]), None)
        for case.topic in TOPICS:
            for case.side in ("greater", "two-sided", "less")[: 3 if i > 44 else 1]:
                asked = {"alternative": case.side} if case.topic == "durbin_watson" else {}
                steps = None
                with suppress(sw.ModelError):
                    steps = case.fit.explain(topic=case.topic, alpha=case.alpha, **asked)
                if steps is not None:
                    with recorded(TopicSheet) as said:
                        steps._document()
                    case.table = steps.tidy()
                    keys.update(each.key for each in said)
                    false += false_claims(case, said, CLAIMS)
    return keys, false


def test_every_key_has_a_check_or_claims_nothing():
    assert unchecked("topics", CLAIMS, " ".join([*HEADINGS, LABELS])) == set()


def test_every_claim_is_true(findings):
    assert not findings[1], "\n".join(findings[1])


def test_every_check_is_put_to_use(findings):
    assert set(CLAIMS) - findings[0] == set()
