"""Everything that a worked solution shows, from two or three passes over the rows."""

from decimal import localcontext
from functools import partial

from slopewise.design.plan import Plan
from slopewise.design.rows import Rows
from slopewise.design.sharing import together
from slopewise.errors import OptionError
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.features.explain.compute.agreement import Agreement, agreement_of
from slopewise.features.explain.compute.columns import TextbookColumns, kept_coding
from slopewise.features.explain.compute.meats import counted_parameters, room_for
from slopewise.features.explain.compute.point import point_for
from slopewise.features.explain.compute.question import Question
from slopewise.features.explain.compute.sample import NO_ROWS, FirstAndLast, ends_of, sample_of
from slopewise.features.explain.compute.solved import Solved
from slopewise.features.explain.compute.sums import WIDE
from slopewise.features.explain.compute.textbook import (
    TextbookSums,
    textbook,
    textbook_of_sums,
    totals_of,
    with_first_stage,
)
from slopewise.inference.estimate import Estimate
from slopewise.inference.passes import Replay, Scored
from slopewise.inference.prediction.original_scale import signs_from_rows


class Derivation(Solved):
    """The engine's numbers, and their agreement with the textbook's."""

    agreement: Agreement
    counted: int  # the k of a robust covariance's correction
    given: str = "rows"  # or the summary that stands for them: sums, deviations or correlations


def derive_from_summary(estimate: Estimate, question: Question, given: str) -> Derivation:
    """The derivation of a fit that has no rows. By default it predicts at the means."""
    predicting = estimate.plan.for_prediction()
    means = {name: estimate.mean_of(j) for j, name in enumerate(estimate.plan.plain_names, 1)}
    point = point_for(predicting, question.at, [{name: means[name] for name in predicting.columns}])
    with localcontext(WIDE):
        work = Derivation(estimate, question, NO_ROWS, *point, ())
        work.given = given
        work.agreement = agreement_of(work, textbook_of_sums(estimate, work.sums))
    return work


def derive(estimate: Estimate, rows: Rows, question: Question | None = None) -> Derivation:
    question = question or Question()
    question.focus(estimate)  # a wrong term is refused before any pass
    if question.at is not None:
        estimate.require("at", "mean_variance")
        if estimate.plan.has_ar1_errors:
            raise OptionError("explain.serial.no_prediction")
    instruments = estimate.stages.instrument_coding if isinstance(estimate, TwoStage) else None
    columns = with_first_stage(TextbookColumns(kept_coding(estimate), instruments), estimate, rows)
    predicting = estimate.plan.for_prediction()
    visit = partial(_read, columns, predicting)
    (ends, totals), signs = together(
        lambda: Replay(estimate, rows).reduce(visit, _merge, room=room_for(estimate)),
        lambda: signs_from_rows(estimate, rows),
    )
    with localcontext(WIDE):
        sample = sample_of(ends, estimate.moments.kept)
        point = point_for(predicting, question.at, ends.settings)
        work = Derivation(estimate, question, sample, *point, signs)
        work.counted = counted_parameters(estimate, rows)
        work.agreement = agreement_of(work, textbook(estimate, rows, columns, totals))
    return work


def _read(
    columns: TextbookColumns, predicting: Plan, scored: Scored
) -> tuple[FirstAndLast, TextbookSums]:
    return ends_of(columns, predicting, scored), totals_of(columns, scored)


def _merge(
    left: tuple[FirstAndLast, TextbookSums], right: tuple[FirstAndLast, TextbookSums]
) -> tuple[FirstAndLast, TextbookSums]:
    return left[0].merged(right[0]), left[1].merged(right[1])
