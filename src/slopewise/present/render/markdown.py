"""A document as GitHub's Markdown, with maths between dollar signs and figures embedded."""

import base64
import re
from collections.abc import Sequence
from typing import Any

from slopewise.language.catalogue import say, word
from slopewise.language.characters import pad, visible, width
from slopewise.language.inline import Code, Math, Strong, parts
from slopewise.language.maths.tex import aligned, portable
from slopewise.present.document import (
    Bullets,
    Callout,
    Document,
    DocumentBlock,
    Equation,
    Facts,
    Figure,
    Heading,
    Notes,
    Paragraph,
    Tabular,
)
from slopewise.present.plots.fonts import lacks_font
from slopewise.present.plots.style import figure_bytes

# An underscore within a word, and an ampersand that starts no entity, are already plain text.
_SPECIAL = re.compile(
    r"[\\`*\[\]$~|]|<(?![\s\d])|&(?=[#\w])|(?<![^\W_])_|_(?![^\W_])|#(?=\s*$)",
)
_STARTS_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+#>]))")
_DIVIDERS = {"l": ":{}-", "c": ":{}:", "r": "-{}:"}


def to_markdown(document: Document) -> str:
    title = [Heading(document.title, level=0)] if document.title else []
    return _stack(*(_block(each, document.lang) for each in (*title, *document.blocks))) + "\n"


def _block(block: DocumentBlock, lang: str) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * (level + 1)} {_inline(text)}"
        case Paragraph(text):
            return _paragraph(text)
        case Bullets(items):
            return "\n".join(f"- {_paragraph(item)}" for item in items)
        case Tabular():
            grid = _grid([block.flat_header, *block.rows], block.align)
            return _stack(_bold(block.caption), grid, *map(_paragraph, block.footnotes))
        case Facts(_, columns):
            return _grid([[""] * 2 * columns, *block.rows()], "lr" * columns)
        case Equation(steps):
            return f"$$\n{portable(aligned(steps, 'aligned'))}\n$$"
        case Figure(draw, caption, alt):
            image = f"![{_literal(alt or caption)}]({_data_address(draw())})"
            return _stack(image, _paragraph(caption))
        case Notes(items):
            notes = Bullets(word(item, lang) for item in items)
            return _stack(_bold(say(lang, "document.notes")), _block(notes, lang))
        case Callout(text, title):
            lines = _stack(_bold(title), _paragraph(text))
            return "\n".join(f"> {line}".rstrip() for line in lines.split("\n"))


def _grid(rows: Sequence[Sequence[str]], align: str) -> str:
    cells = [[_inline(cell, in_table=True) for cell in row] for row in rows]
    widths = [max(3, *map(width, column)) for column in zip(*cells)]
    lines = [list(map(pad, row, widths, align)) for row in cells]
    lines.insert(1, [_DIVIDERS[side].format("-" * (n - 2)) for side, n in zip(align, widths)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _paragraph(text: str) -> str:
    return _STARTS_BLOCK.sub(r"\1\\", _inline(text).lstrip(" "))


def _bold(text: str) -> str:
    """Spaces stay outside the stars, which would otherwise be shown."""
    return re.sub(r"\S(.*\S)?", r"**\g<0>**", _inline(text), count=1)


def _inline(text: str, in_table: bool = False) -> str:
    return "".join(_part(part, in_table) for part in parts(text))


def _part(part: str, in_table: bool) -> str:
    match part:
        case Math():
            return f"${portable(part.tex)}$"
        case Code():
            fence = "`" * (1 + max(map(len, re.findall("`+", part)), default=0))
            code = visible(part).replace("|", r"\|") if in_table else visible(part)
            return f"{fence} {code} {fence}" if "`" in part else fence + code + fence
        case Strong():
            return _bold(str(part))
    return _literal(part)


def _data_address(figure: Any) -> str:
    """A PNG, which every viewer shows, unless Korean text has no font to be drawn in."""
    format = "svg" if lacks_font(figure) else "png"
    data = base64.b64encode(figure_bytes(figure, format)).decode()
    return f"data:image/{format.replace('svg', 'svg+xml')};base64,{data}"


def _stack(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def _literal(text: str) -> str:
    # Some readers take \< for a backslash and a tag, and none misreads the entity.
    return _SPECIAL.sub(lambda sign: "&lt;" if sign[0] == "<" else "\\" + sign[0], visible(text))
