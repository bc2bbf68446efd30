"""A document as a Word file, with three-line tables and equations that Word can edit."""

import io
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_TABLE_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from slopewise.language.catalogue import say, word
from slopewise.language.characters import visible, width
from slopewise.language.inline import Code, Math, Strong, parts
from slopewise.language.maths.omml import display_omml, inline_omml
from slopewise.language.numbers import Number
from slopewise.present.document import (
    Block,
    Bullets,
    Callout,
    Document,
    Equation,
    Facts,
    Figure,
    Heading,
    Notes,
    Paragraph,
    Table,
)

# Lengths are in points. The page is A4, with margins of an inch.
PAGE, MARGIN = (Mm(210), Mm(297)), Pt(72)
LINE = PAGE[0].pt - 2 * MARGIN.pt
TABLE_SIZES = (10, 9, 8, 7)  # a table takes the largest type in which no word is broken
LETTER, PADDING = 0.53, 11  # a digit's width for each point of type, and a cell's two margins
HEAVY, LIGHT = 12, 6  # the rules of a table, in eighths of a point
MOST_ROWS_ON_ONE_PAGE = 40
FONTS = {"ascii": "Times New Roman", "hAnsi": "Times New Roman", "eastAsia": "Batang"}
# Each style's size, and its space above and below.
STYLES = {
    "Normal": (11, 0, 6),
    "Title": (18, 0, 12),
    "Heading 1": (14, 16, 6),
    "Heading 2": (12, 12, 4),
    "Heading 3": (11, 10, 4),
    "Caption": (10, 8, 4),
    "Figure Caption": (10, 0, 10),
    "Table Text": (10, 1.5, 1.5),
    "Table Note": (9, 2, 0),
}
SIDES = {
    "l": WD_ALIGN_PARAGRAPH.LEFT,
    "c": WD_ALIGN_PARAGRAPH.CENTER,
    "r": WD_ALIGN_PARAGRAPH.RIGHT,
}


def to_word(document: Document) -> bytes:
    writer = WordWriter(document.title, document.lang)
    for block in document.blocks:
        writer.add(block)
    written = io.BytesIO()
    writer.file.save(written)
    return written.getvalue()


class WordWriter:
    def __init__(self, title: str, lang: str) -> None:
        self.file, self.lang = docx.Document(), lang
        page, about = self.file.sections[0], self.file.core_properties
        page.page_width, page.page_height = PAGE
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN
        about.language = tag = str(say(lang, "document.language_tag"))
        about.title, about.author, about.comments = visible(title)[:255], "", ""
        about.created = about.modified = datetime.now(UTC)
        _set_styles(self.file, tag)
        if title:
            self.paragraph(title, "Title")

    def add(self, block: Block) -> None:
        match block:
            case Heading(text, level):
                self.paragraph(text, f"Heading {level}")
            case Paragraph(text):
                self.paragraph(text)
            case Bullets(items):
                for item in items:
                    self.paragraph(item, "List Bullet")
            case Table():
                if block.caption:
                    self.paragraph(block.caption, "Caption").paragraph_format.keep_with_next = True
                rules = {1, *(row + 1 for row in block.rules)}
                self.table([block.header, *block.rows], block.align, rules, block.footnotes)
            case Facts(_, columns):
                self.table(block.rows(), "lr" * columns, set(), ())
            case Equation(steps):
                _add_maths(self.file.add_paragraph(), display_omml(steps))
            case Figure():
                self.figure(block)
            case Notes(items):
                heading = self.paragraph(Strong(say(self.lang, "document.notes")))
                heading.paragraph_format.keep_with_next = True
                self.add(Bullets(word(item, self.lang) for item in items))
            case Callout(text, title):
                for line in filter(None, (Strong(title), text)):
                    self.paragraph(line).paragraph_format.left_indent = Pt(18)

    def paragraph(self, text: str, style: str | None = None) -> WordParagraph:
        return _fill(self.file.add_paragraph(style=style), text)

    def figure(self, block: Figure) -> None:
        from slopewise.present.plots.style import figure_bytes

        drawn, holder = block.draw(), self.file.add_paragraph()
        size = Pt(min(LINE, 72 * drawn.get_figwidth()))
        picture = holder.add_run().add_picture(io.BytesIO(figure_bytes(drawn, "png")), size)
        picture._inline.docPr.set("descr", visible(block.alt or block.caption))
        holder.alignment, holder.paragraph_format.keep_with_next = SIDES["c"], bool(block.caption)
        if block.caption:
            self.paragraph(block.caption, "Figure Caption").alignment = SIDES["c"]

    def table(
        self, rows: Sequence[Sequence[str]], align: str, rules: set[int], footnotes: Sequence[str]
    ) -> None:
        """Heavy rules above and below, and a light one above each row in `rules`."""
        size, widths = _fitted(rows)
        table, style = self.file.add_table(0, 0), self.file.styles["Table Text"]
        table.alignment, table.autofit = WD_TABLE_ALIGNMENT.CENTER, False
        _borders(table._tbl.tblPr, "tblBorders", top=HEAVY, bottom=HEAVY)
        for points in widths:
            table.add_column(Pt(points))
        for place, texts in enumerate(rows):
            row = table.add_row()
            row._tr.get_or_add_trPr().append(_element("cantSplit"))
            if place == 0 and 1 in rules:  # the header is repeated on each page
                row._tr.get_or_add_trPr().append(_element("tblHeader"))
            stays = len(rows) <= MOST_ROWS_ON_ONE_PAGE and bool(place + 1 < len(rows) or footnotes)
            for cell, text, side in zip(row.cells, texts, align):
                if place in rules:
                    _borders(cell._tc.get_or_add_tcPr(), "tcBorders", top=LIGHT)
                line = _fill(cell.paragraphs[0], text, size)
                line._p.style, line.alignment = style.style_id, SIDES[side]
                line.paragraph_format.keep_with_next = stays
        # Word leaves no space under a table, and joins two that touch.
        for footnote in (*footnotes, ""):
            self.paragraph(footnote, "Table Note")


