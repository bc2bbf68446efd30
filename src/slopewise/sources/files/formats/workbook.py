"""A sheet of an xlsx, xls, xlsb or ods workbook, as the text that its cells show."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, time, timedelta
from typing import Any

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.appearance import appearance_of
from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.formats.text import CELL_BREAK, TextGrid
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import (
    is_number,
    may_be_lists,
    number_pattern,
    twofold_pattern,
)


def open_workbook(store: Store, settings: Settings) -> TextGrid:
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
        name = ""  # of the first sheet with a number in it, or else the first with anything
        rows: list[list[Any]] = []
        for each in visible if settings.sheet is None else [_named(book, settings.sheet, store)]:
            cells = _as_shown(book, each, store)
            has_number = any(is_number(str(cell)) for row in cells for cell in row if cell)
            if has_number or not rows:
                name, rows = each, cells
            if has_number:
                break
    except calamine.CalamineError as error:
        raise DataError("reader.damaged_workbook", file=store.title, cause=str(error)) from None

    data = _as_lines(rows, settings.decimal) if rows else b""
    notes: tuple[Note, ...] = ()
    if settings.sheet is None and len(visible) > 1:
        notes = (Note("reader.sheet", {"sheet": name, "count": len(visible)}),)
    return TextGrid(Store(store.title, data=data), "\t", 0, len(data), notes, "row")


def _named(book: Any, sheet: str | int, store: Store) -> str:
    names = book.sheet_names
    for matches in (
        [name for name in names if name == sheet],
        [name for name in names if name.strip().casefold() == str(sheet).casefold()],
        [name for i, name in enumerate(names, 1) if str(i) == str(sheet)],
    ):
        if matches and not (isinstance(sheet, int) and names.index(matches[0]) != sheet - 1):
            return str(matches[0])
    values = {"sheet": repr(sheet), "names": list(map(repr, names)), "count": len(names)}
    error = DataError("reader.no_sheet", file=store.title, **values)
    error.choices = [{"sheet": name} for name in names]
    raise error


class _Percent(float):
    """A number in a cell that shows 0.12 as 12%."""


def _as_shown(book: Any, name: str, store: Store) -> list[list[Any]]:
    """A sheet's rows, with percentages marked, and a merged cell's value in each of its rows."""
    with ThreadPoolExecutor(1) as pool:
        appearance = pool.submit(appearance_of, store, name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, empty_as_none=True)
    if not rows:
        return rows
    shown, height, width = appearance.result(), len(rows), len(rows[0])
    for i, j in shown.percentages:
        if i < height and j < width and type(rows[i][j]) in (float, int):
            rows[i][j] = _Percent(rows[i][j])
    for top, bottom, j in shown.merges:
        for row in rows[top + 1 : bottom + 1] if j < width else ():
            row[j] = rows[top][j]
    return rows


def _as_lines(rows: list[list[Any]], decimal: str | None) -> bytes:
    """Numbers are written so that they read back exactly, with the mark that the text has."""
    columns = list(map(_numbers_and_text, zip(*rows)))
    shown = (
        text.drop_nulls().unique() for numbers, text in columns if not _are_lists(numbers, text)
    )
    typed = pl.concat([pl.Series(dtype=pl.String), *shown])
    point, comma = (typed.str.contains(number_pattern(mark)) for mark in ".,")
    mark = decimal or ("," if (comma & ~point).any() and not (point & ~comma).any() else ".")
    cells = {}
    for j, (numbers, text) in enumerate(columns):
        cells[str(j)] = text.fill_null(numbers if mark == "." else numbers.str.replace(r"\.", ","))
    lines = io.BytesIO()
    pl.DataFrame(cells).write_csv(lines, include_header=False, separator="\t")
    return lines.getvalue()


def _are_lists(numbers: pl.Series, text: pl.Series) -> bool:
    """Answers such as 1,3 show no decimal mark."""
    return may_be_lists(filter(is_number, text.fill_null(numbers).drop_nulls().unique()))


def _numbers_and_text(column: Sequence[Any]) -> tuple[pl.Series, pl.Series]:
    column = [v if v is None or type(v) in (float, str) else _as_stored(v) for v in column]
    numbers = pl.Series([v if isinstance(v, float) else None for v in column], dtype=pl.Float64)
    text = pl.Series([v if type(v) is str else None for v in column], dtype=pl.String)
    percentages = [i for i, v in enumerate(column) if type(v) is _Percent]
    text = text.str.strip_chars().str.replace_all(r"\r\n|[\r\n]", CELL_BREAK)
    return _written(numbers, percentages), text


def _written(numbers: pl.Series, percentages: list[int]) -> pl.Series:
    """Whole numbers have no decimals, and 1.234 has a fourth, so that it cannot be thousands."""
    if percentages:
        numbers.scatter(percentages, (numbers.gather(percentages) * 100).round_sig_figs(15))
    digits = numbers.cast(pl.String)
    whole = numbers.cast(pl.Int64, strict=False)
    if len(at := (whole == numbers).arg_true()):
        digits.scatter(at, whole.gather(at).cast(pl.String))
    if len(at := digits.str.contains(twofold_pattern(".")).arg_true()):
        digits.scatter(at, digits.gather(at) + "0")
    return digits.scatter(percentages, digits.gather(percentages) + "%") if percentages else digits


def _as_stored(value: Any) -> Any:
    """A time of day and a duration are both counted in days, as the workbook stores them."""
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if type(value) is int and abs(value) < 2**53:
        return float(value)
    return value if isinstance(value, float) else str(value)
