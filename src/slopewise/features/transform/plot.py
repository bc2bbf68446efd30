"""A model before and after a transform."""

from collections.abc import Sequence

from slopewise.features.plots.plot.kinds import draw
from slopewise.features.plots.plot.subject import Subject
from slopewise.language.catalogue import say
from slopewise.present.plots.style import figure_of, panels
from slopewise.typing import Figure


def before_and_after(subjects: Sequence[Subject]) -> Figure:
    """A column for each model: its scatter plot, if it has one term, over its residuals."""
    is_simple = len(subjects[0].estimate.plan.formula.terms) == 1
    kinds = ["scatter", "residuals"] if is_simple else ["residuals"]
    with panels(2 * len(kinds), 2, (10.0, 3.9 * len(kinds))) as axes:
        for place, ax in enumerate(axes):
            draw(subjects[place % 2], kinds[place // 2], {}, ax)
        for ax, subject, key in zip(axes, subjects, ("before", "after")):
            formula = str(subject.estimate.plan.formula)
            formula = formula if len(formula) < 44 else formula[:40] + "..."
            title = say(subject.lang, f"transform.{key}", formula=formula)
            ax.set_title(title, loc="left", y=1.0, pad=36)  # clear of two lines of small print
    return figure_of(axes[0])
