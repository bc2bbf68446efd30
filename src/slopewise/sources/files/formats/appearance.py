"""What calamine does not tell of a sheet: which cells show a percentage, and which are merged."""

import io
import re
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from slopewise.errors import DataError
from slopewise.sources.files.formats.store import Store

BUILT_IN_PERCENT = ("9", "10")  # the ids of 0% and 0.00%
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')  # a % in these parts of a format is only text
_MERGE = re.compile(rb'mergeCell ref="([A-Z]+)([0-9]+):[A-Z]+([0-9]+)"')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


class Appearance(NamedTuple):
    """Rows and columns are counted from 0."""

    percentages: list[tuple[int, int]]  # row and column
    merges: list[tuple[int, int, int]]  # first row, last row and first column


def appearance_of(store: Store, sheet: str) -> Appearance:
    if store.read(0, 2) != b"PK":
        return _of_xls(store, sheet)
    try:
        with store.open() as file, ZipFile(file) as archive:
            if "xl/workbook.xml" in archive.namelist():
                return _of_xlsx(archive, sheet)
            if "content.xml" in archive.namelist():
                return _of_ods(archive, sheet)
    except (BadZipFile, KeyError, ElementTree.ParseError) as error:
        raise DataError("reader.damaged_workbook", file=store.title, cause=str(error)) from None
    return Appearance([], [])  # xlsb


def _shows_percent(format: str) -> bool:
    return "%" in _LITERAL.sub("", format)


def _of_xlsx(archive: ZipFile, sheet: str) -> Appearance:
    def find(part: str, path: str) -> list[dict[str, str]]:
        if f"xl/{part}" not in archive.namelist():
            return []
        root = ElementTree.fromstring(archive.read(f"xl/{part}"))
        return [{k.split("}")[-1]: v for k, v in e.items()} for e in root.findall(path)]

    ids = {each["name"]: each["id"] for each in find("workbook.xml", ".//{*}sheet")}
    targets = {each["Id"]: each["Target"] for each in find("_rels/workbook.xml.rels", "*")}
    xml = archive.read("xl/" + targets[ids[sheet]].lstrip("/").removeprefix("xl/"))
    formats = dict.fromkeys(BUILT_IN_PERCENT, "0%")
    formats |= {f["numFmtId"]: f["formatCode"] for f in find("styles.xml", "{*}numFmts/*")}
    styles = [formats.get(s.get("numFmtId", ""), "") for s in find("styles.xml", "{*}cellXfs/*")]
    percent = "|".join(str(i) for i, format in enumerate(styles) if _shows_percent(format))
    cell = rf'c (?=[^>]*?\bs="(?:{percent})")[^>]*?\br="([A-Z]+)([0-9]+)"'.encode()
    merges = _MERGE.findall(xml, max(xml.rfind(b"sheetData>"), 0))
    return Appearance(
        [(int(row) - 1, _column(at)) for at, row in (re.findall(cell, xml) if percent else ())],
        [(int(top) - 1, int(bottom) - 1, _column(at)) for at, top, bottom in merges],
    )


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters))) - 1


def _of_ods(archive: ZipFile, sheet: str) -> Appearance:
    found, i = Appearance([], []), 0
    tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table")
    table = {each.get(f"{_TABLE}name"): each for each in tables}[sheet]
    for row in table.iter(f"{_TABLE}table-row"):
        rows, j = range(i, i := i + int(row.get(f"{_TABLE}number-rows-repeated", 1))), 0
        for cell in row:
            columns = range(j, j := j + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
            if cell.get(_VALUE_TYPE) == "percentage":
                found.percentages.extend((r, c) for r in rows for c in columns)
            if spanned := cell.get(f"{_TABLE}number-rows-spanned"):
                found.merges.append((rows[0], rows[0] + int(spanned) - 1, columns[0]))
    return found


def _of_xls(store: Store, name: str) -> Appearance:
    import xlrd

    data = store.read(0, store.size)
    try:
        book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise DataError("reader.damaged_workbook", file=store.title, cause=str(error)) from None
    sheet = book.sheet_by_name(name)
    percent = [_shows_percent(book.format_map[xf.format_key].format_str) for xf in book.xf_list]
    cells = ((i, j) for i in range(sheet.nrows) for j in range(sheet.ncols))
    return Appearance(
        [cell for cell in cells if percent[sheet.cell_xf_index(*cell)]],
        [(top, below - 1, left) for top, below, left, _ in sheet.merged_cells],
    )
