"""A fit's summary, to print or to export."""

from dataclasses import dataclass
from typing import Any

from slopewise.analysis.summary.conditioning import condition_number
from slopewise.analysis.summary.notes import notes_of
from slopewise.analysis.summary.residuals import FEWEST_FOR_OMNIBUS, normality_p
from slopewise.errors import Note
from slopewise.present.document import Document
from slopewise.present.documents.summary import summary_document
from slopewise.present.language import word
from slopewise.present.printable import Printable
from slopewise.results.core import FitCore
from slopewise.results.tables import records_of, table_of


@dataclass(frozen=True, repr=False)
class Summary(Printable):
    fit: FitCore
    lang: str = "en"
    alpha: float = 0.05
    style: str = "standard"

    def document(self) -> Document:
        estimate, notes = self.fit.estimate, self._notes()
        if self.style == "thesis":
            from slopewise.present.documents.thesis import thesis_document

            return thesis_document(estimate, self.fit.residual_sums, notes, self.lang, self.alpha)
        condition = condition_number(estimate)
        return summary_document(
            estimate, self.fit.residual_sums, condition, notes, self.lang, self.alpha
        )

    def tidy(self) -> Any:
        """The fit's `tidy`. The thesis style adds std_estimate (β), tolerance and vif."""
        return table_of(self._term_columns(), self.fit.pandas)

    def to_dict(self) -> dict[str, Any]:
        """`terms` has the rows of `tidy`, and `model` that of `glance`."""
        estimate, sums = self.fit.estimate, self.fit.residual_sums
        checks = {"condition_number": condition_number(estimate)}
        if sums is not None:
            for name in ("omnibus", "jarque_bera", "skew", "kurtosis", "durbin_watson"):
                checks[name] = float(getattr(sums, name))
            for name in ("omnibus", "jarque_bera"):
                checks[f"{name}_p_value"] = normality_p(checks[name])
        covariance = estimate.covariance
        return {
            "formula": self.fit.formula,
            "terms": records_of(self._term_columns()),
            "model": records_of(self.fit.glance_columns())[0],
            "covariance": {"kind": covariance.kind, "df": estimate.df_tests, **covariance.details},
            "checks": checks,
            "notes": [str(word(note, self.lang)) for note in self._notes()],
        }

    def to_json(self) -> str:
        """`to_dict` as strict JSON, with null for an undefined number."""
        from slopewise.present.render.json import to_json

        return to_json(self.to_dict())

    def _term_columns(self) -> dict[str, Any]:
        columns = self.fit.tidy_columns(self.alpha)
        if self.style != "thesis":
            return columns
        from slopewise.analysis.summary.effect_sizes import thesis_columns

        return columns | thesis_columns(self.fit.estimate)

    def _notes(self) -> list[Note]:
        notes = list(notes_of(self.fit.estimate))
        if self.fit.residual_sums is None:
            notes.append(Note("summary.no_rows"))
        elif self.fit.nobs < FEWEST_FOR_OMNIBUS and self.style == "standard":
            notes.append(Note("summary.few_for_omnibus", {"least": FEWEST_FOR_OMNIBUS}))
        if self.fit.source is not None and self.fit.source.order_varies:
            notes.append(Note("rows.no_durbin_watson"))
        return notes
