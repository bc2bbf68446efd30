"""A study's data as the reader gives it, with the user's edits, scales and filters checked."""

import html
import io
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

import slopewise as sw
from slopewise import scratch
from slopewise.app.sources import File, Grid, number_in
from slopewise.app.spelling import quoted, spelled
from slopewise.app.study import Scale, Study
from slopewise.app.words import message_of, notes, words
from slopewise.typing import Lang

MOST_LEVELS = 60  # that are offered in a list


@dataclass(frozen=True, eq=False)
class Sheet:
    """What the page knows of the data."""

    frame: pl.DataFrame = field(default_factory=pl.DataFrame)
    notes: Sequence[str] = ()
    choices: Sequence[Mapping[str, Any]] = ()  # the answers, if the reader has a question
    problems: Mapping[Any, str] = field(default_factory=dict)  # by the place of their cause
    reliabilities: Mapping[str, str] = field(default_factory=dict)  # HTML, by scale
    scales: Sequence[str] = ()
    labelled: Sequence[str] = ()  # columns that were read as codes, though their values have labels
    _levels: dict[str, list[Any]] = field(default_factory=dict, init=False)

    @cached_property
    def kinds(self) -> dict[str, pl.DataType]:
        return dict.fromkeys(self.scales, pl.Float64()) | dict(self.frame.schema)

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.frame.columns, *self.scales]))

    def is_number(self, name: str) -> bool:
        return name in self.kinds and self.kinds[name].is_numeric()

    def value_of(self, name: str, text: str) -> float | str | None:
        """What was typed for a column, if it is usable. Sums have no columns, and take numbers."""
        return number_in(text) if self.is_number(name) or not self.columns else text.strip() or None

    def levels(self, name: str) -> list[Any]:
        """A column's distinct values, or none if they are too many to choose from."""
        if name not in self._levels:
            column = self.frame.get_column(name, default=pl.Series()).drop_nulls()
            is_few = column.dtype != pl.Null and column.head(1000).n_unique() <= MOST_LEVELS
            found: Any = column.unique().sort() if is_few and not column.dtype.is_temporal() else []
            self._levels[name] = list(found) if len(found) <= MOST_LEVELS else []
        return self._levels[name]


def read(source: File | Grid, options: Mapping[str, Any], lang: Lang) -> Sheet:
    """The reader takes a path, so the bytes are on disk for just as long as it reads them."""
    if isinstance(source, Grid) and len(source.rows) == 1:
        return Sheet()
    with scratch.folder() as folder, notes() as heard:
        path = folder / (re.sub(r'[<>:"|?*\\\x00-\x1f]', "_", base_name(source)).strip(". ") or "_")
        path.write_bytes(source.contents)

        def plain(text: str) -> str:
            return text.replace(f"{folder}{os.sep}", "")

        try:
            frame = sw.read(path, lang=lang, **options)
        except sw.SlopewiseError as error:
            return Sheet(choices=error.choices, problems={"source": plain(message_of(error, lang))})
        said = [plain(note) for note in heard]
        return Sheet(frame, said, labelled=_labelled(path, frame, options))


def _labelled(path: Path, frame: pl.DataFrame, options: Mapping[str, Any]) -> list[str]:
    """Asked for as text, the codes of an SPSS or Stata file give their labels, if they have any."""
    numbers = [name for name, kind in frame.schema.items() if kind.is_numeric()]
    if numbers and path.suffix.lower() in (".sav", ".dta"):
        as_text: dict[str, Any] = {**options, "text": numbers, "numbers": None}
        with suppress(sw.SlopewiseError):
            kinds = sw.read(path, columns=numbers, **as_text).schema
            return [name for name in numbers if kinds[name] == pl.Enum]
    return []


def base_name(source: File | Grid) -> str:
    return Path(source.name).name[-80:]


