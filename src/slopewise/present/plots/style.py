"""The one style of every plot, and how a figure becomes a file.

    def scatter(x, y, names, ax=None):
        with canvas(ax) as ax:
            draw_points(ax, x, y)
            ax.set(xlabel=names[0], ylabel=names[1])
        return figure_of(ax)

Every label is literal, so write maths in one as Unicode: `say` and `Math` already read that way.
Importing this module does not import matplotlib.
"""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from slopewise.errors import check_choice
from slopewise.present.files import PICTURE_FORMATS, atomic_path, format_of
from slopewise.present.plots.fonts import choose_fonts, labels, literal, make_literal
from slopewise.typing import Axes, Figure, PathLike

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from numpy.typing import ArrayLike

# Okabe and Ito's colours, which stay apart under every common colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY, GREY, INK = "#CC79A7", "#56B4E9", "#7A828A", "#1D2329"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK)
# Lines and points differ in these too, since a thesis is often printed in black and white.
DASHES: tuple[Any, ...] = ("-", (0, (5, 2)), (0, (1, 1.5)), "-.", (0, (5, 1.5, 1, 1.5, 1, 1.5)))
MARKERS = "os^DvPX"
SIZE = (6.4, 4.2)
DPI = 160
MOST_POINTS = 5000
_BINS, _FEW_BINS = (160, 110), (60, 50)
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.facecolor": "white",
    "axes.formatter.use_mathtext": False,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11.5,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.facecolor": "white",
    "font.size": 10,
    "grid.color": "#E8EBEE",
    "legend.edgecolor": "none",
    "legend.fontsize": 9,
    "legend.framealpha": 0.85,
    "lines.linewidth": 1.8,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
}
# SVG keeps text as text; PDF embeds TrueType, which can be searched; reruns give the same bytes.
_SAVING: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "slopewise", "pdf.fonttype": 42}
_UNDATED: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
    "png": {},
}


@contextmanager
def canvas(ax: Axes | None = None, size: tuple[float, float] = SIZE) -> Iterator[Axes]:
    """Draw in the style: on `ax`, or on a new figure of `size` inches that pyplot never sees."""
    if ax is None:
        with panels(1, 1, size) as (fresh,):
            yield fresh
    else:
        theirs = {text: text.get_text() for text in labels(ax) if text.get_text()}
        with _styled():
            yield ax
            _finish(ax, theirs)