def _fill(paragraph: WordParagraph, text: str, size: float | None = None) -> WordParagraph:
    for part in parts(text):
        if isinstance(part, Math):
            _add_maths(paragraph, inline_omml(part.tex))
            continue
        run = paragraph.add_run(visible(part))
        run.bold = isinstance(part, Strong) or None
        run.font.name = "Consolas" if isinstance(part, Code) else None
        run.font.size = Pt(size) if size else None
    return paragraph


def _add_maths(paragraph: WordParagraph, omml: str) -> None:
    paragraph._p.extend(list(parse_xml(f"<w:p {nsdecls('w', 'm')}>{omml}</w:p>")))


def _fitted(rows: Sequence[Sequence[str]]) -> tuple[float, list[float]]:
    """The size of a table's type, and its columns' widths, which fill the line."""
    whole = [max(1, *map(width, column)) for column in zip(*rows)]
    unbroken = [max(1, *map(_widest_word, column)) for column in zip(*rows)]
    for size in TABLE_SIZES:
        least, most = ([PADDING + LETTER * size * n for n in each] for each in (unbroken, whole))
        if sum(least) <= LINE:
            break
    # Spare room goes first to the columns that have words to fold, and then to all alike.
    share = min(1.0, max(0.0, LINE - sum(least)) / (sum(most) - sum(least) or 1))
    widths = [low + share * (high - low) for low, high in zip(least, most)]
    return size, [points * LINE / sum(widths) for points in widths]


def _widest_word(cell: str) -> int:
    is_whole = isinstance(cell, Number | Math)
    return width(cell) if is_whole else max(map(width, cell.split()), default=0)


def _set_styles(file: Any, language_tag: str) -> None:
    """Black type in the fonts that theses ask for, in place of the template's coloured theme."""
    for name in ("Figure Caption", "Table Text", "Table Note"):
        file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
    for name, (size, above, below) in STYLES.items():
        style = file.styles[name]
        for themed in style.element.xpath(".//w:rFonts | .//w:pBdr"):
            themed.getparent().remove(themed)
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after = Pt(above), Pt(below)
        spacing.line_spacing = 1.0 if name.startswith("Table") else 1.15
    for fonts in file.styles.element.xpath("w:docDefaults//w:rFonts"):
        fonts.getparent().replace(fonts, _element("rFonts", **FONTS))
    for defaults in file.styles.element.xpath("w:docDefaults//w:pPr"):
        # Word would otherwise open a gap between a number and the Korean particle after it.
        defaults[:0] = [_element(name, val="0") for name in ("autoSpaceDE", "autoSpaceDN")]
    for language in file.styles.element.xpath("w:docDefaults//w:lang"):
        language.set(qn("w:val"), language_tag)
        language.set(qn("w:eastAsia"), "ko-KR")  # Hangul is Korean, in a document of any language


def _borders(properties: Any, name: str, **weights: int) -> None:
    borders = _element(name)
    for side, weight in weights.items():
        borders.append(_element(side, val="single", sz=str(weight), space="0", color="000000"))
    properties.insert_element_before(borders, "w:tblLayout", "w:tblLook")


def _element(name: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})
