"""A report to hand in: the findings in words, then what they rest on."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Literal

from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.features.anova.compute.table import anova
from slopewise.features.anova.document import anova_table
from slopewise.features.diagnose.document import diagnosis_blocks
from slopewise.features.first_stage.document import first_stage_tables
from slopewise.features.plots.compute.event_study import event_terms
from slopewise.features.plots.plot.coefficients import strongest
from slopewise.features.plots.plot.kinds import can_draw, draw
from slopewise.features.plots.plot.residuals import PANELS
from slopewise.features.plots.plot.scatter import view_of
from slopewise.features.plots.plot.subject import Subject
from slopewise.features.report.compute.conclusions import harms_of, suspect_assumptions
from slopewise.features.report.document.findings import Answers
from slopewise.features.report.document.instruments import instrument_findings
from slopewise.features.report.document.interactions import interaction_blocks
from slopewise.features.report.plot import plot_interaction
from slopewise.features.summary.document import model_facts
from slopewise.inference.estimate import Estimate
from slopewise.inference.notes import notes_of, notes_on_covariance
from slopewise.language.catalogue import word
from slopewise.present.document import (
    Callout,
    Code,
    Document,
    DocumentBlock,
    Figure,
    Heading,
    Notes,
    Paragraph,
    join,
)
from slopewise.present.estimates import coefficient_table
from slopewise.present.terms import listed

WIDE, SMALL = (5.4, 3.8), (4.0, 3.3)  # inches; a phone shows either at about 3.6
MOST_IN_TITLE = 3
MOST_ADDED = 4


def report_document(
    answers: Answers,
    completed: Estimate,
    derivation: Sequence[DocumentBlock],
    command_line: bool,
) -> Document:
    say, subject = answers.say, answers.subject
    estimate, names = subject.estimate, list(subject.strengths)
    formula = Code(str(estimate.plan.formula))
    opening = "opening" + "_weighted" * answers.is_weighted
    panels = [kind for kind in PANELS if estimate.residual_length and can_draw(subject, kind)]
    if isinstance(estimate, TwoStage):  # its residuals are correlated with its fitted values
        opening, panels = "instrumented.opening", [kind for kind in panels if kind == "qq"]
    plots = list(_plots(answers))
    opening = "opening_serial" if estimate.plan.has_ar1_errors else opening
    blocks: list[DocumentBlock] = [
        Paragraph(say(opening, formula=formula, n=int(estimate.nobs))),
        Heading(say("findings")),
        *_findings(answers),
        *_cautions(answers),
        Notes(notes_of(estimate)),
        *[Heading(say("plots"))] * bool(plots),
        *plots,
        Heading(say("tables")),
        *_tables(answers, completed),
        Heading(say("assumptions")),
        *diagnosis_blocks(answers.findings, subject.lang, command_line),
        *(_figure(answers, kind, small=True) for kind in panels),
    ]
    if derivation:
        blocks += [Heading(say("derivation")), *derivation]
    names = names or [term.label for term in estimate.plan.formula.absorbed]
    key = "title_alone" if not names else "title_many" if names[MOST_IN_TITLE:] else "title"
    return Document(say(key, names=names, count=len(names)), subject.lang, blocks)


def _findings(answers: Answers) -> Iterator[DocumentBlock]:
    estimate = answers.subject.estimate
    if isinstance(estimate, TwoStage):
        yield from instrument_findings(answers, estimate)
    else:
        yield from answers.related()
        for each in answers.interactions:
            yield from interaction_blocks(answers, each)
        yield answers.closely()
    if estimate.can("mean_variance"):
        yield from answers.predicts()


def _cautions(answers: Answers) -> Iterator[DocumentBlock]:
    def named(assumptions: list[str]) -> str:
        renamed = {"variance": "weights"} if answers.is_weighted else {}
        causes = [answers.say(f"cause.{renamed.get(each, each)}") for each in assumptions]
        return listed(causes, answers.subject.lang)

    harms = harms_of(answers.subject.estimate, answers.findings)
    notes = notes_on_covariance(answers.subject.estimate)
    if confined := [
        word(n, answers.subject.lang) for n in notes if n.code == "covariance.confined"
    ]:
        harms.pop("new_values", None)  # which would say that the p-values hold
        yield Callout(join(confined), answers.say("caution"), "warning")
    if harms:
        keys = {harm: f"doubt.{harm}" for harm in harms}
        if answers.subject.estimate.plan.formula.instrumented:
            keys["precision"] = "instrumented.precision"
        said = [answers.say(keys[harm], found=named(of)) for harm, of in harms.items()]
        tone: Literal["warning", "info"] = "warning" if "tests" in harms else "info"
        yield Callout(join([*said, answers.say("doubt.see")]), answers.say("caution"), tone)
    if suspects := suspect_assumptions(answers.findings):
        yield Paragraph(answers.say("doubt.suspect", found=named(suspects)))
    if answers.subject.estimate.plan.formula.instrumented:
        yield Paragraph(answers.say("instrumented.condition"))
    elif answers.subject.estimate.df_model:
        yield Paragraph(answers.say("association"))


def _plots(answers: Answers) -> Iterator[Figure]:
    subject, alpha = answers.subject, answers.alpha
    for term in event_terms(subject.estimate):
        yield _figure(answers, "event", term=term, alpha=alpha)
    if not subject.estimate.can("mean_variance", "sums_of_squares"):  # to plot the data and the fit
        if subject.slopes:
            yield _figure(answers, "coefficients", alpha=alpha)
        return
    estimate, view = subject.estimate, view_of(subject)
    caption = "observed" if view is None else "scatter" if view.by is None else "grouped"
    if view is not None and view.along.levels:
        caption = "levels" if view.by is None else "cells"
    yield _figure(answers, "scatter", caption, alpha=alpha)
    if caption != "grouped":  # That plot has each group's line already.
        for each in answers.interactions:
            names = {"x": each.focal.name, "by": listed([*each.moderators], subject.lang)}
            key = "interaction_means" if each.focal.levels else "interaction"
            drawing = partial(plot_interaction, subject, each, WIDE)
            yield Figure(drawing, answers.say(f"caption.{key}", **names))
    if len(subject.slopes) > 1:
        yield _figure(answers, "coefficients", alpha=alpha)
    if view is None and (columns := added_columns(subject)):
        yield _figure(answers, "added_variable", term=[estimate.names[j] for j in columns])
    if len(subject.slopes) == 1 and estimate.residual_length:
        if can_draw(subject, "deviations"):
            yield _figure(answers, "deviations", small=True)
        if estimate.pvalues[subject.slopes[0]] >= 0:
            yield _figure(answers, "t", small=True, alpha=alpha)


def added_columns(subject: Subject) -> list[int]:
    """The columns that get added-variable plots, unless one plot can show all the predictors."""
    if len(subject.slopes) < 2 or not can_draw(subject, "added_variable"):
        return []
    is_one_factor = len(subject.strengths) == 1 and subject.estimate.plan.factors
    return [] if is_one_factor else strongest(subject, subject.slopes, MOST_ADDED)[0]


def _tables(answers: Answers, completed: Estimate) -> Iterator[DocumentBlock]:
    subject, say = answers.subject, answers.say
    yield Heading(say("coefficients"), 2)
    yield coefficient_table(completed, subject.lang, answers.alpha)
    yield Heading(say("statistics"), 2)
    yield model_facts(completed, subject.lang)
    if isinstance(estimate := subject.estimate, TwoStage) and estimate.findings:
        yield Heading(say("instrumented.first_stage"), 2)
        yield from first_stage_tables(estimate, estimate.findings, answers.alpha, subject.lang)
    if subject.estimate.df_model and estimate.can("sums_of_squares"):
        yield Heading(say("anova"), 2)
        terms = subject.estimate.plan.formula.terms
        for type in [None, 2] if len(terms) > 1 else [None]:
            yield anova_table(subject.estimate, anova(subject.estimate, type), subject.lang)
        if len(terms) > 1 and any(len(term.variables) > 1 for term in terms):
            yield Paragraph(say("type_two"))


def _figure(
    answers: Answers, kind: str, caption: str = "", small: bool = False, **options: Any
) -> Figure:
    if kind == "scale_location" and answers.is_weighted:
        caption = "scale_location_weighted"
    drawing = partial(draw, answers.subject, kind, options, size=SMALL if small else WIDE)
    return Figure(drawing, answers.say(f"caption.{caption or kind}"), small=small)
