"""A Fit's methods for predictions and effects."""

import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from slopewise.present.language import word
from slopewise.results.core import FitCore
from slopewise.results.tables import table_of

if TYPE_CHECKING:
    from slopewise.analysis.prediction.predictor import Predictor
    from slopewise.results.effects import Effects


class Predicting(FitCore):
    def predict(
        self,
        new: Any = None,
        interval: str = "confidence",
        level: float = 0.95,
        *,
        scale: str = "model",
        weights: Any = None,
        **reading: Any,
    ) -> Any:
        """A row for each row of `new`: fitted, std_error, lower, upper and extrapolates.

        Args:
            new: a frame, a dict, a path, or an array for a fit made from arrays. By default, the
                data that was fitted.
            interval: "confidence" for the mean, or "prediction" for one new observation.
            level: the probability that the interval covers.
            scale: "original" undoes a transform of the response, such as log(y).
            weights: the new rows' analytic weights: a number, a column's name or a vector. By
                default, the fit's column of weights if `new` has it.
            reading: options for a file, as `read` takes them.

        Notes, such as that some rows are not estimable, come as a UserWarning.
        """
        from slopewise.results.forecast import COLUMNS, request_for
        from slopewise.sources.frames import is_a

        request = request_for(self, new, interval, level, scale, weights, reading)
        found = request.run()
        for note in request.notes:
            warnings.warn(str(word(note, "en")), stacklevel=2)
        index = request.table.index
        is_polars = any(is_a(new, "polars", name) for name in ("DataFrame", "LazyFrame", "Series"))
        pandas = index is not None or (self.pandas and not is_polars)
        return table_of(dict(zip(COLUMNS, found)), pandas, index)

    def slopes(
        self,
        variables: str | Sequence[str] | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        by: str | Sequence[str] | None = None,
        weighted: bool = False,
        alpha: float = 0.05,
        lang: str = "en",
    ) -> "Effects":
        """How much the fit changes for a unit of each variable, on average over the fitted rows.

        Args:
            variables: columns of the data; by default, all. A factor's levels are compared with
                its base level.
            at: values to give some columns in every row, such as {"age": [30, 50]}.
            by: a factor, to average within each of its levels; or a numeric column, to set it to
                its mean and to one standard deviation either side, or to its values if it has two.
            weighted: count each row by its weight, as survey weights call for.
        """
        from slopewise.results.effects import slopes_of

        return slopes_of(self, variables, at, by, weighted, alpha, lang)

    def means(
        self,
        variables: str | Sequence[str] | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        others: str = "balanced",
        weighted: bool = False,
        alpha: float = 0.05,
        lang: str = "en",
    ) -> "Effects":
        """The fitted mean at each combination of some variables, adjusted for the others.

        Args:
            variables: columns of the data. A numeric one takes values across its range.
            at: chosen values for any columns, such as {"age": [30, 50]}.
            others: "balanced" holds other numbers at their means and weighs the levels of other
                factors equally; "observed" averages over the fitted rows as they are.
            weighted: count each row by its weight, in those means and averages.
        """
        from slopewise.results.effects import means_of

        return means_of(self, variables, at, others, weighted, alpha, lang)

    @cached_property
    def predictor(self) -> "Predictor":
        from slopewise.analysis.prediction.predictor import Predictor

        return Predictor(self.estimate)
