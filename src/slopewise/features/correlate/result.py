"""Correlations, to read by name, to print or to export."""

from collections.abc import Mapping
from typing import Any

from slopewise.features.correlate.compute.coefficients import Correlations
from slopewise.features.correlate.document import correlation_document
from slopewise.present.document import Document
from slopewise.present.labelled import Labelled
from slopewise.present.result import Result


class Correlation(Result):
    """Correlations, from `correlate`. `tidy` has each pair's coefficient, test and interval."""

    _correlations: Correlations
    _labels: Mapping[str, str]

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

    def _columns(self) -> dict[str, Any]:
        return self._correlations.columns()

    def _contents(self) -> dict[str, Any]:
        return {
            "method": self._correlations.method,
            "columns": list(self.names),
            "given": list(self._correlations.given),
            "matrix": self.matrix.tolist(),
            "pairs": self._rows(),
        }

    def _document(self, brief: bool = False) -> Document:
        found, labels = self._correlations, self._labels
        return correlation_document(found, labels, self._remarks, self.lang, brief)

    def _exhibit(self) -> Document:
        return self._document(brief=True)