def prepared(sheet: Sheet, study: Study, lang: Lang) -> Sheet:
    """The sheet after the edits. Each scale and filter is tried alone, to find whose a fault is."""
    if sheet.problems or not sheet.frame.width:
        return sheet
    frame, problems, reliabilities = sheet.frame, dict[Any, str](), {}
    for (row, name), text in study.edits.items():
        try:
            frame = frame.with_columns(_edited(frame, row, name, text))
        except (ValueError, pl.exceptions.PolarsError):
            problems[row, name] = words(lang, "cell.unfit", text=text, row=row + 1, name=name)
    for scale in study.scales:
        try:
            reliabilities[scale.name] = _reliability(frame, scale, lang)
        except sw.SlopewiseError as error:
            problems[scale] = message_of(error, lang)
    define = study.preparation.get("define")
    for each in () if problems else study.filters:
        try:
            counted = [f"ifelse(is.na({quoted(each.column)}), 0, 1)"]  # any kind of column has this
            sw.describe(frame, counted, define=define, subset=each.condition)
        except sw.SlopewiseError as error:
            problems[each] = message_of(error, lang)
    names = [scale.name for scale in study.scales]
    return replace(sheet, frame=frame, problems=problems, reliabilities=reliabilities, scales=names)


def _reliability(frame: pl.DataFrame, scale: Scale, lang: Lang) -> str:
    """As HTML. It raises only if the scale cannot be scored, and not if just its α is undefined."""
    sw.describe(frame, [scale.name], define={scale.name: scale.expression})
    for name in scale.items:
        item = frame.get_column(name, default=pl.Series(dtype=pl.Int64))
        if outside := item.filter(~item.is_between(scale.lowest, scale.highest)).head(1).to_list():
            raise sw.DataError("app.scale.out_of_range", name=name, value=spelled(outside[0]))
    try:
        return sw.reliability(frame, scale.scored, lang=lang).to_html(fragment=True)
    except sw.SlopewiseError as error:
        return html.escape(message_of(error, lang))


def _edited(frame: pl.DataFrame, row: int, name: str, text: str) -> pl.Series:
    """The column with one cell changed. A column that is not there yet starts empty."""
    empty = pl.repeat(None, frame.height, dtype=pl.Int64, eager=True).alias(name)
    column = frame.get_column(name, default=empty)
    value: Any = text or None
    if text and column.dtype.is_numeric():
        if (value := number_in(text)) is None:
            raise ValueError(text)
        is_whole = isinstance(value, int) and column.dtype.is_integer()
        column = column.cast(pl.Int64 if is_whole else pl.Float64)
    elif text and column.dtype == pl.Boolean:
        value = bool(["false", "true"].index(text.lower()))
    elif text and column.dtype == pl.Date:
        value = date.fromisoformat(text)
    elif text and column.dtype == pl.Datetime:
        value = datetime.fromisoformat(text)
    cell = pl.Series([value]).cast(column.dtype)
    return pl.concat([column[:row], cell, column[row + 1 :]], rechunk=True)[: frame.height]


class DataFile(NamedTuple):
    """The file that the shown code reads."""

    name: str
    reading: Mapping[str, Any]
    is_users: bool


def data_file(study: Study, sheet: Sheet) -> DataFile:
    assert isinstance(study.source, File | Grid)
    if not study.edits:
        return DataFile(study.source.name, study.reading, study.source.is_users)
    stem, kinds = Path(study.source.name).stem, sheet.frame.schema
    text = [name for name, kind in kinds.items() if kind == pl.String]
    stated: dict[str, Any] = {"text": text} if text else {}
    if any(not kind.is_numeric() and kind != pl.String for kind in kinds.values()):
        return DataFile(f"{stem}-edited.parquet", stated, False)  # CSV has no order of levels
    stated |= {"header": 1, "decimal": ".", "totals": "keep"}
    return DataFile(f"{stem}-edited.csv", stated, False)


def data_bytes(study: Study, sheet: Sheet) -> bytes:
    assert isinstance(study.source, File | Grid)
    if not study.edits:
        return study.source.contents
    buffer = io.BytesIO()
    if data_file(study, sheet).name.endswith(".csv"):
        sheet.frame.write_csv(buffer, include_bom=True)
    else:
        sheet.frame.write_parquet(buffer)
    return buffer.getvalue()
