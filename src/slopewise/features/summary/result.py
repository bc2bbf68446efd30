"""A fit's summary, to print or to export."""

from typing import TYPE_CHECKING, Any

import numpy as np

from slopewise.arguments import chosen_language
from slopewise.errors import Note, OptionError, check_choice
from slopewise.features.summary.document import summary_document
from slopewise.features.tables.layout import STYLES, layout_of
from slopewise.inference.collinearity import condition_number
from slopewise.inference.fitted import Fitted
from slopewise.inference.multiplicity import ADJUSTMENTS, adjusted
from slopewise.inference.notes import notes_of
from slopewise.inference.residuals import FEWEST_FOR_OMNIBUS, normality_p
from slopewise.inference.statistics import check_probability
from slopewise.inference.tidy import glance_columns, tidy_columns
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.present.tables import records_of
from slopewise.typing import TableOptions

if TYPE_CHECKING:
    from slopewise.features.tables.document.setting import TableSetting


class Summary(Result):
    """A fit's summary, from `Fit.summary`.

    `tidy` is that of the fit. The thesis style adds std_estimate (β), tolerance and vif.
    """

    _fit: Fitted
    _alpha: float
    _adjust: str
    _thesis: "TableSetting | None"

    @property
    def paragraph(self) -> str:
        """The results in a journal's wording, as the thesis style prints them under its table."""
        from slopewise.features.tables.document.paragraph import results_paragraph

        table = self._thesis or _thesis_table(self._fit, self._alpha, self._adjust, {}, self.lang)
        return str(results_paragraph(table))

    def _exhibit(self) -> Document:
        return self._document(alone=False)

    def _document(self, alone: bool = True) -> Document:
        notes = self._notes()
        if self._thesis is not None:
            from slopewise.features.tables.document.page import thesis_document

            return thesis_document(self._thesis, notes)
        return summary_document(self._fit, notes, self.lang, self._alpha, self._adjust, alone)

    def _contents(self) -> dict[str, Any]:
        """`terms` has the rows of `tidy`, and `model` that of `glance`."""
        estimate, sums = self._fit.estimate, self._fit.residual_sums
        checks = {"condition_number": condition_number(estimate)}
        if sums is not None:
            for name in ("omnibus", "jarque_bera", "skew", "kurtosis", "durbin_watson"):
                checks[name] = float(getattr(sums, name))
            for name in ("omnibus", "jarque_bera"):
                checks[f"{name}_p_value"] = normality_p(checks[name])
        covariance = estimate.covariance
        return {
            "formula": self._fit.formula,
            "terms": self._rows(),
            "model": records_of(glance_columns(self._fit.estimate))[0],
            "covariance": {
                "kind": covariance.kind,
                "df": None if covariance.has_own_df else estimate.df_tests,
                **covariance.details,
            },
            "checks": checks,
        }

    def _columns(self) -> dict[str, Any]:
        columns = tidy_columns(self._fit.estimate, self._alpha, self._adjust)
        if self._thesis is None:
            return columns
        from slopewise.features.tables.compute.models import tabled_columns

        return tabled_columns(self._fit.estimate, columns, self._thesis.places(0), with_betas=True)

    def _notes(self) -> list[Note]:
        notes = list(notes_of(self._fit.completed))
        if self._adjust != "none":
            tests = int(np.isfinite(self._fit.estimate.pvalues).sum())
            notes.insert(0, Note(f"summary.adjusted_{self._adjust}", {"tests": tests}))
        if self._fit.source is None and self._fit.known_sums is None:
            if not self._fit.summary_form:  # whose own note says that it has no rows
                notes.append(Note("summary.no_rows"))
        elif self._fit.estimate.nobs < FEWEST_FOR_OMNIBUS and self._thesis is None:
            notes.append(Note("summary.few_for_omnibus", {"least": FEWEST_FOR_OMNIBUS}))
        if self._fit.source is not None and self._fit.source.order_varies:
            notes.append(Note("rows.no_durbin_watson"))
        return notes


def summary_of(
    fit: Fitted, alpha: float, style: str, adjust: str, options: TableOptions
) -> Summary:
    check_probability("alpha", alpha)
    check_choice("style", style, STYLES)
    check_choice("adjust", adjust, ADJUSTMENTS)
    for option, value in options.items():
        if value is not None and style != "thesis":
            raise OptionError("tables.error.thesis_only", option=option)
    thesis = (
        _thesis_table(fit, alpha, adjust, options, chosen_language()) if style == "thesis" else None
    )
    return Summary(fit, alpha, adjust, thesis, _pandas=fit.pandas)


def _thesis_table(
    fit: Fitted, alpha: float, adjust: str, options: TableOptions, lang: str
) -> "TableSetting":
    from slopewise.features.tables.compute.models import TabledModel
    from slopewise.features.tables.document.foot import check_statistics
    from slopewise.features.tables.document.setting import TableSetting

    model = TabledModel("", fit, adjusted(fit.estimate.pvalues, adjust))
    table = TableSetting([model], layout_of(options, "thesis"), lang, alpha)
    check_statistics(table)
    return table
