"""A report's answers to the three questions: related? how closely? what does it predict?"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.estimators.prais_winsten import SerialErrors
from slopewise.features.diagnose.compute import Findings
from slopewise.features.effects.compute.interpretations import Interpretation
from slopewise.features.effects.phrases import comparison_fields
from slopewise.features.plots.plot.subject import Subject, value_text
from slopewise.features.report.compute.conclusions import (
    TermVerdicts,
    closeness_of,
    curved_predictors,
    misses_a_pattern,
    readings_to_tell,
    relation_of,
    term_verdicts,
)
from slopewise.features.report.compute.interactions import Interaction, interactions_of
from slopewise.formula.terms import columns_in
from slopewise.inference.prediction.inverse import inverse_of
from slopewise.inference.prediction.original_scale import on_original_scale
from slopewise.inference.prediction.predictor import Predictions
from slopewise.inference.smearing import Smearing, normal_smearing
from slopewise.language.catalogue import say
from slopewise.language.numbers import Number, fixed, p_value, percent, significant
from slopewise.present.document import (
    Bullets,
    Callout,
    DocumentBlock,
    Paragraph,
    Strong,
    Tabular,
    join,
)

MOST_READINGS = 6
MOST_LISTED = 8
MOST_LEVELS = 20


@dataclass(frozen=True)
class Answers:
    subject: Subject
    findings: Findings
    alpha: float
    at: Mapping[str, float]  # where the user wants a prediction; a level is given by its place
    smearing: Smearing | None

    def say(self, key: str, /, **values: Any) -> str:
        subject = self.subject
        names = list(subject.strengths)
        x = names[0] if len(names) == 1 else say(subject.lang, "report.predictors")
        common = {"y": subject.response, "x": x, "alpha": percent(self.alpha)}
        common["level"] = percent(1 - self.alpha)
        return say(subject.lang, f"report.{key}", **(common | values))

    @cached_property
    def interactions(self) -> list[Interaction]:
        if not self.subject.estimate.can("mean_variance", "sums_of_squares"):
            return []  # they are told as fitted lines, beside an analysis of variance
        return interactions_of(self.subject.surface, self.alpha)

    @property
    def is_weighted(self) -> bool:
        return self.subject.estimate.plan.weights is not None

    def related(self) -> Iterator[DocumentBlock]:
        estimate = self.subject.estimate
        verdicts = term_verdicts(estimate, self.alpha, self.interactions)
        readings = readings_to_tell(estimate, self.alpha, verdicts)[:MOST_READINGS]
        told = [self.reading(each) for each in readings]
        if any(each.relative for each in readings):
            told[-1] = join([told[-1], self.say("geometric")])
        alone = estimate.df_model == 1
        said = [*self._related(verdicts), *(told if alone else [])]
        if relation_of(estimate, self.alpha) == "related" and misses_a_pattern(self.findings):
            said.append(self.say("misfit"))
        effects = [term.label for term in estimate.plan.formula.absorbed]
        if effects and estimate.df_model:
            said.append(self.say("absorbed", names=effects))
        if estimate.covariance.is_robust and estimate.f_pvalue >= 0:
            said.append(self.say("robust"))
        yield self.answer("related", *said)
        if told and not alone:
            several = len(self.subject.strengths) > 1
            yield Paragraph(self.say("given_others" if several else "comparisons"))
            yield Bullets(told)

    def closely(self) -> DocumentBlock:
        return self.answer("closely", *self._closely())

    def predicts(self) -> list[DocumentBlock]:
        return [self.answer("predicts", *self._predicts()), *self._predictions()]

    def reading(self, reading: Interpretation) -> str:
        """A comparison of two rows, with its interval."""

        def shown(value: float) -> str:
            return percent(value, 3) if reading.relative else significant(value)

        sign = math.copysign(1, reading.difference)
        low, high = sorted((sign * reading.low, sign * reading.high))
        names, size = (reading.predictor, reading.response), shown(abs(reading.difference))
        lang, plan = self.subject.lang, self.subject.estimate.plan
        fields = comparison_fields(lang, plan, reading.step, *names, size, sign > 0)
        key = "step.level" if reading.step == "level" else "step.slope"
        said = self.say(key, **fields, this=reading.level, base=reading.base)
        if not high > low:
            return said
        if low > 0:
            return join([said, self.say("interval", low=shown(low), high=shown(high))])
        ends = {"low": shown(-reading.low), "high": shown(reading.high)}
        return join([said, self.say("interval_either", **ends)])

    def answer(self, question: str, verdict: str, *sentences: str) -> Callout:
        return Callout(join([verdict, *sentences]), self.say(f"question.{question}"))

    def _related(self, verdicts: TermVerdicts) -> Iterator[str]:
        estimate = self.subject.estimate
        relation: str = relation_of(estimate, self.alpha)
        if relation not in ("related", "not_shown"):
            yield self.say(relation)
            return
        key = relation if estimate.is_centred else f"{relation}_uncentred"
        if key == "not_shown" and misses_a_pattern(self.findings):
            key = "not_shown_misfit"
        yield self.say(key, **evidence(estimate.fvalue, estimate.f_pvalue))
        for key, sources in zip(("terms_clear", "terms_unclear"), verdicts):
            terms = [each.term for each in sources]
            if terms[MOST_LISTED:]:
                listed = terms[:MOST_LISTED]
                yield self.say(f"{key}_many", terms=listed, more=len(terms) - MOST_LISTED)
            elif terms:
                yield self.say(key, terms=terms)
        if whole := [each.term for sources in verdicts for each in sources if each.df > 1]:
            yield self.say("terms_whole", terms=whole[:MOST_LISTED])
        tests = [*verdicts.clear, *(each.test for each in self.interactions)]
        if relation == "not_shown" and any(each.p_value < self.alpha for each in tests):
            yield self.say("terms_by_chance")
        if curved := curved_predictors(estimate):
            yield self.say("curved", names=curved[:MOST_LISTED])

    def _closely(self) -> Iterator[str]:
        estimate = self.subject.estimate
        share, plan = float(estimate.rsquared), estimate.plan
        weighted = "_weighted" * self.is_weighted
        if plan.formula.absorbed and not estimate.df_model and share > 0:
            yield self.say("effects_alone", share=f"{fixed(100 * share, 1)}%", r2=fixed(share))
        elif not (estimate.df_model and estimate.total_length):
            yield self.say("nothing_explained")
        elif isinstance(estimate, SerialErrors):
            yield self.say("serial", rho=fixed(estimate.rho), r2=fixed(share))
        elif isinstance(estimate, Absorbed):
            within = float(estimate.rsquared_within)
            percentage = f"{fixed(100 * within, 1)}%"
            yield self.say("within", share=percentage, within=fixed(within), r2=fixed(share))
        elif not estimate.has_constant:
            yield self.say(f"uncentred{weighted}", r2=fixed(share))
        else:
            grade = closeness_of(estimate)
            is_understated = grade != "close" and misses_a_pattern(self.findings)
            yield self.say("understated" if is_understated else grade)
            key = "explained_offset" if plan.formula.offsets else "explained"
            yield self.say(key + weighted, share=f"{fixed(100 * share, 1)}%", r2=fixed(share))
            if estimate.df_model > 1 or grade != closeness_of(estimate, adjusted=False):
                yield self.say("adjusted", r2=fixed(estimate.rsquared_adj))
            is_line = estimate.df_model == 1 and len(estimate.params) == 2 and plan.dense
            if is_line and plan.formula.intercept and not plan.formula.offsets:
                r = math.copysign(math.sqrt(share), estimate.params[1])
                yield self.say(f"correlation{weighted}", r=fixed(r), x=estimate.names[1])
        if estimate.residual_length:
            weight = self.subject.surface.weight
            sigma = significant(estimate.sigma * estimate.error_scale / math.sqrt(weight), 3)
            yield self.say(f"miss{weighted}", sigma=sigma, weight=weight)

    def _predicts(self) -> Iterator[str]:
        subject = self.subject
        estimate, point = subject.estimate, {**subject.surface.typical, **self.at}
        name, mean, new = self._predicted(point)
        fit, *ends = _rounded(mean, new)[0]
        values = {"y": name, "fit": fit}
        if not np.isfinite(mean.fitted[0]):
            yield self.say("inestimable", values=subject.settings(point))
            return
        if len(point) > MOST_LISTED:
            key = "given_and_typical" if self.at else "typical"
            yield self.say(key, values=subject.settings(self.at), **values)
        else:
            yield self.say("at" if point else "anywhere", values=subject.settings(point), **values)
        if mean.upper[0] > mean.lower[0]:
            yield self.say("mean_between", low=ends[0], high=ends[1])
            yield self.say("new_between", low=ends[2], high=ends[3])
            if self.is_weighted:
                yield subject.say("at_weight", weight=subject.surface.weight)
            if estimate.covariance.is_robust:
                yield self.say("weighted_variance" if self.is_weighted else "equal_variance")
        if name != subject.response:
            yield self.say("turned_back", original=name)
        if mean.extrapolates[0]:
            yield Strong(self.say("extrapolates"))

    def _predictions(self) -> Iterator[Tabular]:
        """A table of predictions across the predictor that has the strongest coefficient."""
        subject = self.subject
        if not subject.strengths:
            return
        strongest = max(subject.strengths, key=subject.strengths.__getitem__)
        variate = subject.sample.predictors[strongest]
        point, among = {**subject.surface.typical, **self.at}, np.array(True)
        for each in self.interactions:  # A group's own line holds over that group's own range.
            rows_at = each.rows_at({name: point[name] for name in each.moderators})
            if each.focal.name == strongest and (subject.sample.shares * rows_at).any():
                among = rows_at
        x = np.unique(subject.surface.quantiles(variate.values, [0.1, 0.25, 0.5, 0.75, 0.9], among))
        if 0 < len(variate.levels) <= MOST_LEVELS:
            x = np.arange(len(variate.levels))
        name, mean, new = self._predicted({**self.at, variate.name: x})
        rows = [
            [value_text(variate, at), fit]
            + [self.say("span", low=low, high=high) for low, high in (ends[:2], ends[2:])]
            for at, (fit, *ends) in zip(x, _rounded(mean, new))
            if math.isfinite(fit.value)
        ]
        if len(rows) < 2:
            return
        names = [self.say(key, y=name) for key in ("mean", "confidence", "prediction")]
        given = {other: value for other, value in self.at.items() if other != variate.name}
        notes = [self.say("set_to", values=subject.settings(given))] if given else []
        if len(variate.levels) > MOST_LEVELS:
            notes.append(self.say("some_levels", count=len(variate.levels)))
        yield Tabular(
            [variate.name, *names],
            rows,
            align="lrrr",
            footnotes=filter(None, [*notes, subject.held([variate.name, *given])]),
        )

    def _predicted(self, given: Mapping[str, Any]) -> tuple[str, Predictions, Predictions]:
        """What is predicted, in its own units if it can be turned back, with each interval."""
        subject, intervals = self.subject, ("confidence", "prediction")
        plan, surface = subject.estimate.plan, subject.surface
        mean, new = (surface.at(given, each, 1 - self.alpha, strict=True) for each in intervals)
        if not (steps := inverse_of(plan)):
            return subject.response, mean, new
        sigma = subject.estimate.sigma / math.sqrt(surface.weight)
        errors = self.smearing or normal_smearing()
        mean, new = (
            on_original_scale(found, steps, errors, sigma, interval)
            for found, interval in zip((mean, new), intervals)
        )
        return columns_in(plan.formula.response.node)[0], mean, new


def evidence(f: float, p: float) -> dict[str, str]:
    """An F test, as a sentence quotes it."""
    shown = p_value(p)
    return {"f": significant(f), "p": f"p {shown}" if shown.startswith("<") else f"p = {shown}"}


def _rounded(mean: Predictions, new: Predictions) -> list[list[Number]]:
    """Each fit with both its intervals, to the decimals that the narrowest interval deserves."""
    rows = np.array([mean.fitted, mean.lower, mean.upper, new.lower, new.upper]).T
    narrowest = min((each for each in rows[:, 2] - rows[:, 1] if each > 0), default=0.0)
    if not 1e-5 < narrowest < math.inf:
        return [[significant(each, 6, trim=True) for each in row] for row in rows]
    decimals = max(0, 2 - math.floor(math.log10(narrowest)))
    return [[fixed(each, decimals) for each in row] for row in rows]
