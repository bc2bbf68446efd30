"""One of a fit's plots, by its kind."""

from collections.abc import Mapping
from typing import Any

from slopewise.arguments import chosen_language
from slopewise.features.plots.plot.kinds import draw
from slopewise.features.plots.plot.subject import Subject
from slopewise.inference.fitted import Fitted
from slopewise.typing import Axes, Figure


def plot_of(fit: Fitted, kind: str, options: Mapping[str, Any], ax: Axes | None) -> Figure:
    given = {name: value for name, value in options.items() if value is not None}
    return draw(Subject(fit.estimate, lambda: fit.rows, chosen_language()), kind, given, ax)
