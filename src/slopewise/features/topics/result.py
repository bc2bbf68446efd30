"""A topic worked by hand, to print or to export."""

from collections.abc import Callable, Mapping
from decimal import localcontext
from inspect import signature
from typing import Any, NamedTuple

from slopewise.errors import ModelError, OptionError, check_choice
from slopewise.estimators.least_squares import LeastSquares
from slopewise.features.explain.compute.sums import WIDE
from slopewise.features.explain.document.worksheet import Blocks
from slopewise.features.topics.compute.durbin_watson import durbin_watson
from slopewise.features.topics.compute.f_tests import lack_of_fit, partial_f
from slopewise.features.topics.compute.inflation import inflations
from slopewise.features.topics.compute.influence import row_influences
from slopewise.features.topics.document import durbin_watson as serial
from slopewise.features.topics.document import f_tests, inflation, influence
from slopewise.features.topics.document.sheet import TopicSheet
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_on_data
from slopewise.language.catalogue import say
from slopewise.present.document import Document, DocumentBlock, Notes, Paragraph
from slopewise.present.estimates import model_line
from slopewise.present.result import Result


class Lesson(NamedTuple):
    compute: Callable[..., Any]  # takes the fit, and then by name the options that it has use for
    write: Callable[[TopicSheet, Any], Blocks]


TOPICS = {
    "partial_f": Lesson(partial_f, f_tests.partial_f),
    "lack_of_fit": Lesson(lack_of_fit, f_tests.lack_of_fit),
    "vif": Lesson(inflations, inflation.variance_inflation),
    "durbin_watson": Lesson(durbin_watson, serial.durbin_watson),
    "influence": Lesson(row_influences, influence.influence),
}


class WorkedTopic(Result):
    """One topic worked by hand, from `Fit.explain(topic=...)`. `tidy` has its results."""

    _estimate: Estimate
    _topic: str
    _work: Any

    def _document(self) -> Document:
        sheet, plan = TopicSheet(self._estimate, self.lang), self._estimate.plan
        blocks: list[DocumentBlock] = [
            model_line(plan.formula, self.lang),
            Notes(self._notes()),
            Paragraph(say(self.lang, "explain.digits")),
        ]
        caveats = {
            "weighted": plan.weights is not None,
            "frequencies": plan.frequencies is not None,
            "robust": self._estimate.covariance.is_robust,
        }
        blocks += [sheet.text(key) for key, applies in caveats.items() if applies]
        with localcontext(WIDE):
            blocks += TOPICS[self._topic].write(sheet, self._work)
        return Document(sheet.say(f"title.{self._topic}"), self.lang, blocks)

    def _columns(self) -> Mapping[str, Any]:
        with localcontext(WIDE):
            return dict(self._work.columns())


def worked_topic(fit: Fitted, topic: str, alpha: float, options: Mapping[str, Any]) -> WorkedTopic:
    """`options` are the other keywords that `explain` was given."""
    check_choice("topic", topic, tuple(TOPICS))
    compute = TOPICS[topic].compute
    known = signature(compute).parameters
    if unused := [name for name in options if name not in known]:
        raise OptionError("topics.error.unused", topic=topic, option=unused[0])
    if fit.estimate.name != LeastSquares.name:
        raise ModelError("topics.error.not_ordinary")
    with localcontext(WIDE):
        work = compute(fit, **options, **({"alpha": alpha} if "alpha" in known else {}))
    notes = notes_on_data(fit.estimate)
    return WorkedTopic(fit.estimate, topic, work, _remarks=notes, _pandas=fit.pandas)
