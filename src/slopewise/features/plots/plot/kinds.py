"""The kinds of plot of a fit, by name."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

from slopewise.errors import OptionError, check_choice
from slopewise.features.plots.plot.coefficients import coefficients, contour, t_test
from slopewise.features.plots.plot.event import event
from slopewise.features.plots.plot.model import normal_curves
from slopewise.features.plots.plot.partial import added_variable, component_residual, matrix
from slopewise.features.plots.plot.residuals import PANELS, alone, diagnostics
from slopewise.features.plots.plot.scatter import deviations, scatter
from slopewise.features.plots.plot.sequence import histogram, in_order
from slopewise.features.plots.plot.subject import Subject
from slopewise.inference.estimate import Ability
from slopewise.inference.statistics import check_probability
from slopewise.present.plots.style import SIZE
from slopewise.typing import Axes, Figure

# Each takes the subject, the user's axes or None, a size in inches, and then its own options.
KINDS: dict[str, Callable[..., Figure]] = {
    "scatter": scatter,
    "deviations": deviations,
    "normal_curves": normal_curves,
    "contour": contour,
    "t": t_test,
    "coefficients": coefficients,
    "event": event,
    **{name: partial(alone, panel) for name, panel in PANELS.items()},
    "order": in_order,
    "histogram": histogram,
    "diagnostics": diagnostics,
    "added_variable": added_variable,
    "component_residual": component_residual,
    "matrix": matrix,
}
NEEDS: dict[str, tuple[Ability, ...]] = {
    "scatter": ("mean_variance",),
    "deviations": ("mean_variance", "sums_of_squares", "separate_rows"),
    "contour": ("sums_of_squares",),
    "leverage": ("influence",),
    "diagnostics": ("influence",),
    "added_variable": ("sums_of_squares", "separate_rows"),
    "component_residual": ("mean_variance", "sums_of_squares"),
}


def can_draw(subject: Subject, kind: str) -> bool:
    return subject.estimate.can(*NEEDS.get(kind, ()))


def check_plot(kind: str, options: dict[str, Any]) -> None:
    """Refuse an unknown kind, or an option that the kind has no use for."""
    check_choice("kind", kind, tuple(KINDS))
    known = list(signature(KINDS[kind]).parameters)[3:]
    for name in options:
        if name not in known:
            key = "plots.error.other_options" if known else "plots.error.no_options"
            raise OptionError(key, kind=kind, name=name, known=known)
    if "alpha" in options:
        check_probability("alpha", options["alpha"])


def draw(
    subject: Subject,
    kind: str,
    options: dict[str, Any],
    ax: Axes | None = None,
    size: tuple[float, float] = SIZE,
) -> Figure:
    from matplotlib.axes import Axes

    check_plot(kind, options)
    subject.estimate.require(f'plot("{kind}")', *NEEDS.get(kind, ()))
    if not isinstance(ax, Axes | None):
        raise OptionError("plots.error.not_axes", kind=type(ax).__name__)
    return KINDS[kind](subject, ax, size, **options)
