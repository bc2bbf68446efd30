"""Find the footnotes among a table's last rows."""

import re
from collections.abc import Sequence

from slopewise.sources.files.formats.records import Row, are_apart, filled
from slopewise.sources.files.layout.labels import label_of
from slopewise.sources.files.layout.shape import Shape, is_value

FOOTER_ROWS = 30
_FOOTNOTE = re.compile(
    r"(?i)[*†※]|#\s|(sources?|notes?|quelle|fuente|주\d?|자료|출처|단위|참고)\s*[:)]|\(\d+ rows?\)"
)


def footnotes(rows: Sequence[Row], shape: Shape) -> Sequence[Row]:
    """`rows` ends with the table, and holds no blank row."""
    rows = rows[-FOOTER_ROWS:]
    gaps = [i for i in range(1, len(rows)) if are_apart(rows[i - 1], rows[i])]
    apart = gaps[0] if 0 < 2 * len(gaps) < len(rows) else len(rows)
    first = len(rows)
    while first > 1 and _is_footnote(rows[first - 1].cells, shape, first > apart):
        first -= 1
        if not rows[first].cells[0]:  # where remarks are scattered, a lone word is one of them
            apart = min(apart, first - 1)
    return rows[first:]


def _is_footnote(cells: list[str], shape: Shape, is_apart: bool) -> bool:
    text = next(filter(None, cells))
    if is_value(text) or text in shape.missing:
        return False
    needed = len(shape.valued) if is_apart or shape.words(cells) else min(len(shape.valued), 1)
    if len(cells) == shape.width and shape.values(cells) >= needed:
        return False
    if (label := label_of(text)) and label.form == "whole" and label.statistic == "sum":
        return filled(cells) == 1 and 0 in shape.valued  # with numbers, it needs proof
    if _FOOTNOTE.match(text):
        return True
    if shape.width == 1:
        return is_apart or " " in text
    words = len(shape.words(cells))
    if filled(cells) == 1 and sum(map(str.isalpha, text)) > 1:
        return is_apart or bool(words) or (" " in text and len(text) > 20)
    is_prose = words > shape.values(cells) or (is_apart and words > 0 and not label)
    is_scattered = not cells[0] and 2 * filled(cells) <= shape.width and not shape.values(cells)
    return is_prose and (is_apart or is_scattered or len(cells) != shape.width)
