"""A sheet of an xlsx, xls, xlsb or ods workbook, as rows of cells."""

import re
from datetime import timedelta
from typing import Any

from slopewise.errors import DataError, Note
from slopewise.sources.files.grid import GridSource
from slopewise.sources.files.options import Settings
from slopewise.sources.files.records import Row
from slopewise.sources.files.source import Source
from slopewise.sources.files.spelling import marks_in, twofold_pattern
from slopewise.sources.files.store import Store

_TWOFOLD = re.compile(twofold_pattern("."))
SECONDS_A_DAY = 86400


def open_workbook(store: Store, options: Settings) -> Source:
    import python_calamine as calamine

    try:
        with store.unchanged(), store.open() as file:
            book = calamine.CalamineWorkbook.from_filelike(file)
        visible = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == calamine.SheetVisibleEnum.Visible
            and sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        name, values = "", []
        for name in visible if options.sheet is None else [_named(book, options.sheet, store)]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if values := sheet.to_python(skip_empty_area=False):
                break
    except calamine.CalamineError as error:
        raise DataError(
            f"{store.title} cannot be read as a workbook ({error}). "
            "It may be truncated, locked by a password, or some other kind of file."
        ) from None

    notes = []
    if options.sheet is None and len(visible) > 1:
        notes.append(Note("reader.sheet", {"sheet": name, "count": len(visible)}))
    typed = marks_in(cell.strip() for row in values for cell in row if type(cell) is str)
    mark = options.decimal or ("," if typed == {","} else ".")
    rows = [Row(i, [_cell(value, mark) for value in row]) for i, row in enumerate(values, 1)]
    source = GridSource(store, rows, options, notes, unit="row")
    source.marks = typed  # a number in a cell says nothing of how numbers are typed as text
    return source


def _named(book: Any, sheet: str | int, store: Store) -> str:
    names = book.sheet_names
    for matches in (
        [name for name in names if name == sheet],
        [name for name in names if name.strip().casefold() == str(sheet).casefold()],
        [name for i, name in enumerate(names, 1) if str(i) == str(sheet)],
    ):
        if matches and not (isinstance(sheet, int) and names.index(matches[0]) != sheet - 1):
            return str(matches[0])
    raise DataError(
        f"{store.title} has no sheet {sheet!r}. Set sheet (--sheet) to one of "
        f"{', '.join(map(repr, names))}, or to a number from 1 to {len(names)}."
    )


def _cell(value: Any, mark: str) -> str:
    """A value as text that reads back as exactly that value."""
    if isinstance(value, timedelta):
        value = value.total_seconds() / SECONDS_A_DAY
    if not isinstance(value, float):
        return str(value).strip()
    if value.is_integer() and abs(value) < 1e18:
        return str(int(value))
    text = repr(value)
    return (text + "0" if _TWOFOLD.match(text) else text).replace(".", mark)
