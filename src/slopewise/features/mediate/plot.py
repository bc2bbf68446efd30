"""The path diagram: a box for each variable, and an arrow for each coefficient."""

from collections.abc import Iterable
from typing import Any

from slopewise.errors import LimitError
from slopewise.features.mediate.compute.effects import Decomposition
from slopewise.features.mediate.compute.paths import MediationPath
from slopewise.features.mediate.document import label_in, on_covariates
from slopewise.language.catalogue import say
from slopewise.language.numbers import column
from slopewise.present.plots.labels import folded, signed
from slopewise.present.plots.style import DASHES, INK, canvas, figure_of
from slopewise.present.significance import STARS
from slopewise.typing import Axes, Figure

MOST_MEDIATORS = 10
# In inches, which are also the axes' units.
WIDTH, BOX_WIDTH, BOX_HEIGHT, FIRST_ROW, ROW = 7.6, 1.4, 0.62, 1.35, 0.95
LETTERS = 16  # in a line of a box

Position = tuple[float, float]


def path_diagram(found: Decomposition, lang: str, ax: Axes | None) -> Figure:
    """Mediators stand above and below the direct path. A dashed arrow is not significant."""
    equations, count = found.equations, len(found.equations.mediators)
    if count > MOST_MEDIATORS:
        raise LimitError("mediate.error.too_many_to_draw", count=count, limit=MOST_MEDIATORS)
    above = [FIRST_ROW + ROW * row for row in range((count + 1) // 2)]
    heights = [*reversed(above), *(-height for height in above[: count // 2])]
    top, bottom = heights[0] + BOX_HEIGHT, min(heights[-1], 0) - BOX_HEIGHT
    side, half = (WIDTH - BOX_WIDTH) / 2 - 0.05, BOX_WIDTH / 2
    with canvas(ax, (WIDTH, top - bottom + 0.6)) as ax:
        _box(ax, (-side, 0), label_in(equations, equations.treatment.label))
        _box(ax, (side, 0), label_in(equations, equations.c[0].target))
        for height, a, b in zip(heights, equations.a, equations.b):
            _box(ax, (0, height), label_in(equations, b.source))
            edge = 0.45 * BOX_HEIGHT * height / heights[0]  # so that the arrowheads stay apart
            _arrow(ax, (half - side, edge), (-half, height), a, found.alpha, 0.54)
            _arrow(ax, (half, height), (side - half, edge), [b], found.alpha, 0.46)
        _arrow(ax, (half - side, 0), (side - half, 0), equations.direct, found.alpha, None)
        ax.text(0, 0.06, _label(equations.direct), ha="center", va="bottom")
        ax.text(0, -0.08, _label(equations.c, "({})"), ha="center", va="top")
        remarks = [say(lang, "mediate.key", alpha=found.alpha), *on_covariates(equations, lang)]
        remark = "\n".join(folded(line, 118) for line in (*remarks, STARS.legend()))
        ax.set_xlabel(remark, size=8.5, loc="left")
        ax.set(xlim=(-WIDTH / 2, WIDTH / 2), ylim=(bottom, top), xticks=[], yticks=[])
        ax.set_frame_on(False)
    return figure_of(ax)


def _box(ax: Axes, centre: Position, name: str) -> None:
    from matplotlib.patches import Rectangle

    corner = centre[0] - BOX_WIDTH / 2, centre[1] - BOX_HEIGHT / 2
    ax.add_patch(
        Rectangle(corner, BOX_WIDTH, BOX_HEIGHT, facecolor="white", edgecolor=INK, zorder=4)
    )
    text = folded(name, LETTERS)
    text, size = (text, 10) if text.count("\n") < 2 else (folded(name, 1.3 * LETTERS), 7.5)
    ax.text(*centre, text, ha="center", va="center", size=size, zorder=5)


def _arrow(
    ax: Axes,
    start: Position,
    end: Position,
    paths: list[MediationPath],
    alpha: float,
    along: float | None,
) -> None:
    """Draw a path, with its coefficients at the fraction `along` of its length."""
    dashes = DASHES[0] if any(path.p_value < alpha for path in paths) else DASHES[1]
    ax.plot(*zip(start, end), color=INK, lw=1.1, ls=dashes)
    head = {"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 15}
    ax.annotate("", end, _between(start, end, 0.98), arrowprops=head)
    if along is not None:
        ground: dict[str, Any] = {"facecolor": "white", "edgecolor": "none", "pad": 2}
        ax.text(*_between(start, end, along), _label(paths), ha="center", va="center", bbox=ground)


def _between(start: Position, end: Position, share: float) -> Position:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def _label(paths: list[MediationPath], form: str = "{}") -> str:
    """A label such as `a = 0.412***`, with a line for each of the treatment's columns."""
    names: Iterable[str] = [
        path.symbol + (path.source[path.source.find("[") :] if len(paths) > 1 else "")
        for path in paths
    ]
    numbers = [STARS.beside(column([path.estimate], digits=2)[0], path.p_value) for path in paths]
    return "\n".join(form.format(f"{name} = {signed(n)}") for name, n in zip(names, numbers))
