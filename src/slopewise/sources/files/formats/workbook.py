"""A sheet of an xlsx, xls, xlsb or ods workbook, as the text that its cells show."""

import io
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, time, timedelta
from itertools import chain
from typing import Any

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.appearance import appearance_of
from slopewise.sources.files.formats.source import in_parallel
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
        columns: list[list[Any]] = []
        for each in visible if settings.sheet is None else [_named(book, settings.sheet, store)]:
            cells = _as_shown(book, each, store)
            has_number = any(is_number(str(cell)) for row in zip(*cells) for cell in row if cell)
            if has_number or not columns:
                name, columns = each, cells
            if has_number:
                break
    except calamine.CalamineError as error:
        raise DataError("reader.damaged_workbook", file=store.title, cause=str(error)) from None

    data = _as_lines(columns, settings.decimal) if columns else b""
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
    """A sheet's columns, with percentages marked, and a merged cell's value in each of its rows."""
    with ThreadPoolExecutor(1) as pool:
        appearance = pool.submit(appearance_of, store, name)
        columns = _columns_of(book.get_sheet_by_name(name, load_merged_cells=False))
    if not columns:
        return columns
    shown, height, width = appearance.result(), len(columns[0]), len(columns)
    for i, j in shown.percentages:
        if i < height and j < width and type(columns[j][i]) in (float, int):
            columns[j][i] = _Percent(columns[j][i])
    for top, bottom, j in shown.merges:
        for i in range(top + 1, min(bottom + 1, height)) if j < width else ():
            columns[j][i] = columns[j][top]
    return columns


def _columns_of(sheet: Any) -> list[list[Any]]:
    """From cell A1 on. To keep a list for each row would set off the garbage collector."""
    if sheet.end is None:
        return []
    height, width = (last + 1 for last in sheet.end)
    rows = sheet.iter_rows(empty_as_none=True)
    used = len(first := next(rows))  # calamine leaves out the empty columns on the left
    cells = [*first, *chain.from_iterable(rows)]
    above = [None] * (height - len(cells) // used)
    left = [[None] * height for _ in range(width - used)]
    return [*left, *(above + cells[j::used] for j in range(used))]


def _as_lines(values: list[list[Any]], decimal: str | None) -> bytes:
    """Numbers are written so that they read back exactly, with the mark that the text has."""
    columns = list(in_parallel(_numbers_and_text, values))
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
    if not text.str.contains(",", literal=True).any():
        return False
    return may_be_lists(filter(is_number, text.fill_null(numbers).drop_nulls().unique()))


def _numbers_and_text(column: list[Any]) -> tuple[pl.Series, pl.Series]:
    """Each is null where the other has the cell. `column` is left with only its numbers."""
    words: list[str | None] = [None] * len(column)
    percentages = []
    for i in [i for i, value in enumerate(column) if type(value) is not float]:
        kind = type(value := column[i])
        if kind is _Percent:
            percentages.append(i)
        elif kind is time or kind is timedelta:
            column[i] = _in_days(value)
        elif kind is int and abs(value) < 2**53:
            column[i] = float(value)
        elif value is not None:
            column[i], words[i] = None, str(value)
    text = pl.Series(words, dtype=pl.String).str.strip_chars()
    numbers = _written(pl.Series(column, dtype=pl.Float64), percentages)
    return numbers, text.str.replace_all(r"\r\n|[\r\n]", CELL_BREAK)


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


def _in_days(value: time | timedelta) -> float:
    """A time of day or a duration, as the workbook stores it."""
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    return value / timedelta(days=1)
