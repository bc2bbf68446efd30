"""The regions in which a moderated slope is significant, to print, export or plot."""

from typing import Any

from slopewise.errors import OptionError, check_choice
from slopewise.features.effects.result import effect_columns
from slopewise.features.johnson_neyman.compute import Moderation, moderation_of
from slopewise.features.johnson_neyman.document import moderation_document
from slopewise.inference.fitted import Fitted
from slopewise.inference.statistics import check_probability
from slopewise.present.document import Document
from slopewise.present.estimates import without_model_line
from slopewise.present.result import Result
from slopewise.typing import Axes, Figure


class JohnsonNeyman(Result):
    """What `Fit.johnson_neyman` gives. `tidy` has the simple slopes, as `Fit.slopes` gives them."""

    _found: Moderation

    @property
    def bounds(self) -> tuple[float, ...]:
        """The moderator's values at which p equals alpha, ascending, even outside the data."""
        return self._found.bounds

    def plot(self, ax: Axes | None = None) -> Figure:
        """The slope across the moderator's range, with its confidence band and the bounds.

        Args:
            ax: the axes to draw on.

        Returns:
            A new matplotlib figure, or the one that holds `ax`.

        Example:
            >>> moderated = sw.ols("MEDV ~ RM * LSTAT", boston)
            >>> moderated.johnson_neyman("RM", by="LSTAT").plot().savefig("regions.png")
        """
        from slopewise.features.johnson_neyman.plot import plot_regions

        return plot_regions(self._found, self.lang, ax)

    def _document(self) -> Document:
        return moderation_document(self._found, self.plot, self.lang)

    def _exhibit(self) -> Document:
        return without_model_line(self._document())

    def _columns(self) -> dict[str, Any]:
        return effect_columns(self._found.simple_slopes, self._found.alpha)

    def _contents(self) -> dict[str, Any]:
        return {
            "formula": str(self._found.line.estimate.plan.formula),
            "bounds": list(self.bounds),
            "regions": [region._asdict() for region in self._found.regions],
            "simple_slopes": self._rows(),
        }


def johnson_neyman_of(
    fit: Fitted, variable: str, by: str, weighted: bool, alpha: float
) -> JohnsonNeyman:
    check_probability("alpha", alpha)
    check_choice("weighted", weighted, (False, True))
    for option, name in (("variable", variable), ("by", by)):
        if not isinstance(name, str):
            raise OptionError("johnson_neyman.error.not_a_name", option=option, given=repr(name))
    found = moderation_of(fit, variable, by, alpha, weighted)
    return JohnsonNeyman(found, _remarks=found.simple_slopes.notes, _pandas=fit.pandas)
