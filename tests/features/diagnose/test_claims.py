"""Every sentence of a diagnosis is held to numbers that are worked out afresh, on many models."""

import re
from functools import cache, cached_property

import numpy as np
import pytest
from scipy import stats
from support.claims import OF_OTHER_ESTIMATORS
from support.models import Model, models

import slopewise as sw
from slopewise.errors import Note
from slopewise.features.diagnose import document
from slopewise.language import catalogue as language

ALPHAS = (0.05, 0.1, 0.01)


class Degenerate(Model):
    """The shape is a formula, which may use a dummy for one row, a column of zeros or a copy."""

    @property
    def formula(self):
        return self.shape

    @property
    def data(self):
        data = super().data
        return data | {"lone": data["x"] == data["x"][3], "zero": 0 * data["x"], "copy": data["x"]}


RARE = [
    Degenerate("y ~ x + lone", "classical", "unweighted", "funnel", 240, 3),
    Degenerate("y ~ x + lone", "HC1", "unweighted", "funnel", 240, 3),
    Degenerate("y ~ x + copy", "classical", "weights", "sound", 30, 3),
    Degenerate("y ~ x + g:zero + g", "classical", "unweighted", "sound", 30, 3),
    Model("line", "by_unit", "unweighted", "panel", 240, 1),
    Model("line", "by_period", "unweighted", "panel", 240, 1),
    Model("line", "HAC", "unweighted", "panel", 240, 1),
    Model("line", "HAC", "weights", "serial", 240, 1),
    Model("line", "classical", "unweighted", "panel", 60, 1),
]
MODELS = [*models(96), *RARE]


class Case:
    """One model's diagnosis, beside its data and its rows' residuals."""

    def __init__(self, model, alpha):
        self.model, self.alpha, self.data, self.fit = model, alpha, model.data, model.fit()
        self.diagnosis = self.fit.diagnose(alpha=alpha)
        self.found = self.diagnosis._findings.by_check
        self.rows = {
            name: column.to_numpy() for name, column in self.fit.augment().to_dict().items()
        }
        self.rank = self.fit.nobs - self.fit.df_resid
        self.h, self.d = self.rows["leverage"], self.rows["cooks_d"]
        self.t = np.abs(self.rows["student_resid"])
        weights = self.data["w"] if model.weights == "weights" else 1.0
        self.copies = self.data["f"] if model.weights == "frequencies" else np.ones(model.size, int)
        self.u = np.repeat(self.rows["resid"] * np.sqrt(weights), self.copies)
        self.products = self.u[1:] * self.u[:-1] / (self.u @ self.u)
        self.verdicts = [each.verdict for each in self.found.values()]
        self.clusters = np.atleast_1d(model.options.get("cluster", [])).tolist()
        self.dropped = {n for n, b in zip(self.fit.tidy()["term"], self.fit.params) if np.isnan(b)}

    @cached_property
    def outlier_p(self):
        return self.fit.nobs * 2 * stats.t.sf(self.t, self.fit.df_resid - 1)

    @property
    def alarms(self):
        assumptions = self.diagnosis._findings.by_assumption.values()
        return sum(any(f.verdict == "warning" for f in each.values()) for each in assumptions)

    @property
    def vifs(self):
        table = self.diagnosis.vif()
        return dict(zip(table["term"], table["adjusted"].to_numpy() ** 2))

    def p(self, finding):
        """The p-value that is judged: for a d above its mean, that of negative correlation."""
        if finding is self.found["durbin_watson"] and finding.p_value > 0.5:
            return 2 * (1 - finding.p_value)
        return finding.p_value

    def shares_cluster(self):
        return np.any([np.diff(self.data[name]) == 0 for name in self.clusters], axis=0)

    def intraclass(self, name):
        groups = [self.u[self.data[name] == label] for label in np.unique(self.data[name])]
        f = stats.f_oneway(*groups).statistic
        return (f - 1) / (f - 1 + len(self.u) / len(groups))


