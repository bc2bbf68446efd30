"""Text in a Word paragraph, with its markup."""

import re
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt
from docx.text.paragraph import Paragraph as WordParagraph

from slopewise.language.characters import visible
from slopewise.language.inline import Code, Math, Strong, Symbol, parts
from slopewise.language.maths.omml import inline_omml
from slopewise.language.numbers import Number

_MINUS = re.compile(r"(?<=[=\[,] )-(?=[\d.])")
SIDES = {
    "l": WD_ALIGN_PARAGRAPH.LEFT,
    "c": WD_ALIGN_PARAGRAPH.CENTER,
    "r": WD_ALIGN_PARAGRAPH.RIGHT,
}


def fill(paragraph: WordParagraph, text: str, size: float | None = None) -> WordParagraph:
    def add(piece: str) -> Any:
        first, *others = _MINUS.split(visible(piece))
        run = paragraph.add_run(first)
        for digits in others:  # Word would break a line between a minus sign and its number.
            run._r.append(element("noBreakHyphen"))
            run.add_text(digits)
        run.font.size = Pt(size) if size else None
        return run

    for part in parts(text):
        if isinstance(part, Math):
            add_maths(paragraph, inline_omml(part.tex))
        elif isinstance(part, Number) and part.mark:
            add(part.removesuffix(part.mark))
            add(part.mark).font.superscript = True
        else:
            run = add(part)
            run.bold = isinstance(part, Strong) or None
            run.italic = isinstance(part, Symbol) or None
            run.font.name = "Consolas" if isinstance(part, Code) else None
    return paragraph


def add_maths(paragraph: WordParagraph, omml: str) -> None:
    paragraph._p.extend(list(parse_xml(f"<w:p {nsdecls('w', 'm')}>{omml}</w:p>")))


def element(name: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})
