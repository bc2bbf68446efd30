"""A scale's reliability, to read, to print or to export."""

from collections.abc import Mapping
from typing import Any

from slopewise.features.reliability.compute import ItemAnalysis
from slopewise.features.reliability.document import reliability_document
from slopewise.present.document import Document
from slopewise.present.result import Result


class Reliability(Result):
    """What `reliability` gives. `tidy()` has a row for each item."""

    _analysis: ItemAnalysis
    _labels: Mapping[str, str]

    @property
    def alpha(self) -> float:
        """Cronbach's α."""
        return self._analysis.alpha

    @property
    def standardized_alpha(self) -> float:
        """Cronbach's α if every item had the same variance."""
        return self._analysis.standardised_alpha

    @property
    def nobs(self) -> int:
        """The number of observations that have every item."""
        return self._analysis.nobs

    def _columns(self) -> dict[str, Any]:
        analysis = self._analysis
        return {
            "item": list(analysis.names),
            "item_total_r": analysis.item_total_correlations,
            "alpha_if_dropped": analysis.alphas_if_dropped,
            "mean": analysis.means.copy(),
            "sd": analysis.sds,
        }

    def _contents(self) -> dict[str, Any]:
        alphas = {"alpha": self.alpha, "standardized_alpha": self.standardized_alpha}
        return {**alphas, "nobs": self.nobs, "items": self._rows()}

    def _document(self) -> Document:
        return reliability_document(self._analysis, self._labels, self._remarks, self.lang)
