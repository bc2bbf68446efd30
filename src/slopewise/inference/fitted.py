"""A fitted model as the features see it: its estimate, its rows, and what they have shown."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, TypeVar

from slopewise.design.rows import Rows
from slopewise.errors import ModelError
from slopewise.inference.confined import with_confined_noted
from slopewise.inference.estimate import Estimate
from slopewise.inference.residuals import ResidualSums, residual_sums

if TYPE_CHECKING:
    from slopewise.inference.smearing import Smearing

Answer = TypeVar("Answer")


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    estimate: Estimate
    source: Rows | None = None  # absent from a model that was loaded or unpickled
    pandas: bool = False  # tables come back as pandas
    known_sums: ResidualSums | None = None  # from an earlier pass, or from a saved model
    known_errors: "Smearing | None" = None  # likewise, for undoing a transform of the response

    @property
    def formula(self) -> str:
        return str(self.estimate.plan.formula)

    @property
    def summary_form(self) -> str | None:
        """What a fit without rows was made from: "sums", "deviations", "correlations" or None."""
        codes = (note.code for note in self.estimate.remarks)
        return next((c.split("_")[2] for c in codes if c.startswith("from_summary.of_")), None)

    @property
    def rows(self) -> Rows:
        """The fitted rows, for whatever needs another pass over them."""
        if self.source is None:
            raise ModelError(
                "from_summary.error.no_rows" if self.summary_form else "model.rows_not_kept"
            )
        return self.source

    @cached_property
    def residual_sums(self) -> ResidualSums | None:
        if self.source is None or self.known_sums is not None:
            return self.known_sums
        return residual_sums(self.estimate, self.source)

    @cached_property
    def completed(self) -> Estimate:
        """The estimate to summarise or to save."""
        if self.source is None:
            return self.estimate
        return with_confined_noted(self.estimate.completed(self.source), self.source)

    @cached_property
    def answers(self) -> dict[object, Any]:
        """What each `remembered` function has found."""
        return {}


def remembered(compute: Callable[..., Answer]) -> Callable[..., Answer]:
    """A fit never changes, so a costly question about it is answered once."""

    @wraps(compute)
    def recall(fit: Fitted, *arguments: Hashable) -> Answer:
        question = compute, arguments
        if question not in fit.answers:
            fit.answers[question] = compute(fit, *arguments)
        return fit.answers[question]

    return recall