def close(a, b):
    return a == pytest.approx(b, rel=1e-6, abs=1e-9)


def named(finding):
    return np.array(finding.rows) - 1


# A claim takes the case, the finding (None for a sentence about them all) and the key's values.


def absent(c, f, v):
    return f.verdict == "ok" and f.p_value >= c.alpha and c.p(f) >= c.alpha


def rejects(c, f, v):
    return c.p(f) < c.alpha and f.verdict != "ok"


def suspected(c, f, v):
    return f.verdict == "suspect" and 0.0005 <= c.p(f) < c.alpha


def slight(limit):
    return lambda c, f, v: f.verdict == "minor" and c.p(f) < 0.01 and abs(f.effect) < limit


def large(limit):
    return lambda c, f, v: f.verdict == "warning" and c.p(f) < 0.01 and abs(f.effect) >= limit


def share_explained(c, f, v):
    """F and its degrees of freedom give the fall in the residual variance."""
    left = (f.df + f.df_denominator) / (f.df * f.statistic + f.df_denominator)
    return close(v["percent"], 100 * max(0, 1 - left))


def correlation(c, f, v):
    return close(v["correlation"], c.products.sum())


def shape(c, f, v):
    return close((v["skew"], v["kurtosis"]), (stats.skew(c.u), stats.kurtosis(c.u) + 3))


def variation(c, f, v):
    return v["percent"] == round(100 * f.effect)


def outlying(c, f, v):
    return close(v["value"], np.nanmax(c.t)) and (c.outlier_p[named(f)] < c.alpha).all()


def leverage(c, f, v):
    return close(v["value"], c.h.max()) and (c.h[named(f)] > 2 * c.rank / c.fit.nobs).all()


def cooks(least):
    return lambda c, f, v: close(v["value"], np.nanmax(c.d)) and (c.d[named(f)] >= least).all()


def intraclass(c, f, v):
    return v["correlation"] > 0 and (c.clusters or close(v["correlation"], c.intraclass(v["name"])))


def units_unclustered(c, f, v):
    return v["name"] not in c.clusters


def never(c, f, v):
    """The generated models are within every limit, and none fits perfectly."""
    return False


def by_verdict(name, limit, *figures):
    return {
        f"{name}.ok": [absent],
        f"{name}.suspect": [suspected, *figures],
        f"{name}.minor": [slight(limit), *figures],
        f"{name}.warning": [large(limit), *figures],
    }


def repeats(c):
    read = [
        c.data[name].tolist() for name in c.data if re.search(rf"~.*\b{name}\b", c.model.formula)
    ]
    return c.fit.nobs - len(set(zip(*read)))


