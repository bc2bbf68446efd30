"""A document as a Word file, through pandoc, with equations that Word can edit."""

import io
import re
import shutil
import subprocess
import zipfile
from collections.abc import Sequence
from html import unescape
from typing import Any

from slopewise.errors import SlopewiseError
from slopewise.language.characters import width
from slopewise.language.maths.omml import display_omml, inline_omml
from slopewise.present.document import Document
from slopewise.present.render.markdown import Markdown, data_address

# pandoc's tables have no lines above and below them, as published ones do.
_RULES = "".join(
    f'<w:{side} w:val="single" w:sz="8" w:space="0" w:color="000000"/>'
    for side in ("top", "bottom")
)
_TABLE_MARGINS = re.compile(rb'(w:styleId="Table".*?)(<w:tblCellMar>)', re.DOTALL)
# Markdown gives a grid of facts an empty header.
_BLANK_ROW = re.compile(rb"<w:tr>(?:(?!</w:tr>|<[wm]:t[ >]).)*</w:tr>", re.DOTALL)
_TABLE = re.compile(r"<w:tbl>.*?</w:tbl>", re.DOTALL)
# Lengths in twentieths of a point: of a line, of a letter in a table, and of a cell's margins.
_LINE, _LETTER, _MARGINS = 8640, 125, 340


class _ForWord(Markdown):
    """Markdown with pieces of Word's own XML, which pandoc passes through."""

    def maths(self, tex: str) -> str:
        return _verbatim(inline_omml(tex))

    def equation(self, steps: Sequence[str]) -> str:
        return _verbatim(display_omml(steps))

    def address(self, figure: Any) -> str:
        return data_address(figure, "png")

    def grid(self, rows: Sequence[Sequence[str]], align: str) -> str:
        # Word leaves no space under a table, and joins two that touch.
        return super().grid(rows, align) + "\n\n```{=openxml}\n<w:p/>\n```"


def _verbatim(xml: str) -> str:
    return "`" + xml.replace("`", "&#96;").replace("|", "&#124;") + "`{=openxml}"


def to_word(document: Document) -> bytes:
    pandoc = shutil.which("pandoc")
    if pandoc is None:
        raise SlopewiseError("writing.no_pandoc")
    command = [
        *(pandoc, "--from=commonmark+pipe_tables+raw_attribute-raw_html", "--to=docx"),
        *("--shift-heading-level-by=-1", "--output=-"),
    ]
    source = _ForWord(document).text().encode()
    result = subprocess.run(command, input=source, capture_output=True)
    if result.returncode:
        reason = result.stderr.decode(errors="replace").strip()
        raise SlopewiseError("writing.pandoc_failed", reason=reason)
    return _with_tidy_tables(result.stdout)


def _with_tidy_tables(docx: bytes) -> bytes:
    ruled = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(docx)) as old, zipfile.ZipFile(ruled, "w") as new:
        for entry in old.infolist():
            content = old.read(entry)
            if entry.filename == "word/styles.xml":
                borders = rf"\1<w:tblBorders>{_RULES}</w:tblBorders>\2".encode()
                content = _TABLE_MARGINS.sub(borders, content, count=1)
            elif entry.filename == "word/document.xml":
                content = _TABLE.sub(_fitted, _BLANK_ROW.sub(b"", content).decode()).encode()
            new.writestr(entry, content)
    return ruled.getvalue()


def _fitted(found: re.Match[str]) -> str:
    """A table in 10-point type, with columns as wide as their contents. pandoc's are all alike."""
    table = found[0].replace("<w:r><w:t", '<w:r><w:rPr><w:sz w:val="20"/></w:rPr><w:t')
    rows = [row.split("<w:tc>")[1:] for row in table.split("<w:tr>")[1:]]
    needs = [
        _MARGINS + _LETTER * max(width(unescape(re.sub("<[^>]*>", "", cell))) for cell in column)
        for column in zip(*rows)
    ]
    while sum(needs) > _LINE:  # the widest give way, as they are the ones with words to fold
        needs[needs.index(max(needs))] -= _LETTER // 5
    grid = "".join(f'<w:gridCol w:w="{each}"/>' for each in needs)
    return re.sub("(?<=<w:tblGrid>).*?(?=</w:tblGrid>)", grid, table, count=1, flags=re.DOTALL)
