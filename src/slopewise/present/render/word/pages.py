"""The pages and styles of a Word file, and the blocks on them."""

import io
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from slopewise.language.catalogue import say, word
from slopewise.language.characters import visible
from slopewise.language.inline import Strong
from slopewise.language.maths.omml import display_omml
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
from slopewise.present.plots.style import figure_bytes
from slopewise.present.render.word.runs import SIDES, add_maths, element, fill
from slopewise.present.render.word.tables import add_table, fits_in, panels

# Lengths are in points. The page is A4, with margins of an inch.
PAGE, MARGIN = (Mm(210), Mm(297)), Pt(72)
LINE = PAGE[0].pt - 2 * MARGIN.pt
LANDSCAPE_LINE = PAGE[1].pt - 2 * MARGIN.pt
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
        self.is_landscape, self.has_blocks = False, False
        if title:
            self.paragraph(title, "Title")

    def turn_page(self, landscape: bool) -> None:
        """Start a section on a page that lies the other way, unless it lies this way already."""
        if landscape != self.is_landscape:
            page = self.file.add_section() if self.has_blocks else self.file.sections[0]
            page.orientation = WD_ORIENT.LANDSCAPE if landscape else WD_ORIENT.PORTRAIT
            page.page_width, page.page_height = PAGE[::-1] if landscape else PAGE
        self.is_landscape, self.has_blocks = landscape, True

    def add(self, block: DocumentBlock) -> None:
        if not isinstance(block, Notes | Bullets):  # These stay on the page of what they follow.
            self.turn_page(isinstance(block, Tabular) and not fits_in(block, LINE))
        match block:
            case Heading(text, level):
                self.paragraph(text, f"Heading {level}")
            case Paragraph(text):
                self.paragraph(text)
            case Bullets(items):
                for item in items:
                    self.paragraph(item, "List Bullet")
            case Tabular():
                self.table(block)
            case Facts(_, columns):
                self.table(Tabular([""] * 2 * columns, block.rows(), align="lr" * columns))
            case Equation(steps):
                add_maths(self.file.add_paragraph(), display_omml(steps))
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
        return fill(self.file.add_paragraph(style=style), text)

    def figure(self, block: Figure) -> None:

        drawn, holder = block.draw(), self.file.add_paragraph()
        size = Pt(min(LINE, 72 * drawn.get_figwidth()))
        picture = holder.add_run().add_picture(io.BytesIO(figure_bytes(drawn, "png")), size)
        picture._inline.docPr.set("descr", visible(block.alt or block.caption))
        holder.alignment, holder.paragraph_format.keep_with_next = SIDES["c"], bool(block.caption)
        if block.caption:
            self.paragraph(block.caption, "Figure Caption").alignment = SIDES["c"]

    def table(self, table: Tabular) -> None:
        line = LANDSCAPE_LINE if self.is_landscape else LINE
        if table.caption:
            self.paragraph(table.caption, "Caption").paragraph_format.keep_with_next = True
        for place, panel in enumerate(panels(table, line)):
            if place:
                self.paragraph("", "Table Note")
            add_table(self.file, panel, line)
        for place, footnote in enumerate(table.footnotes, 1):
            spacing = self.paragraph(footnote, "Table Note").paragraph_format
            spacing.keep_with_next = place < len(table.footnotes)
        self.paragraph("", "Table Note")  # Word leaves no space under a table, and joins two.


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
        fonts.getparent().replace(fonts, element("rFonts", **FONTS))
    for defaults in file.styles.element.xpath("w:docDefaults//w:pPr"):
        # Word would otherwise open a gap between a number and the Korean particle after it.
        defaults[:0] = [element(name, val="0") for name in ("autoSpaceDE", "autoSpaceDN")]
    for language in file.styles.element.xpath("w:docDefaults//w:lang"):
        language.set(qn("w:val"), language_tag)
        language.set(qn("w:eastAsia"), "ko-KR")  # Hangul is Korean, in a document of any language
    # Under Korean rules a line may break within a number, so Latin text keeps to English ones.
    latin = element("lang", val=str(say("en", "document.language_tag")))
    file.styles["Normal"].element.get_or_add_rPr().append(latin)
