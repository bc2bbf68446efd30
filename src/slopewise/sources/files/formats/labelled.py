"""SPSS and Stata files, with the labels of their variables and values."""

import codecs

from slopewise.errors import DataError, Note, require
from slopewise.sources.files.formats.source import CellSource, ValueLabels
from slopewise.sources.files.formats.store import Store
from slopewise.sources.files.formats.typed import TypedSource
from slopewise.sources.files.options import Settings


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


def _iconv_name(encoding: str) -> str:
    """ReadStat decodes with iconv, which knows few of Python's names."""
    name = codecs.lookup(encoding).name.upper().replace("_", "-").removesuffix("-SIG")
    return name.replace("ISO8859", "ISO-8859").replace("MAC-ROMAN", "MACINTOSH")
