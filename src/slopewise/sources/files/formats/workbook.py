"""A sheet of an xlsx, xls, xlsb or ods workbook, as the text that its cells show."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import Any

import polars as pl

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.appearance import appearance_of
from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.formats.text import CELL_BREAK, Grid
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import is_number, number_pattern, twofold_pattern


def open_workbook(store: Store, settings: Settings) -> Grid:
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
            sheet = book.get_sheet_by_name(each, load_merged_cells=False)
            cells = sheet.to_python(skip_empty_area=False, empty_as_none=True)
            has_number = any(is_number(str(cell)) for row in cells for cell in row if cell)
            if has_number or not rows:
                name, rows = each, cells
            if has_number:
                break
    except calamine.CalamineError as error:
        raise DataError("reader.damaged_workbook", file=store.title, cause=str(error)) from None

    if rows:
        _as_shown(rows, store, name)
    data = _as_lines(rows, settings.decimal) if rows else b""
    notes: tuple[Note, ...] = ()
    if settings.sheet is None and len(visible) > 1:
        notes = (Note("reader.sheet", {"sheet": name, "count": len(visible)}),)
    return Grid(Store(store.title, data=data), "utf-8", "\t", 0, len(data), notes, "row")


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


def _as_shown(rows: list[list[Any]], store: Store, sheet: str) -> None:
    """Mark the percentages, and give a merged cell's value to each of its rows."""
    shown, height, width = appearance_of(store, sheet), len(rows), len(rows[0])
    for i, j in shown.percentages:
        if i < height and j < width and type(rows[i][j]) in (float, int):
            rows[i][j] = _Percent(rows[i][j])
    for top, bottom, j in shown.merges:
        for row in rows[top + 1 : bottom + 1] if j < width else ():
            row[j] = rows[top][j]


def _as_lines(rows: list[list[Any]], decimal: str | None) -> bytes:
    """Numbers are written so that they read back exactly, with the mark that the text has."""
    columns = [_numbers_and_text(column) for column in zip(*rows)]
    typed = pl.concat([text for _, text in columns]).drop_nulls().unique()
    point, comma = (typed.str.contains(number_pattern(mark)) for mark in ".,")
    mark = decimal or ("," if (comma & ~point).any() and not (point & ~comma).any() else ".")
    cells = {
        str(j): text.fill_null(numbers.str.replace(".", mark, literal=True))
        for j, (numbers, text) in enumerate(columns)
    }
    return pl.DataFrame(cells).write_csv(include_header=False, separator="\t").encode()


def _numbers_and_text(column: tuple[Any, ...]) -> tuple[pl.Series, pl.Series]:
    usual = Counter(map(type, column[:: len(column) // 50 + 1])).most_common(1)[0][0]
    usual = usual if usual in (float, str, date) else type(None)
    # polars takes the cells of the usual type at once, and only the others go one by one.
    others = {i: _as_stored(v) for i, v in enumerate(column) if type(v) is not usual}
    common = list(column)
    for i in others:
        common[i] = None
    numbers = pl.Series(common if usual is float else [None] * len(column), dtype=pl.Float64)
    text = pl.Series(common if usual is not float else [None] * len(column)).cast(pl.String)
    for series, kind in ((numbers, float), (text, str)):
        if own := {i: v for i, v in others.items() if isinstance(v, kind)}:
            series.scatter(list(own), list(own.values()))
    percentages = [i for i, v in others.items() if type(v) is _Percent]
    value, is_percent = pl.lit(numbers), pl.int_range(len(column)).is_in(percentages)
    value = pl.when(is_percent).then((value * 100).round_sig_figs(15)).otherwise(value)
    whole = pl.when(value == value.round()).then(value.cast(pl.Int64, strict=False))
    digits = pl.coalesce(whole.cast(pl.String), value.cast(pl.String))
    is_twofold = digits.str.contains(twofold_pattern("."))  # 1.234 could be thousands
    suffix = pl.when(is_twofold).then(pl.lit("0")), pl.when(is_percent).then(pl.lit("%"))
    numbers = pl.select(digits + pl.concat_str(suffix, ignore_nulls=True)).to_series()
    return numbers, text.str.strip_chars().str.replace_all(r"\r\n|[\r\n]", CELL_BREAK)


def _as_stored(value: Any) -> Any:
    """A time of day and a duration are both counted in days, as the workbook stores them."""
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if type(value) is int and abs(value) < 2**53:
        return float(value)
    return value if value is None or isinstance(value, float) else str(value)
