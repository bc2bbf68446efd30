"""The pieces that plots of a fit are put together from."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from slopewise.errors import OptionError
from slopewise.features.plots.compute.sample import PlottedRows, Variate
from slopewise.features.plots.compute.shapes import trend
from slopewise.features.plots.plot.subject import Subject
from slopewise.language.characters import width
from slopewise.numerics.lanes import Floats
from slopewise.numerics.sorting import largest
from slopewise.present.plots.fonts import literal
from slopewise.present.plots.labels import LETTERS_PER_INCH, folded
from slopewise.present.plots.style import BLUE, INK, MOST_POINTS, VERMILION, canvas, panels
from slopewise.typing import Axes

MOST_NAMED = 3


@contextmanager
def grid(
    ax: Axes | None, count: int, size: tuple[float, float], foot: float = 0.0
) -> Iterator[list[Axes]]:
    """A panel for each of some terms, with `foot` more inches under each. `ax` holds only one."""
    if count == 1:
        with canvas(ax, size) as only:
            yield [only]
        return
    if ax is not None:
        raise OptionError("plots.error.several_panels", count=count)
    columns = 2 if count in (2, 4) else 3
    rows = math.ceil(count / columns)
    with panels(count, columns, (0.4 + 2.7 * columns, 0.6 + (2.3 + foot) * rows)) as axes:
        yield axes


def spread_out(variate: Variate) -> Floats:
    """Where a predictor's points go: those of one level are jittered apart."""
    if not variate.levels:
        return variate.values
    # Seeded by its name, so that two factors drawn against each other do not move together.
    random = np.random.default_rng(list(variate.name.encode()))
    return variate.values + random.uniform(-0.17, 0.17, len(variate.values))


def scale_for(ax: Axes, variate: Variate, side: str = "x") -> None:
    """Ticks that name a predictor's levels or dates."""
    from matplotlib import dates

    axis = getattr(ax, f"{side}axis")
    inches = (ax.bbox.width if side == "x" else ax.bbox.height) / ax.figure.dpi
    if variate.levels:
        count = len(variate.levels)
        step = math.ceil(count / (4.5 * inches))
        names, room = variate.levels[::step], LETTERS_PER_INCH * inches * step / count - 1
        upright = side == "x" and max(map(width, names)) > room
        axis.set_tick_params(labelrotation=90 * upright)
        names = tuple(folded(name, 18) if upright or side == "y" else name for name in names)
        axis.set_ticks(range(0, count, step), [*map(literal, names)])
        ax.set(**{f"{side}lim": (-0.6, count - 0.4)})
        axis.grid(False)
    elif variate.kind == "date":
        locator = dates.AutoDateLocator(minticks=2, maxticks=max(4, int(1.2 * inches)))
        formats = ["%Y", "%Y-%m", "%m-%d", "%H:%M", "%H:%M", "%S.%f"]
        offsets = ["", "", "%Y", "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d %H:%M"]
        zeros = ["", "%Y-%m", "%m-%d", "%m-%d", "%H:%M", "%H:%M"]
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.ConciseDateFormatter(locator, None, formats, offsets, zeros))


def draw_trend(ax: Axes, sample: PlottedRows, x: Floats, y: Floats, weighted: bool = False) -> None:
    weights = sample.shares * sample.points.weight if weighted else sample.shares
    ax.plot(*trend(x, y, weights), color=VERMILION, lw=1.5)


def name_rows(ax: Axes, subject: Subject, positions: Any, x: Floats, y: Floats, size: Any) -> None:
    """Label the few points of greatest `size`, bar any that would cover another's label."""
    ax.autoscale_view()
    if subject.rows().order_varies:
        return
    (left, right), (bottom, top) = ax.get_xlim(), ax.get_ylim()
    wide, tall = np.divide(ax.bbox.size, ax.figure.dpi)  # inches
    placed: list[tuple[float, float]] = []
    leading = np.sort(largest(size, MOST_NAMED))
    for row in leading[np.argsort(-size[leading], kind="stable")][: len(x) // 3]:
        across, up = (x[row] - left) / (right - left), (y[row] - bottom) / (top - bottom)
        name = subject.row_name(int(positions[row]))
        reach = (0.2 + 0.14 * width(name)) / wide
        clear = all(abs(across - a) > reach or abs(up - b) > 0.2 / tall for a, b in placed)
        if size[row] > 0 and clear:
            placed.append((across, up))
            side, shift = ("right", -5) if across > 0.5 else ("left", 5)
            style: dict[str, Any] = {"ha": side, "va": "center", "size": 8, "color": INK}
            point = (x[row], y[row])
            label = ax.annotate(name, point, (shift, 0), textcoords="offset points", **style)
            label.set_in_layout(False)
            if len(x) > MOST_POINTS:  # a lone cell of a density is too faint to carry a name
                ax.plot(*point, "o", color=BLUE, ms=3)
