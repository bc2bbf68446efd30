"""The titles, remarks and legends of plots, folded to fit."""

from typing import Any

import numpy as np

from slopewise.language.characters import width
from slopewise.typing import Axes

MUTED = "#59636C"
LETTERS_PER_INCH = 12  # at 10 points


def folded(text: str, letters: float) -> str:
    """Text in lines of at most so many letters, of which a Hangul syllable is two."""
    lines = [""]
    for word in text.split(" "):
        if lines[-1] and width(f"{lines[-1]} {word}") > letters >= width(word):
            lines.append("")
        for letter in f" {word}" if lines[-1] else word:
            if width(lines[-1] + letter) > letters:
                lines.append("")
            lines[-1] += letter
    return "\n".join(lines)


def _small_print(sentences: tuple[str, ...], letters: float) -> str:
    """A sentence that does not fit in the rest of a line starts the next."""
    lines: list[str] = []
    for sentence in filter(None, sentences):
        if lines and width(f"{lines[-1]} {sentence}") <= letters:
            lines[-1] += f" {sentence}"
        else:
            lines += folded(sentence, letters).split("\n")
    return "\n".join(map(str, lines))


def signed(number: str) -> str:
    """With the true minus sign that the axes have."""
    return number.replace("-", "−")


def set_titles(ax: Axes, title: str, x: str, y: str, *remarks: str, room: float = 1.0) -> None:
    """A title, with any remarks in small print under it, and the axes' names. Long ones fold.

    `room` is the share of their width that the axes will keep once the rest is laid out.
    """
    across, up = LETTERS_PER_INCH * np.multiply(ax.bbox.size, (room, 1)) / ax.figure.dpi
    remark = _small_print(remarks, 1.38 * across)
    if remark:
        place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
        ax.annotate(remark, (0, 1), (0, 7), size=8.5, color=MUTED, va="bottom", **place)
    # matplotlib would put the power of ten of very large or small values in the same place.
    ax.yaxis.get_offset_text().set_horizontalalignment("right")
    if title:
        pad = 9 + (11.5 * (1 + remark.count("\n")) + 3 if remark else 0)
        ax.set_title(folded(title, 0.95 * across), pad=pad, loc="left", y=1.0)
    ax.set(xlabel=folded(x, 1.1 * across), ylabel=folded(y, 1.05 * up))


def set_figure_titles(axes: list[Axes], title: str, *remarks: str) -> None:
    """The same for a whole grid of panels, with the remarks at its foot."""
    figure: Any = axes[0].figure
    letters = LETTERS_PER_INCH * figure.get_figwidth()
    figure.suptitle(folded(title, 0.8 * letters), x=0.012, ha="left", size=12)
    if remark := _small_print(remarks, 1.2 * letters):
        figure.supxlabel(remark, x=0.012, ha="left", size=8.5, color=MUTED)


def legend(ax: Axes, handles: list[Any], labels: list[str], title: str | None = None) -> None:
    """Under the plot, where it can hide no point."""
    from matplotlib.transforms import offset_copy

    inches = ax.bbox.width / ax.figure.dpi
    labels = [folded(label, 44) for label in labels]
    widest = max(width(line) for label in labels for line in label.split("\n"))
    columns = max(1, min(len(labels), int(1.42 * LETTERS_PER_INCH * inches // (widest + 5))))
    drop = 34 + 12 * ax.get_xlabel().count("\n") + _upright_ticks(ax)
    below = offset_copy(ax.transAxes, ax.figure.figure, y=-drop, units="points")  # type: ignore[arg-type]
    place: dict[str, Any] = {"bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    spacing: dict[str, Any] = {"columnspacing": 1.2, "handlelength": 1.4, "handletextpad": 0.5}
    ax.legend(handles, labels, loc="upper center", ncols=columns, title=title, **place, **spacing)


def _upright_ticks(ax: Axes) -> float:
    """The further points of height that level names take if they stand on end."""
    if not ax.xaxis.get_tick_params().get("rotation"):
        return 0.0
    lines = "\n".join(ax.xaxis.get_major_formatter().format_ticks(ax.get_xticks().tolist()))
    return max(map(width, lines.split("\n"))) * 72 / LETTERS_PER_INCH - 6
