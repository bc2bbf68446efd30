"""SPSS and Stata files, with the labels of their variables and values."""

import codecs
import re
from datetime import date

import polars as pl

from slopewise.errors import DataError, Note, require
from slopewise.sources.files.formats.source import CellSource, ValueLabels
from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.formats.typed import TypedSource
from slopewise.sources.files.options import Settings
from slopewise.sources.names import caseless

# Stata counts these from 1960: how many a year has, and how long each is.
STATA_PERIODS = {"w": (52, 7, "d"), "m": (12, 1, "mo"), "q": (4, 3, "mo"), "h": (2, 6, "mo")}


def open_labelled(store: Store, form: str, settings: Settings) -> CellSource:
    purpose = Note("reader.to_read_format", {"form": form, "file": store.title})
    readstat = require("pyreadstat", "spss", purpose)
    read = readstat.read_sav if form == "SPSS" else readstat.read_dta
    encoding = settings.encoding and _iconv_name(settings.encoding)
    try:
        with store.unchanged(), store.open() as file:
            frame, details = read(file, output_format="polars", encoding=encoding)
    except (readstat.ReadstatError, readstat.PyreadstatError, UnicodeError) as error:
        values = {"file": store.title, "form": form, "cause": str(error)}
        raise DataError("reader.damaged_labelled", **values) from None
    kept = {*map(caseless, settings.numbers)}
    kept |= {caseless(name) for name, known in settings.fitted.items() if known.kind == "number"}
    for name, format in details.original_variable_types.items():
        if frame[name].dtype.is_numeric() and caseless(name) not in kept:
            frame = frame.with_columns(_as_dates(frame[name], format or ""))
    source = TypedSource(store, form, frame)
    source.labels = {name: text for name, text in details.column_names_to_labels.items() if text}
    source.value_labels = {
        name: ValueLabels(
            labels,
            frozenset(frame[name].drop_nulls().unique()) - {""},
            details.variable_measure.get(name) == "scale",
        )
        for name, labels in details.variable_value_labels.items()
    }
    return source


def _as_dates(counts: pl.Series, format: str) -> pl.Series:
    """The first day of each period, if the format shows one. ReadStat converts only plain days."""
    if re.match("QYR|MOYR|WKYR", format):  # SPSS counts seconds from the Gregorian calendar's eve
        return (counts // 86_400 + (date(1582, 10, 14) - date(1970, 1, 1)).days).cast(pl.Date)
    if not (unit := re.match("%-?t([wmqh])", format)):
        return counts
    in_year, length, step = STATA_PERIODS[unit[1]]
    count = pl.lit(counts.cast(pl.Int64, strict=False))
    later = (count % in_year * length).cast(pl.String) + step
    return pl.select(
        pl.date(1960 + count // in_year, 1, 1).dt.offset_by(later).alias(counts.name)
    ).to_series()


def _iconv_name(encoding: str) -> str:
    """ReadStat decodes with iconv, which knows few of Python's names."""
    name = codecs.lookup(encoding).name.upper().replace("_", "-").removesuffix("-SIG")
    return name.replace("ISO8859", "ISO-8859").replace("MAC-ROMAN", "MACINTOSH")
