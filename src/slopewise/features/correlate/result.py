"""Correlations, to read by name, to print or to export."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from slopewise.errors import Note
from slopewise.features.correlate.compute.coefficients import Correlations
from slopewise.features.correlate.document import correlation_document
from slopewise.present.document import Document
from slopewise.present.labelled import Labelled
from slopewise.present.result import Result
from slopewise.present.tables import records_of


@dataclass(frozen=True, repr=False, eq=False)
class Correlation(Result):
    correlations: Correlations
    remarks: tuple[Note, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.correlations.names

    @property
    def matrix(self) -> Labelled:
        """The coefficients. Index it by position or by name, as in matrix["x", "y"]."""
        return Labelled(self.correlations.coefficients.r, self.names, self.names)

    @property
    def pvalues(self) -> Labelled:
        return Labelled(self.correlations.pvalues, self.names, self.names)

    def _notes(self) -> Sequence[Note]:
        return self.remarks

    def _columns(self) -> dict[str, Any]:
        """A row for each pair: the coefficient, its test and its interval."""
        return self.correlations.columns()

    def _contents(self) -> dict[str, Any]:
        return {
            "method": self.correlations.method,
            "columns": list(self.names),
            "given": list(self.correlations.given),
            "matrix": self.matrix.tolist(),
            "pairs": records_of(self.correlations.columns()),
        }

    def document(self) -> Document:
        return correlation_document(self.correlations, self.remarks, self.lang)
