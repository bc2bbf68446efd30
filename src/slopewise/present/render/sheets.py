"""A document's tables for a spreadsheet: numbers at full precision, and text that cannot run."""

import csv
import datetime
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple

from slopewise import scratch
from slopewise.errors import LimitError, OptionError
from slopewise.language.catalogue import say, word
from slopewise.language.characters import visible, width
from slopewise.language.numbers import Number
from slopewise.present.document import Document, Facts, Heading, Notes, Tabular

# A spreadsheet runs a cell that starts like this, unless the whole cell is a number.
FORMULA = r"^\s*[=+\-@]"
NUMERAL = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_MOST_ROWS, _MOST_COLUMNS = 1_048_576, 16_384
_FIRST_YEAR = 1900  # of a workbook's dates; an earlier one is written as text


class WorkbookSheet(NamedTuple):
    name: str
    header: Sequence[str]
    rows: Iterable[Sequence[Any]]


def sheets_of(document: Document) -> list[WorkbookSheet]:
    """Each table, grid of facts and list of notes, named by its caption or its heading."""
    sheets: list[WorkbookSheet] = []
    heading, lang = "", document.lang
    for block in document.blocks:
        match block:
            case Heading(text):
                heading = text
            case Tabular():
                name = block.caption or heading or say(lang, "document.table", n=len(sheets) + 1)
                header, *rows = _with_columns_of_stars([block.flat_header, *block.rows])
                cells = [*map(_values, [*rows, *zip(block.footnotes)])]
                sheets.append(WorkbookSheet(name, header, cells))
            case Facts(items):
                sheets.append(WorkbookSheet(say(lang, "document.facts"), (), map(_values, items)))
            case Notes(items):
                notes = [[word(item, lang)] for item in items]
                sheets.append(WorkbookSheet(say(lang, "document.notes"), (), notes))
    if not any(isinstance(block, Tabular | Facts) for block in document.blocks):
        raise OptionError("writing.no_table")
    return sheets


def _with_columns_of_stars(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    """Stars move to a column of their own, so that the numbers beside them stay numbers."""
    columns: list[Sequence[str]] = []
    for column in zip(*rows):
        marks = [cell.mark if isinstance(cell, Number) else "" for cell in column]
        columns += [column, marks] if any(marks) else [column]
    return list(zip(*columns)) or [()]


def _values(row: Sequence[str]) -> list[str | float]:
    return [cell.value if isinstance(cell, Number) else cell for cell in row]


def to_csv(document: Document) -> str:
    """The sheets one under another, with a blank line between them."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    for place, sheet in enumerate(sheets_of(document)):
        if place:
            writer.writerow([])
        writer.writerows(map(_csv_cell, row) for row in _all_rows(sheet))
    return text.getvalue()


def inert(text: str) -> str:
    """Text for a CSV cell: what would be run as a formula gets the apostrophe that marks text."""
    text = visible(text)
    return "'" + text if re.match(FORMULA, text) and not re.match(NUMERAL, text) else text


def _csv_cell(cell: str | float) -> str | float:
    if isinstance(cell, str):
        return inert(cell)
    return cell if isfinite(cell) else ""


def _all_rows(sheet: WorkbookSheet) -> Iterator[Sequence[Any]]:
    return chain([sheet.header] if sheet.header else [], sheet.rows)


def write_workbook(sheets: Iterable[WorkbookSheet], path: Path) -> None:
    """Rows go to disk as they come, by way of the folder of `path`."""
    with scratch.folder(path.parent) as folder, _workbook(path, folder) as book:
        formats = {
            "header": book.add_format({"bold": True, "bottom": 1}),
            "date": book.add_format({"num_format": "yyyy-mm-dd"}),
            "datetime": book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        }
        for sheet in sheets:
            page = book.add_worksheet(_free_name(sheet.name, [*book.sheetnames]))
            rows = _all_rows(sheet)
            first = list(islice(rows, 200))
            for j, cells in enumerate(_column_widths(first)):
                page.set_column(j, j, cells)
            if sheet.header:
                page.freeze_panes(1, 0)
            for i, row in enumerate(chain(first, rows)):
                if i >= _MOST_ROWS or len(row) > _MOST_COLUMNS:
                    raise LimitError(
                        "writing.sheet_too_large", rows=_MOST_ROWS, columns=_MOST_COLUMNS
                    )
                style = formats["header"] if sheet.header and i == 0 else None
                for j, cell in enumerate(row):
                    _write_cell(page, i, j, cell, style or formats.get(type(cell).__name__))


@contextmanager
def _workbook(path: Path, folder: Path) -> Iterator[Any]:
    import xlsxwriter

    options = {"constant_memory": True, "remove_timezone": True, "tmpdir": folder}
    try:
        with xlsxwriter.Workbook(path, options) as book:
            yield book
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the system's own error, as for a full disk


def _write_cell(page: Any, i: int, j: int, cell: Any, style: Any) -> None:
    if isinstance(cell, bool):
        page.write_boolean(i, j, cell)
    elif isinstance(cell, float) and not isfinite(cell):
        return
    elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):
        page.write_number(i, j, cell)
    elif isinstance(cell, datetime.date) and cell.year >= _FIRST_YEAR:
        page.write_datetime(i, j, cell, style)
    elif cell is not None and cell != "":
        text = visible(str(cell))
        if text.startswith("<r>") and text.endswith("</r>"):  # xlsxwriter would take it for XML.
            page.write_rich_string(i, j, text[:1], text[1:2], text[2:])
        else:
            page.write_string(i, j, text, style)


def _column_widths(rows: list[Sequence[Any]]) -> list[int]:
    widths = [12] * max(map(len, rows), default=0)
    for row in rows:
        for j, cell in enumerate(row):
            if cell is not None and not isinstance(cell, float):
                widths[j] = max(widths[j], min(width(str(cell)) + 2, 60))
    return widths


def _free_name(wanted: str, taken: list[str]) -> str:
    """Excel wants at most 31 characters, none of []:*?/\\, and no name twice in any case."""
    stem = re.sub(r"[\[\]:*?/\\]", " ", visible(wanted))[:26].strip(" '") or "Sheet"
    names = chain([stem], (f"{stem} {n}" for n in range(2, len(taken) + 3)))
    return next(name for name in names if name.lower() not in map(str.lower, taken))
