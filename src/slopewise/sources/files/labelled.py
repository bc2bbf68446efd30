"""SPSS and Stata files, whose value labels become declared levels."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from slopewise.errors import DataError, Note, require
from slopewise.sources.files.options import Settings
from slopewise.sources.files.source import Source
from slopewise.sources.files.store import Store
from slopewise.sources.files.typed import TypedSource


def open_labelled(store: Store, form: str, options: Settings) -> Source:
    readstat = require("pyreadstat", "spss", f"Reading the {form} file {store.title}")
    read = readstat.read_sav if form == "SPSS" else readstat.read_dta
    try:
        with store.unchanged(), store.open() as file:
            frame, details = read(file, output_format="polars", encoding=options.encoding)
    except (readstat.ReadstatError, readstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            f"{store.title} cannot be read as {form} ({error}). It may be truncated, "
            "or need its encoding (--encoding) stated."
        ) from None

    remarks = {}
    for name, labels in details.variable_value_labels.items():
        used = set(frame[name].drop_nulls().unique()) - {""}
        if used and used <= labels.keys():
            frame = frame.with_columns(_labelled(frame[name], labels))
            remarks[name] = Note("reader.value_labels", {"columns": [name]})
        elif used & labels.keys():
            remarks[name] = Note("reader.partly_labelled", {"columns": [name]})
    source = TypedSource(store, form, frame)
    source.remarks = remarks
    return source


def _labelled(codes: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """Labels in the order of their codes. Codes that share a label stay apart."""
    uses = Counter(labels.values())
    own = [code for code in labels if isinstance(code, str) == (codes.dtype == pl.String)]
    levels = {
        code: labels[code] if uses[labels[code]] == 1 else f"{labels[code]} ({code})"
        for code in sorted(own)
    }
    values = [levels.get(code) for code in codes.to_list()]
    return pl.Series(codes.name, values, pl.Enum(list(levels.values())))
