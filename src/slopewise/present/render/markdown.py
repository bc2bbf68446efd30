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
    return Markdown(document).text()


class Markdown:
    def __init__(self, document: Document) -> None:
        self.document = document

    def text(self) -> str:
        title = [Heading(self.document.title, level=0)] if self.document.title else []
        return _stack(*map(self.block, (*title, *self.document.blocks))) + "\n"

    def block(self, block: DocumentBlock) -> str:
        lang = self.document.lang
        match block:
            case Heading(text, level):
                return f"{'#' * (level + 1)} {self.inline(text)}"
            case Paragraph(text):
                return self.paragraph(text)
            case Bullets(items):
                return "\n".join(f"- {self.paragraph(item)}" for item in items)
            case Tabular():
                grid = self.grid([block.flat_header, *block.rows], block.align)
                return _stack(self.bold(block.caption), grid, *map(self.paragraph, block.footnotes))
            case Facts(_, columns):
                return self.grid([[""] * 2 * columns, *block.rows()], "lr" * columns)
            case Equation(steps):
                return self.equation(steps)
            case Figure(draw, caption, alt):
                image = f"![{_literal(alt or caption)}]({self.address(draw())})"
                return _stack(image, self.paragraph(caption))
            case Notes(items):
                notes = Bullets(word(item, lang) for item in items)
                return _stack(self.bold(say(lang, "document.notes")), self.block(notes))
            case Callout(text, title):
                lines = _stack(self.bold(title), self.paragraph(text))
                return "\n".join(f"> {line}".rstrip() for line in lines.split("\n"))

    def maths(self, tex: str) -> str:
        return f"${portable(tex)}$"

    def equation(self, steps: Sequence[str]) -> str:
        return f"$$\n{portable(aligned(steps, 'aligned'))}\n$$"

    def address(self, figure: Any) -> str:
        """PNG, which every viewer shows, unless Korean text has no font to be drawn in."""
        return data_address(figure, "svg" if lacks_font(figure) else "png")

    def grid(self, rows: Sequence[Sequence[str]], align: str) -> str:
        cells = [[self.inline(cell, in_table=True) for cell in row] for row in rows]
        widths = [max(3, *map(width, column)) for column in zip(*cells)]
        lines = [list(map(pad, row, widths, align)) for row in cells]
        lines.insert(1, [_DIVIDERS[side].format("-" * (n - 2)) for side, n in zip(align, widths)])
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def paragraph(self, text: str) -> str:
        return _STARTS_BLOCK.sub(r"\1\\", self.inline(text).lstrip(" "))

    def bold(self, text: str) -> str:
        """Spaces stay outside the stars, which would otherwise be shown."""
        return re.sub(r"\S(.*\S)?", r"**\g<0>**", self.inline(text), count=1)

    def inline(self, text: str, in_table: bool = False) -> str:
        return "".join(self.part(part, in_table) for part in parts(text))

    def part(self, part: str, in_table: bool) -> str:
        match part:
            case Math():
                return self.maths(part.tex)
            case Code():
                fence = "`" * (1 + max(map(len, re.findall("`+", part)), default=0))
                code = visible(part).replace("|", r"\|") if in_table else visible(part)
                return f"{fence} {code} {fence}" if "`" in part else fence + code + fence
            case Strong():
                return self.bold(str(part))
        return _literal(part)


def data_address(figure: Any, format: str) -> str:
    data = base64.b64encode(figure_bytes(figure, format)).decode()
    return f"data:image/{format.replace('svg', 'svg+xml')};base64,{data}"


def _stack(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def _literal(text: str) -> str:
    # Some readers take \< for a backslash and a tag, and none misreads the entity.
    return _SPECIAL.sub(lambda sign: "&lt;" if sign[0] == "<" else "\\" + sign[0], visible(text))
