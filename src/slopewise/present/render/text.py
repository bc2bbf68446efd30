"""A document as aligned text. Prose is wrapped; a table is never cut, however wide it is."""

from collections.abc import Sequence
from itertools import chain

from slopewise.language import characters
from slopewise.language.catalogue import say, word
from slopewise.language.characters import degrade, visible
from slopewise.language.inline import Math, parts
from slopewise.language.maths.plain import to_lines
from slopewise.language.numbers import overhang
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
    merged_cells,
)

WIDTH = 88
_GAP = "  "
# Stands for a space that must not end a line. Controls are spelled out first, so it is free.
_TIE = "\x00"


def to_text(document: Document, width: int = WIDTH, encoding: str = "utf-8") -> str:
    """Prose folds at `width` cells. What `encoding` lacks is respelled, and columns still align."""
    page = _Page(document.lang, width, encoding)
    blocks = [page.underlined(document.title, "═")] if document.title else []
    blocks += map(page.block, document.blocks)
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


class _Page:
    def __init__(self, lang: str, width: int, encoding: str) -> None:
        self.lang, self.width, self.encoding = lang, width, encoding
        self.unicode = encoding.lower().startswith("utf")

    def spell(self, text: str) -> str:
        return text if self.unicode else degrade(text, self.encoding)

    def show(self, text: str) -> str:
        return self.spell(visible(text))

    def drawing(self, sign: str) -> str:
        """Legacy Korean consoles have line signs, but draw them two cells wide."""
        return sign if self.unicode else degrade(sign, "ascii")

    def block(self, block: DocumentBlock) -> list[str]:
        match block:
            case Tabular():
                return self.table(block)
            case Facts():
                return self.facts(block)
            case Paragraph(text):
                return self.wrap(text)
            case Heading(text, level):
                return self.underlined(text, "─") if level == 1 else self.wrap(text)
            case Bullets(items):
                return self.bullets(items)
            case Notes(items):
                worded = [word(item, self.lang) for item in items]
                return [self.show(say(self.lang, "document.notes")), *self.bullets(worded)]
            case Equation(steps):
                lines = to_lines(steps, self.width - 4, self.spell)
                return [line and "    " + line for line in lines]
            case Figure(_, caption, alt):
                named = say(self.lang, "document.figure", caption=caption or alt)
                return self.wrap("[" + named + "]") if caption or alt else []
            case Callout(text, title):
                bar = self.drawing("│ ")
                return [*self.wrap(title, bar, bar), *self.wrap(text, bar, bar)]

    def underlined(self, text: str, sign: str) -> list[str]:
        lines = self.wrap(text)
        return [*lines, self.drawing(sign) * max(map(characters.width, lines), default=0)]

    def bullets(self, items: Sequence[str]) -> list[str]:
        return [line for item in items for line in self.wrap(item, "- ", "  ")]

    def wrap(self, text: str, first: str = "", rest: str = "") -> list[str]:
        if not text:
            return []
        tied = "".join(
            self.show(part).replace(" ", _TIE)
            if isinstance(part, Math) and len(part) < self.width // 2
            else self.show(part)
            for part in parts(text)
        )
        lines: list[list[str]] = [[]]
        used = len(first)
        for piece in tied.split(" "):
            cells = characters.width(piece)
            if used + cells > self.width and lines[-1]:
                lines.append([])
                used = len(rest)
            lines[-1].append(piece)
            used += cells + 1
        return [
            (rest if i else first) + " ".join(line).replace(_TIE, " ")
            for i, line in enumerate(lines)
        ]

    def grid(self, rows: Sequence[Sequence[str]], align: str, gaps: Sequence[str]) -> list[str]:
        """Rows as lines of one width, with `gaps[j]` before column j."""
        columns = []
        for cells, side, gap in zip(zip(*rows), align, gaps):
            shown = list(map(self.show, cells))
            widest = max(map(characters.width, shown))
            columns.append([gap + characters.pad(cell, widest, side) for cell in shown])
        return list(map("".join, zip(*columns)))

    def table(self, table: Tabular) -> list[str]:
        if not table.header:
            return []
        lines = self.merged_grid(table)
        head, rows = lines[: len(table.head)], lines[len(table.head) :]
        rule = self.drawing("─") * characters.width(lines[0])
        lines = [*self.wrap(table.caption), rule, *map(str.rstrip, head), rule]
        for i, row in enumerate(rows):
            if i in table.rules:
                lines.append(rule)
            lines.append(row.rstrip())
        return [*lines, rule, *(line for note in table.footnotes for line in self.wrap(note))]

    def merged_grid(self, table: Tabular) -> list[str]:
        """The head and the rows, as lines of one width. A merged cell is centred."""
        hanging = [max(map(len, map(overhang, column)), default=0) for column in table.columns]

        def shown(text: str, start: int, size: int) -> str:
            return self.show(text) + " " * (hanging[start] - len(overhang(text))) * (size == 1)

        rows = [
            [cell._replace(text=shown(*cell)) for cell in merged_cells(row)]
            for row in (*table.head, *table.rows)
        ]
        widths = [0] * len(table.header)

        def room(start: int, size: int) -> int:
            return sum(widths[start : start + size]) + len(_GAP) * (size - 1)

        for text, start, size in sorted(chain(*rows), key=lambda cell: cell.size):
            widths[start] += max(0, characters.width(text) - room(start, size))
        return [
            _GAP.join(
                characters.pad(text, room(start, size), table.align[start] if size == 1 else "c")
                for text, start, size in row
            )
            for row in rows
        ]

    def facts(self, facts: Facts) -> list[str]:
        for columns in range(facts.columns, 0, -1):
            gaps = ["", *[_GAP, 3 * _GAP] * columns]
            lines = self.grid(facts.rows(columns), "lr" * columns, gaps)
            if characters.width(lines[0]) <= self.width:
                break
        return [line.rstrip() for line in lines]
