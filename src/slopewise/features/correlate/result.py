"""Correlations, to read by name, to print or to export."""

from collections.abc import Mapping, Sequence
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
    """Correlations, from `correlate`. `tidy` has each pair's coefficient, test and interval."""

    _correlations: Correlations
    _labels: Mapping[str, str]
    _remarks: tuple[Note, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that were correlated."""
        return self._correlations.names

    @property
    def matrix(self) -> Labelled:
        """The coefficients. Index it by position or by name, as in matrix["x", "y"]."""
        return Labelled(self._correlations.coefficients.r, self.names, self.names)

    @property
    def pvalues(self) -> Labelled:
        """The two-sided p-values, laid out as `matrix` is."""
        return Labelled(self._correlations.pvalues, self.names, self.names)

    def _notes(self) -> Sequence[Note]:
        return self._remarks

    def _columns(self) -> dict[str, Any]:
        return self._correlations.columns()

    def _contents(self) -> dict[str, Any]:
        return {
            "method": self._correlations.method,
            "columns": list(self.names),
            "given": list(self._correlations.given),
            "matrix": self.matrix.tolist(),
            "pairs": records_of(self._correlations.columns()),
        }

    def _document(self) -> Document:
        return correlation_document(self._correlations, self._labels, self._remarks, self.lang)

    def _exhibit(self) -> Document:
        return correlation_document(
            self._correlations, self._labels, self._remarks, self.lang, brief=True
        )