CLAIMS = {
    "no_alarm": [lambda c, f, v: not {"warning", "suspect"} & set(c.verdicts)],
    "few_apply": [
        lambda c, f, v: not {"warning", "suspect"} & set(c.verdicts),
        lambda c, f, v: v["skipped"] == c.verdicts.count("not_applicable") > v["total"] / 2,
    ],
    "only_suspect": [
        lambda c, f, v: not c.alarms and len(v["checks"]) == c.verdicts.count("suspect") > 0
    ],
    "alarm": [lambda c, f, v: c.alarms == 1],
    "alarms": [lambda c, f, v: c.alarms == v["n"] > 1],
    "levels": [
        lambda c, f, v: v["alpha"] == c.alpha,
        lambda c, f, v: not any(f.p_value < c.alpha for f in c.found.values() if f.verdict == "ok"),
    ],
    "few_rows": [lambda c, f, v: v["count"] == c.fit.nobs < 40],
    "weighted": [lambda c, f, v: c.model.weights == "weights"],
    "understated": [lambda c, f, v: c.h.max() == 1 and c.model.covariance != "classical"],
    "white_too_short": [lambda c, f, v: c.rank * (c.rank + 1) / 2 >= c.model.size],
    "one_sided": [lambda c, f, v: f.p_value < 0.5 or f.verdict in ("ok", "not_applicable")],
    "one_sided_negative": [lambda c, f, v: f.effect < 0 and close(v["p"], 2 * (1 - f.p_value))],
    "best_square": [
        lambda c, f, v: close(
            f.p_value, min(1, v["count"] * stats.f.sf(f.statistic, 1, f.df_denominator))
        )
    ],
    **by_verdict("reset", 0.01, share_explained),
    **by_verdict("curvature", 0.01, share_explained),
    **by_verdict("lack_of_fit", 0.01, share_explained),
    **by_verdict("variance", 0.15, variation),
    **by_verdict("independence", 0.1, correlation),
    **by_verdict("normality", 0.5, shape),
    "variance.handled": [
        rejects,
        lambda c, f, v: c.model.covariance != "classical" and c.h.max() < 1,
    ],
    "independence.within_clusters": [
        rejects,
        correlation,
        lambda c, f, v: c.products[c.shares_cluster()].sum() / c.products.sum() > 0.5,
    ],
    "independence.across_clusters": [
        large(0.1),
        correlation,
        lambda c, f, v: c.products[~c.shares_cluster()].sum() / c.products.sum() > 0,
    ],
    "independence.within_lags": [
        rejects,
        correlation,
        lambda c, f, v: c.model.covariance == "HAC" and abs(f.effect) ** (v["lags"] + 1) <= 0.5,
    ],
    "independence.beyond_lags": [large(0.1), correlation, lambda c, f, v: f.remedy is not None],
    "units.suspect": [suspected, intraclass, units_unclustered],
    "units.minor": [slight(0.2), intraclass, units_unclustered],
    "units.warning": [large(0), intraclass, units_unclustered],
    "units.handled": [rejects, lambda c, f, v: v["name"] in c.clusters],
    "units.few": [lambda c, f, v: v["count"] == len(set(c.data[v["name"]])) < 30],
    "codes.warning": [lambda c, f, v: len(v["codes"]) > 0],
    "codes.one": [
        lambda c, f, v: c.copies[c.data[v["name"]] == float(v["value"])].sum() == v["count"] > 1
    ],
    "outliers.ok": [absent, lambda c, f, v: np.nanmin(c.outlier_p) >= c.alpha],
    "outliers.suspect": [suspected, outlying],
    "outliers.minor": [slight(0.002), outlying],
    "outliers.warning": [large(0), outlying],
    "leverage.ok": [lambda c, f, v: close(v["value"], c.h.max()) and c.h.max() < 1],
    "leverage.minor": [leverage],
    "leverage.warning": [leverage],
    "leverage.one": [lambda c, f, v: (c.h[named(f)] == 1).all()],
    "influence.ok": [lambda c, f, v: close(v["value"], c.d.max()) and c.d.max() <= 1],
    "influence.minor": [cooks(1)],
    "influence.warning": [cooks(0.5)],
    "vif.ok": [lambda c, f, v: max(c.vifs.values()) <= 10 and not c.dropped],
    "vif.minor": [lambda c, f, v: f.statistic > 10 and re.search(r"\*|2\)|0 \+", c.model.formula)],
    "vif.warning": [lambda c, f, v: all(c.vifs[term] > 10 for term in v["terms"])],
    "vif.dropped": [lambda c, f, v: all(np.isnan(c.vifs[term]) for term in v["terms"])],
    "vif.aliased": [lambda c, f, v: set(v["columns"]) == c.dropped],
    "vif.empty": [lambda c, f, v: set(v["columns"]) == c.dropped],
    "condition.ok": [lambda c, f, v: v["centred"] <= 30 and not c.dropped],
    "condition.minor": [lambda c, f, v: v["centred"] > 30 and c.found["vif"].effect ** 2 <= 10],
    "condition.harmless": [lambda c, f, v: v["centred"] <= 30 < f.statistic],
    "condition.warning": [lambda c, f, v: v["centred"] > 30 and max(c.vifs.values()) > 10],
    "why.no_repeats": [lambda c, f, v: repeats(c) == 0],
    "why.few_repeats": [lambda c, f, v: repeats(c) < 3],
    "why.no_pure_error": [lambda c, f, v: c.model.weights == "frequencies"],
    "why.cannot_bend": [lambda c, f, v: c.fit.nobs - repeats(c) <= c.rank],
    "why.no_squares": [lambda c, f, v: "x" not in c.model.formula],
    "why.no_order": [lambda c, f, v: c.model.weights == "frequencies"],
    "why.too_long": [lambda c, f, v: c.fit.nobs > v["most"]],
    "why.singular": [lambda c, f, v: c.dropped],
    "why.leverage_one": [lambda c, f, v: c.h.max() == 1 and np.nanmax(c.d) <= 1],
    **{key: [never] for key in ("untested", "white_too_wide", "highest_shown", "outliers.alone")},
    **{f"why.{key}": [never] for key in ("too_few_rows", "perfect", "too_wide", "too_many_values")},
    **{f"why.{key}": [never] for key in ("no_predictors", "equal_sizes")},
}
# Labels, definitions and advice say nothing about the data. The remedies have their own test.
# These need `time=`, and their verdicts are held to the numbers in test_claims_in_time.py.
IN_TIME = re.compile(
    r"serial\..*|order_in_.*|go_by_p|why\.(few_units|no_distribution|no_neighbours)"
)
NO_CLAIM = re.compile(
    r"(column|assumption|check|verdict|row|help|error)\..*|try_.*|"
    r"title|about|order|widening|counted_from_one"
)


