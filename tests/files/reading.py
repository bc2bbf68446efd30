"""Shorthands for the reader's tests."""

from pathlib import Path

import numpy as np

from slopewise.language.catalogue import languages, word
from slopewise.sources.columns.codes import plain
from slopewise.sources.files import Settings, open_files, read_frame

DOSE = [3, 3, 4, 5, 6, 6, 7, 8, 8, 9]
DURATION = [9, 5, 12, 9, 14, 16, 22, 18, 24, 22]
PAIRS = list(zip(DOSE, DURATION))


def lines(template="{},{}", end="\n"):
    return "".join(template.format(*pair) + end for pair in PAIRS)


def read(path, columns=None, **options):
    """The frame, and its note in English. Every note must also have words in each language."""
    frame, notes = read_frame(path, Settings(**options), columns)
    assert len(notes) <= 1
    assert all(word(note, lang) for note in notes for lang in languages())
    return frame, "".join(word(note, "en") for note in notes).replace(Path(str(path)).name, "FILE")


def load(path, columns, labels=(), max_rows=None, **options):
    """Each column's values as a fit gets them, and the chunks they came in."""
    table = open_files(path, Settings(**options))
    chunks = [partition.load() for partition in table.partitions(columns, labels, max_rows)]
    values = {name: [v for c in chunks for v in _listed(c.columns[name])] for name in columns}
    values |= {name: [v for c in chunks for v in _listed(c.labels[name])] for name in labels}
    return values, chunks


def _listed(column):
    if column.kind == "text":
        levels = [plain(level) for level in column.levels]
        return [None if code < 0 else levels[code] for code in column.values]
    return [None if np.isnan(value) else value for value in column.values.tolist()]
