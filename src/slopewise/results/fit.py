"""A fitted model."""

from typing import TYPE_CHECKING

from slopewise.errors import check_choice
from slopewise.inference.statistics import check_probability
from slopewise.present.characters import visible
from slopewise.present.language import check_language
from slopewise.results.methods.covariances import Covariances
from slopewise.results.methods.diagnosing import Diagnosing
from slopewise.results.methods.explaining import Explaining
from slopewise.results.methods.improving import Improving
from slopewise.results.methods.plotting import Plotting
from slopewise.results.methods.predicting import Predicting
from slopewise.results.methods.saving import Saving
from slopewise.results.methods.testing import Testing

if TYPE_CHECKING:
    from slopewise.results.summary import Summary

STYLES = ("standard", "thesis")


class Fit(Explaining, Plotting, Covariances, Testing, Predicting, Diagnosing, Improving, Saving):
    """A fitted linear model. It cannot be changed: methods return new objects."""

    def summary(
        self, lang: str = "en", *, alpha: float = 0.05, style: str = "standard"
    ) -> "Summary":
        """Coefficients, model statistics and notes. The "thesis" style has B, SE, β and VIF."""
        from slopewise.results.summary import Summary

        check_language(lang)
        check_probability("alpha", alpha)
        check_choice("style", style, STYLES)
        return Summary(self, lang, alpha, style)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A fit cannot be changed, so '{name}' cannot be set.")

    def __repr__(self) -> str:
        return (
            f"<Fit {visible(self.formula)}: {self.nobs:,} observations, R² = {self.rsquared:.4g}>"
        )

    def __str__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary().to_html(fragment=True)
