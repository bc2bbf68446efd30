"""A Fit's methods for diagnostics and influence."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from slopewise.errors import check_choice
from slopewise.inference.statistics import check_probability
from slopewise.present.language import check_language
from slopewise.results.core import FitCore
from slopewise.results.tables import table_of

if TYPE_CHECKING:
    from slopewise.analysis.checks import Findings
    from slopewise.results.diagnosis import Diagnosis


class Diagnosing(FitCore):
    def diagnose(self, lang: str = "en", *, alpha: float = 0.05) -> "Diagnosis":
        """Check the model's assumptions. Each finding has a number, a verdict and what to try.

        A test that rejects at `alpha` is never "ok". A "warning" needs far stronger evidence.
        """
        from slopewise.analysis.checks import diagnose
        from slopewise.results.diagnosis import Diagnosis

        check_language(lang)
        check_probability("alpha", alpha)
        if alpha not in self._findings:
            self._findings[alpha] = diagnose(self.estimate, self.rows, alpha)
        return Diagnosis(self.estimate, self._findings[alpha], lang, self.pandas)

    def augment(self, *, dfbetas: bool = False) -> Any:
        """For each row fitted: its fitted value, residuals, leverage, Cook's distance and DFFITS.

        `row` is the pandas index label, or else the row's number, from 1. With `dfbetas`, each
        coefficient adds a column `dfbetas_<term>`.
        """
        from slopewise.analysis.influence.augmented import augmented

        check_choice("dfbetas", dfbetas, (False, True))
        columns = augmented(self.estimate, self.rows, dfbetas)
        index = self.rows.table.index
        if index is not None:
            index = index if len(index) == len(columns["row"]) else index[columns["row"] - 1]
            columns["row"] = index.to_flat_index().array.copy()
        return table_of(columns, self.pandas, index)

    @cached_property
    def _findings(self) -> "dict[float, Findings]":
        """Those already worked out, by their alpha."""
        return {}