@contextmanager
def panels(count: int, columns: int, size: tuple[float, float]) -> Iterator[list[Axes]]:
    """Like `canvas`, for a new figure with `count` axes, which come row by row."""
    with _figure(size) as figure:
        cells = figure.add_gridspec(-(-count // columns), columns)
        yield [figure.add_subplot(cells[place]) for place in range(count)]


@contextmanager
def triangle(count: int, size: tuple[float, float]) -> Iterator[dict[tuple[int, int], Axes]]:
    """Like `panels`, for the lower half of a square grid, by row and column."""
    with _figure(size) as figure:
        cells = figure.add_gridspec(count, count)
        places = [(i, j) for i in range(count) for j in range(i + 1)]
        yield {place: figure.add_subplot(cells[place]) for place in places}


def figure_of(ax: Axes) -> Figure:
    """The whole figure that holds `ax`, which is what a plot returns."""
    figure: Any = ax.figure
    return figure.figure


def draw_points(
    ax: Axes,
    x: ArrayLike,
    y: ArrayLike,
    *,
    color: str = BLUE,
    marker: str = "o",
    among: int = 0,
    small: bool = False,
) -> Artist:
    """A scatter of the finite points. Past `MOST_POINTS` it is a density, and outliers show.

    `among` is how many points the axes will hold in all. `small` suits one panel of many.
    """
    import numpy as np

    across, up = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    finite = np.isfinite(across) & np.isfinite(up)
    if not finite.all():
        across, up = across[finite], up[finite]
    if len(across) > MOST_POINTS:
        return _density(ax, across, up, color, _FEW_BINS if small else _BINS)
    count = max(len(up), among)
    area, alpha = (30, 0.9) if count <= 100 else (14, 0.55) if count <= 1000 else (7, 0.4)
    look: dict[str, Any] = {"color": color, "marker": marker, "alpha": alpha, "lw": 0}
    return ax.scatter(across, up, area / 2 if small else area, rasterized=count > 1000, **look)


def figure_bytes(figure: Figure, format: str) -> bytes:
    """A figure as "png", "svg" or "pdf". Only SVG can show Hangul without a Korean font."""
    import matplotlib

    check_choice("format", format, PICTURE_FORMATS)
    buffer = io.BytesIO()
    with matplotlib.rc_context(_SAVING):
        figure.savefig(buffer, format=format, dpi=DPI, metadata=_UNDATED[format])
    return buffer.getvalue()


def save_figure(figure: Figure, path: PathLike, format: str | None = None) -> None:
    """Write a figure as PNG, SVG or PDF, by the suffix of `path` unless `format` says."""
    with atomic_path(path) as draft:
        draft.write_bytes(figure_bytes(figure, format or format_of(path, PICTURE_FORMATS)))


@contextmanager
def _figure(size: tuple[float, float]) -> Iterator[Figure]:
    from slopewise.present.plots.figure import PlotFigure

    with _styled():
        figure = PlotFigure(figsize=size, layout="constrained")
        yield figure
        for spine in (spine for ax in figure.axes for spine in ax.spines.values()):
            spine.set_in_layout(False)  # the labels reach further, and measuring it is slow
        _finish(figure, {})


def _styled() -> Any:
    import matplotlib

    return matplotlib.rc_context(_STYLE)


def _finish(artist: Axes | Figure, theirs: dict[Any, str]) -> None:
    """Settle the labels, except `theirs`: those that the user wrote and that have not changed."""
    from matplotlib.axes import Axes
    from matplotlib.axis import XAxis
    from matplotlib.ticker import AutoLocator, FixedLocator, LogFormatterMathtext

    from slopewise.present.plots.figure import RoomyLocator

    everyone = [artist] if isinstance(artist, Axes) else artist.axes
    axes = [axis for each in everyone for axis in (each.xaxis, each.yaxis)]
    for axis in axes:  # named ticks get their text afresh at every drawing
        if isinstance(axis.get_major_locator(), FixedLocator):
            names = [label.get_text() for label in axis.get_majorticklabels()]
            if names != (shown := list(map(literal, names))):
                axis.set_ticklabels(shown)
    texts = labels(artist)
    make_literal(text for text in texts if theirs.get(text) != text.get_text())
    choose_fonts(texts)
    for axis in axes:
        if isinstance(axis, XAxis) and type(axis.get_major_locator()) is AutoLocator:
            axis.set_major_locator(RoomyLocator())
        if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
            for tick in (*axis.get_major_ticks(), *axis.get_minor_ticks()):
                tick.label1.set_parse_math(True)  # matplotlib's own powers of ten.


def _density(ax: Axes, x: Any, y: Any, color: str, shape: tuple[int, int]) -> Artist:
    import numpy as np
    from matplotlib.colors import LinearSegmentedColormap, LogNorm, to_rgba
    from matplotlib.image import AxesImage

    extent: list[float] = []
    cell = np.zeros(len(x), dtype=np.intp)
    for values, bins in zip((x, y), shape):
        low, high = values.min(), values.max()
        if low == high:
            low, high = low - max(abs(low), 1) / 2, high + max(abs(high), 1) / 2
        place = ((values - low) * (bins / (high - low))).astype(np.intp)
        cell = cell * bins + np.minimum(place, bins - 1)
        extent += [low, high]
    counts = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape).T
    # The palest shade is still plain to see, so that a lone outlier is not lost.
    shades = LinearSegmentedColormap.from_list("density", [to_rgba(color, 0.25), to_rgba(color)])
    image = AxesImage(
        ax,
        cmap=shades.with_extremes(bad=to_rgba(color, 0)),  # a viewer may blend empty cells in
        norm=LogNorm(1, max(counts.max(), 2)),
        extent=(extent[0], extent[1], extent[2], extent[3]),
        origin="lower",
        interpolation="none",  # so that SVG and PDF hold the cells, and not a larger copy
        zorder=0.9,
    )
    image.set_data(np.ma.masked_equal(counts, 0))
    image.set_clip_path(ax.patch)
    ax.add_image(image)
    ax.update_datalim([extent[::2], extent[1::2]])
    ax.autoscale_view()
    return image
