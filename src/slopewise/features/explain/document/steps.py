"""The steps of a worked solution, in order."""

from collections.abc import Callable, Iterator
from decimal import localcontext

from slopewise.features.explain.compute.derive import Derivation
from slopewise.features.explain.compute.sums import WIDE
from slopewise.features.explain.document import (
    check,
    errors,
    inference,
    matrices,
    model,
    serial,
    stages,
    summaries,
    sums,
    variation,
    within,
)
from slopewise.features.explain.document.worksheet import Blocks, Worksheet
from slopewise.inference.notes import notes_of
from slopewise.language.catalogue import say
from slopewise.present.document import Document, DocumentBlock, Heading, Notes
from slopewise.present.estimates import model_line


def explanation_blocks(work: Derivation, lang: str, level: int = 1) -> list[DocumentBlock]:
    """Every step, under numbered headings of this level. The fit's notes are the caller's."""
    sheet = Worksheet(work, lang)
    blocks: list[DocumentBlock] = [sheet.text("digits")]
    with localcontext(WIDE):
        for number, (key, write) in enumerate(_steps(work), 1):
            blocks.append(Heading(f"{number}. " + sheet.say(f"step.{key}"), level))
            blocks += write(sheet)
    return blocks


def explanation_document(work: Derivation, lang: str) -> Document:
    title = "explain.stages.title" if work.estimate.plan.formula.instrumented else "explain.title"
    opening = model_line(work.estimate.plan.formula, lang), Notes(notes_of(work.estimate))
    return Document(say(lang, title), lang, [*opening, *explanation_blocks(work, lang)])


def _steps(work: Derivation) -> Iterator[tuple[str, Callable[[Worksheet], Blocks]]]:
    yield "model", model.model
    formula = work.estimate.plan.formula
    if work.estimate.plan.has_ar1_errors:
        yield "serial", serial.transformation
    elif formula.absorbed:
        yield "within", within.transformation
    if not formula.instrumented:
        yield "squares", model.least_squares
    if formula.instrumented:
        yield "first_stage", stages.first_stage
        yield "second_stage", stages.second_stage
    elif work.shape == "matrix":
        yield "matrices", matrices.products if work.given == "rows" else summaries.products
        yield "coefficients", matrices.coefficients
    else:
        yield from _to_sums(work)
        yield "coefficients", sums.coefficients
    if work.given == "rows":
        yield "residuals", variation.residuals
    yield "error", variation.error_variance
    if work.estimate.df_model and work.is_ordinary:
        yield "anova", variation.anova
        yield "correlation" if work.shape == "line" else "determination", variation.determination
    yield "errors", errors.standard_errors
    yield "test", inference.t_test
    yield "intervals", inference.intervals
    if work.forecast is not None:
        yield "prediction", inference.prediction
    yield "check", check.check


def _to_sums(work: Derivation) -> Iterator[tuple[str, Callable[[Worksheet], Blocks]]]:
    if work.shape == "line" and work.given in ("deviations", "correlations"):
        yield "deviations", summaries.centred_sums
        return
    yield ("sums", sums.table) if work.given == "rows" else ("given", summaries.raw_sums)
    if work.shape == "line":
        yield "deviations", sums.deviations
