"""Average slopes and adjusted means, to print, export or plot."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from slopewise.arguments import names_in
from slopewise.errors import OptionError, check_choice
from slopewise.features.effects.compute.back_transform import back_transform_of
from slopewise.features.effects.compute.estimates import (
    OTHERS,
    EffectTable,
    adjusted_means,
    average_slopes,
)
from slopewise.features.effects.document import contrast_labels, effects_document, pairs_document
from slopewise.features.new_data import is_single
from slopewise.inference.fitted import Fitted
from slopewise.inference.prediction.predictor import predictor_of
from slopewise.inference.statistics import check_probability
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.typing import Axes, Figure, Lang

if TYPE_CHECKING:
    from slopewise.features.effects.compute.pairs import PairTable

PairAdjustment = Literal["tukey", "holm", "bonferroni", "none"]

CURVE_POINTS = 49
FEWEST_FOR_CURVE = 4


class Effects(Result):
    """Average slopes or adjusted means, from `Fit.slopes` or `Fit.means`.

    `tidy` has a row for each estimate: what it is of, its value, standard error and interval.
    """

    _fit: Fitted
    _compute: Callable[[Mapping[str, Any]], EffectTable]  # from the values in `at`
    _at: Mapping[str, Any]
    _estimates: EffectTable
    _alpha: float

    def _document(self) -> Document:
        return effects_document(self._fit.estimate, self._estimates, self.lang, self._alpha)

    def _contents(self) -> dict[str, Any]:
        """`effects` has the rows of `tidy`."""
        return {"formula": self._fit.formula, "effects": self._rows()}

    def plot(self, ax: Axes | None = None) -> Figure:
        """Points with intervals, or a curve with a band over four or more values of a number.

        Args:
            ax: the axes to draw on.

        Returns:
            A new matplotlib figure, or the one that holds `ax`.

        Example:
            >>> fit.means("RM").plot().savefig("means.png")
        """
        from slopewise.features.effects.plot import plot_effects

        table, curve = self._estimates, False
        for name, values in list(table.keys.items())[:1]:
            curve = table.inputs[name].is_numeric and len(set(values)) >= FEWEST_FOR_CURVE
            if curve:
                ends = map(table.inputs[name].value_of, (min(values), max(values)))
                fine = np.linspace(*ends, CURVE_POINTS)  # type: ignore[call-overload]
                table = self._compute({**self._at, name: fine})
        return plot_effects(self._fit.estimate, table, self.lang, self._alpha, curve, ax)

    def pairs(self, adjust: PairAdjustment = "tukey", *, lang: Lang | None = None) -> "Pairs":
        """Compare each later mean with each earlier one, on the model's scale.

        Args:
            adjust: how the tests and intervals allow for their number. "holm" has no intervals of
                its own, and takes Bonferroni's.
            lang: the language of the result; by default, that of the means.

        Returns:
            The differences, with tests and intervals.

        Example:
            >>> sw.ols("MEDV ~ RM + C(CHAS)", boston).means("CHAS").pairs().tidy()["contrast"][0]
            '1 - 0'
        """
        from slopewise.features.effects.compute.pairs import pairs_of

        table = pairs_of(predictor_of(self._fit), self._estimates, adjust, self._alpha)
        return Pairs(self, table, _remarks=table.notes, _pandas=self._pandas)

    def _columns(self) -> dict[str, Any]:
        return effect_columns(self._estimates, self._alpha)


class Pairs(Result):
    """Differences between adjusted means, from `Effects.pairs`.

    `tidy` has contrast, estimate, std_error, statistic, p_value, conf_low and conf_high.
    """

    _means: Effects
    _pairs: "PairTable"

    def _document(self) -> Document:
        estimate, alpha = self._means._fit.estimate, self._means._alpha
        return pairs_document(estimate, self._columns(), self._remarks, self.lang, alpha)

    def _columns(self) -> dict[str, Any]:
        numbers = {name: values.copy() for name, values in self._pairs.numbers.items()}
        return {"contrast": contrast_labels(self._means._estimates, self._pairs.rows), **numbers}


def effect_columns(table: EffectTable, alpha: float) -> dict[str, Any]:
    numbers = table.numbers(alpha)
    columns: dict[str, Any] = dict(zip(("term", "contrast"), map(list, zip(*table.terms))))
    for name, values in table.keys.items():
        while name in columns or name in numbers:
            name += "_"
        columns[name] = list(values)
    return columns | {name: values.copy() for name, values in numbers.items()}


def slopes_of(
    fit: Fitted, variables: Any, at: Any, by: Any, weighted: bool, alpha: float
) -> Effects:
    check_choice("weighted", weighted, (False, True))
    names, within = _names("variables", variables), _names("by", by)
    compute = partial(average_slopes, predictor_of(fit), fit.rows, names, within, weighted=weighted)
    return _effects(fit, compute, at, alpha)


def means_of(
    fit: Fitted,
    variables: Any,
    at: Any,
    others: str,
    scale: str,
    weighted: bool,
    alpha: float,
) -> Effects:
    fit.estimate.require("means", "mean_variance")
    check_choice("others", others, OTHERS)
    check_choice("weighted", weighted, (False, True))
    names = _names("variables", variables)
    check_choice("scale", scale, ("model", "original"))
    back = back_transform_of(fit, others) if scale == "original" else None

    def compute(values: Mapping[str, Any]) -> EffectTable:
        table = adjusted_means(predictor_of(fit), fit.rows, names, others, values, weighted)
        return table._replace(back_transform=back)

    return _effects(fit, compute, at, alpha)


def _effects(fit: Fitted, compute: Callable[..., EffectTable], at: Any, alpha: float) -> Effects:
    check_probability("alpha", alpha)
    if not isinstance(at, Mapping | None):
        raise OptionError("effects.error.bad_at", at=repr(at))
    values = {str(k): [v] if is_single(v) else list(v) for k, v in (at or {}).items()}
    if not all(values.values()):
        raise OptionError("effects.error.no_values")
    table = compute(values)
    return Effects(fit, compute, values, table, alpha, _remarks=table.notes, _pandas=fit.pandas)


def _names(option: str, given: Any) -> list[str]:
    return names_in(given, OptionError("effects.error.not_names", option=option, given=repr(given)))