@cache
def case_of(model):
    return Case(model, ALPHAS[model.seed % 3])


def sentences_of(case, monkeypatch):
    """Each key that is printed or exported, with its finding and values."""
    said = []

    def recording(lang, key, /, **values):
        said.append((key, None, values))
        return language.say(lang, key, **values)

    monkeypatch.setattr(document, "say", recording)
    case.diagnosis._document()
    said += [(note.code, None, note.values) for note in case.diagnosis._findings.notes]
    for finding in case.found.values():
        notes = [finding.message, finding.remark, *finding.message.values.get("codes", [])]
        said += [(note.code, finding, note.values) for note in notes if isinstance(note, Note)]
    return [(key[9:], *rest) for key, *rest in said if key.startswith("diagnose.")]


def test_every_key_that_makes_a_claim_has_a_check():
    keys = {key for key in language.catalogue("en", "diagnose") if not NO_CLAIM.fullmatch(key)}
    keys = {key for key in keys if not IN_TIME.fullmatch(key)}
    assert {key for key in keys if not OF_OTHER_ESTIMATORS.fullmatch(key)} == CLAIMS.keys()


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_every_claim_agrees_with_the_numbers(model, monkeypatch):
    case = case_of(model)
    for key, finding, values in sentences_of(case, monkeypatch):
        for claim in [] if NO_CLAIM.fullmatch(key) else CLAIMS[key]:
            assert claim(case, finding, values), (key, values, finding)
    assert not re.search(r"\bnan\b|검사|행 \d", str(case.fit.diagnose("ko", alpha=case.alpha)))


def test_the_models_bring_out_most_claims(monkeypatch):
    said = {key for model in MODELS for key, *_ in sentences_of(case_of(model), monkeypatch)}
    possible = {key for key, claims in CLAIMS.items() if claims != [never]}
    assert len(said & possible) > 0.7 * len(possible), possible - said


@pytest.mark.parametrize("model", [each for each in MODELS if each.size < 100], ids=str)
def test_every_remedy_runs(model):
    case = case_of(model)
    for remedy in {each.remedy for each in case.found.values() if each.remedy}:
        options = {} if remedy.formula else eval(f"dict({remedy.keywords})")
        covariance = ("vcov", "cluster") if remedy.replaces else ()
        kept = {name: value for name, value in model.options.items() if name not in covariance}
        again = sw.ols(remedy.formula or model.formula, case.data, **kept, **options)
        assert again.nobs > 0.4 * case.fit.nobs
