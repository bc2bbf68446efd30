"""Powers of the response and predictors, ranked."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

import numpy as np

from slopewise.estimators.refit import refit
from slopewise.features.transform.compute.box_cox import BoxCox
from slopewise.features.transform.compute.search import Powers, search_powers
from slopewise.features.transform.document import transforms_document
from slopewise.formula.names import resolve
from slopewise.inference.fitted import Fitted
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.typing import Figure

AnyFit = TypeVar("AnyFit")


class Transforms(Result, Generic[AnyFit]):
    """Ranked powers, from `Fit.transforms`. `tidy` has a row for each candidate, best first."""

    _before: Fitted
    _powers: Powers
    _publish: Callable[[Fitted], AnyFit]  # makes the `Fit` that users hold

    @property
    def formula(self) -> str:
        """The best candidate, ready for `ols`."""
        return str(self._powers.candidates[0].formula)

    @cached_property
    def fit(self) -> AnyFit:
        """The best candidate, fitted."""
        return self._publish(self._after)

    @cached_property
    def _after(self) -> Fitted:
        return refit(self._before, self._powers.candidates[0].formula)

    @property
    def box_cox(self) -> BoxCox | None:
        """The response's most likely `power`, and the `low` and `high` of its 95% interval."""
        return self._powers.box_cox

    def plot(self) -> Figure:
        """Draw the model as it is, beside the best candidate.

        Returns:
            A matplotlib figure.

        Example:
            >>> fit.transforms().plot().savefig("powers.png")
        """
        from slopewise.features.plots.plot.subject import Subject
        from slopewise.features.transform.plot import before_and_after

        fits = self._before, self._after
        subjects = [Subject(f.estimate, partial(getattr, f, "rows"), self.lang) for f in fits]
        return before_and_after(subjects)

    def _contents(self) -> dict[str, Any]:
        box_cox = self.box_cox and self.box_cox._asdict()
        return {"candidates": self._rows(), "box_cox": box_cox}

    def _document(self) -> Document:
        return transforms_document(self._powers, self.lang)

    def _columns(self) -> dict[str, Any]:
        candidates = self._powers.candidates
        return {
            "formula": [str(each.formula) for each in candidates],
            "response_power": np.array([each.response_power for each in candidates]),
            "predictor": [each.predictor or "" for each in candidates],
            "predictor_power": np.array([each.predictor_power for each in candidates]),
            "llf": np.array([each.llf for each in candidates]),
            "aic": np.array([each.aic for each in candidates]),
        }


def transforms_of(
    fit: Fitted, predictor: str | None, publish: Callable[[Fitted], AnyFit]
) -> Transforms[AnyFit]:
    fit.estimate.require("transforms", "refitting", "likelihood")
    only = None if predictor is None else resolve(predictor, fit.estimate.plan.columns)
    powers = search_powers(fit.estimate, fit.rows, only)
    return Transforms(fit, powers, publish, _remarks=powers.notes, _pandas=fit.pandas)
