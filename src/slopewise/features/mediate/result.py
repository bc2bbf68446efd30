"""A mediation analysis, to print, export or draw."""

from typing import Any

from slopewise.features.mediate.compute.effects import Decomposition
from slopewise.features.mediate.compute.tables import (
    decomposition_columns,
    path_columns,
    sobel_columns,
)
from slopewise.features.mediate.document import mediation_document
from slopewise.fit import Fit
from slopewise.present.document import Document
from slopewise.present.estimates import without_model_line
from slopewise.present.result import Result
from slopewise.present.tables import records_of
from slopewise.typing import Axes, DataFrame, Figure


class Mediation(Result):
    """What `mediate` gives.

    `tidy` has the total effect, the direct effect and the indirect effect through each mediator:
    effect, mediator, estimate, and the bootstrap's std_error, conf_low and conf_high.
    """

    _found: Decomposition

    @property
    def nobs(self) -> int:
        """The observations used, which are the same in every equation."""
        return self._found.equations.outcome.estimate.nobs

    @property
    def fits(self) -> tuple[Fit, ...]:
        """The fit of each mediator, then of the response without the mediators and with them."""
        return tuple(map(Fit, self._found.equations.fits))

    def paths(self) -> DataFrame:
        """The coefficients a, b, c and c′, with their t tests.

        Returns:
            A row for each: path, response, the columns of `Fit.tidy`, and std_estimate (β).

        Example:
            >>> found = sw.mediate("MEDV ~ LSTAT + RM", boston, treatment="LSTAT", mediators="RM")
            >>> found.paths()["path"].to_list()
            ['a', 'b', 'c', 'c′']
        """
        return self._table(path_columns(self._found))

    def sobel(self) -> DataFrame:
        """Sobel's test of each indirect effect, which takes a·b to be normal.

        Returns:
            A row for each: mediator, estimate, std_error, statistic (z) and p_value.

        Example:
            >>> found = sw.mediate("MEDV ~ LSTAT + RM", boston, treatment="LSTAT", mediators="RM")
            >>> round(found.sobel()["statistic"].item(), 2)
            -9.58
        """
        return self._table(sobel_columns(self._found))

    def total_indirect(self) -> DataFrame:
        """The sum of the indirect effects, which is the total effect less the direct one.

        Returns:
            A row with the columns of `tidy`.

        Example:
            >>> found = sw.mediate("MEDV ~ LSTAT + RM", boston, treatment="LSTAT", mediators="RM")
            >>> round(found.total_indirect()["estimate"].item(), 3)
            -0.308
        """
        return self._table(self._effects(sums=True))

    def plot(self, ax: Axes | None = None) -> Figure:
        """The path diagram.

        Args:
            ax: the axes to draw on.

        Returns:
            A new matplotlib figure, or the one that holds `ax`.

        Example:
            >>> found = sw.mediate("MEDV ~ LSTAT + RM", boston, treatment="LSTAT", mediators="RM")
            >>> found.plot().savefig("paths.png")
        """
        from slopewise.features.mediate.plot import path_diagram

        return path_diagram(self._found, self.lang, ax)

    def _document(self) -> Document:
        return mediation_document(self._found, self.plot, self.lang)

    def _exhibit(self) -> Document:
        return without_model_line(self._document())

    def _columns(self) -> dict[str, Any]:
        return self._effects(sums=False)

    def _effects(self, sums: bool) -> dict[str, Any]:
        chosen = [each for each in self._found.effects if each.is_sum == sums]
        return decomposition_columns(self._found, chosen)

    def _contents(self) -> dict[str, Any]:
        found = self._found
        return {
            "formula": found.equations.outcome.formula,
            "nobs": self.nobs,
            "bootstrap": found.resamples,
            "seed": found.seed,
            "effects": self._rows(),
            "total_indirect": records_of(self._effects(sums=True)),
            "paths": records_of(path_columns(found)),
            "sobel": records_of(sobel_columns(found)),
        }
