"""An analysis of variance, to print or to export."""

from typing import Any

from slopewise.errors import Note, check_choice
from slopewise.features.anova.compute.effect_sizes import effect_size_columns
from slopewise.features.anova.compute.table import Anova, anova
from slopewise.features.anova.document import anova_document
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_of
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.present.tables import table_of


class AnovaSummary(Result):
    """An analysis of variance, from `Fit.anova_summary`. `tidy` is the table of `Fit.anova`."""

    _fit: Fitted
    _anova: Anova

    def _columns(self) -> dict[str, Any]:
        return self._anova.columns()

    def _contents(self) -> dict[str, Any]:
        return {"formula": self._fit.formula, "type": self._anova.type, "terms": self._rows()}

    def _document(self) -> Document:
        return anova_document(self._fit.estimate, self._anova, self._notes(), self.lang)

    def _notes(self) -> tuple[Note, ...]:
        return (*self._anova.notes, *notes_of(self._fit.estimate))


def anova_of(fit: Fitted, type: int | None) -> AnovaSummary:
    fit.estimate.require("anova", "sums_of_squares")
    return AnovaSummary(fit, anova(fit.estimate, type), _pandas=fit.pandas)


def effect_sizes_of(fit: Fitted, type: int) -> Any:
    fit.estimate.require("effect_sizes", "sums_of_squares")
    check_choice("type", type, (1, 2, 3))
    return table_of(effect_size_columns(fit.estimate, type), fit.pandas)
