"""A penalised fit's coefficients, and how its penalty was chosen."""

from collections.abc import Iterator, Sequence

import numpy as np

from slopewise.errors import Note
from slopewise.estimators.penalised.model import PenalisedModel
from slopewise.language.catalogue import say
from slopewise.language.numbers import count, fixed, significant
from slopewise.numerics.lanes import Floats
from slopewise.present.document import (
    Cell,
    Document,
    DocumentBlock,
    Facts,
    Notes,
    Paragraph,
    Tabular,
)
from slopewise.present.estimates import model_line
from slopewise.present.terms import shown_term

MOST_WITH_ZEROS = 30  # predictors, beyond which those with a zero coefficient are only counted


def penalised_document(model: PenalisedModel, notes: Sequence[Note], lang: str) -> Document:
    blocks: list[DocumentBlock] = [
        model_line(model.plan.formula, lang),
        _coefficients(model, lang),
        Facts(_facts(model, lang)),
        *_choice(model, lang),
        Notes(notes),
    ]
    return Document(say(lang, f"penalised.title.{model.method}"), lang, blocks)


def _coefficients(model: PenalisedModel, lang: str) -> Tabular:
    standardised = [None] * model.has_intercept + [*map(_shown, model.standardised(model.solution))]
    is_long = len(model.predictors) > MOST_WITH_ZEROS
    rows = [
        (shown_term(name, lang), _shown(estimate), per_deviation)
        for name, estimate, per_deviation in zip(model.design.names, model.params, standardised)
        if estimate or not is_long
    ]
    footnotes = [say(lang, "penalised.per_deviation_means"), say(lang, "penalised.no_tests")]
    if hidden := len(model.params) - len(rows):
        footnotes.insert(0, say(lang, "penalised.hidden_zeros", count=hidden))
    names = "summary.term", "penalised.estimate", "penalised.per_deviation"
    return Tabular([say(lang, name) for name in names], rows, footnotes=footnotes)


def _shown(value: float) -> Cell:
    return significant(value) if value else count(0)


def _nonzero(solution: Floats) -> Cell:
    return count(int(np.count_nonzero(solution)))


def _facts(model: PenalisedModel, lang: str) -> Iterator[tuple[str, Cell]]:
    yield say(lang, "summary.nobs"), count(model.nobs)
    yield "R²", fixed(model.rsquared)
    yield say(lang, "penalised.penalty"), significant(model.penalty, trim=True)
    if model.method == "elastic_net":
        yield say(lang, "penalised.l1_ratio"), significant(model.problem.l1_ratio, trim=True)
    if model.method != "ridge":
        yield say(lang, "penalised.nonzero"), _nonzero(model.solution)
    if model.method != "lasso":
        yield say(lang, "penalised.df_model"), fixed(model.df_model, 2)


def _choice(model: PenalisedModel, lang: str) -> Iterator[DocumentBlock]:
    if (tuning := model.tuning) is None:
        return
    rows = []
    for rule in ("min", "1se"):
        place = tuning.place(rule)
        rows.append(
            (
                say(lang, f"penalised.rule.{rule}"),
                significant(model.path.penalties[place], trim=True),
                significant(model.rmse(tuning.errors[place])),
                _nonzero(model.path.solutions[place]),
            )
        )
    names = ("rule_heading", "penalty", "cv_rmse", "nonzero")
    kind = "given" if tuning.seed is None else "drawn"
    folds = say(lang, f"penalised.folds.{kind}", folds=tuning.folds, seed=tuning.seed)
    if timing := model.plan.timing:
        folds = say(lang, "penalised.folds.forward", folds=tuning.folds, name=timing.calendar.time)
    count_tried = len(tuning.errors)
    yield Paragraph(say(lang, f"penalised.chosen.{tuning.rule}", folds=folds, count=count_tried))
    yield Tabular([say(lang, f"penalised.{name}") for name in names], rows)
