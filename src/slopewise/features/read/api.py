"""Read a file as the models would."""

import warnings
from collections.abc import Sequence
from typing import Unpack

import polars as pl

from slopewise.arguments import chosen_language, public
from slopewise.sources.files import Settings, read_frame
from slopewise.typing import DataOptions, Lang, Paths


class ReadNote(UserWarning):
    """What `read` decided about a file that was not plain."""


@public
def read(
    path: Paths,
    columns: Sequence[str] | None = None,
    *,
    lang: Lang | None = None,
    **options: Unpack[DataOptions],
) -> pl.DataFrame:
    """Read text, a workbook, Parquet, Arrow, JSON Lines, SPSS or Stata, just as a fit would.

    Whatever had to be decided, such as the encoding or a total row left out, is given as a
    `ReadNote` warning.

    Args:
        path: a file, a glob, or a list of them.
        columns: the columns to read; by default, all. Names match as in a formula, across Unicode
            forms and letter case.
        lang: the language of errors and warnings.
        options: `subset` and `define`, as in `ols`; and what to assume of the file, in place of
            what the reader would decide.

    Returns:
        A polars frame.

    Example:
        >>> sw.read("examples/dose.csv").columns
        ['dose', 'duration']
    """
    stated = None
    if options:  # a plain call waits for neither the models' modules nor the catalogues
        from slopewise.features.inputs import read_options

        stated = read_options(options)
    if options.get("subset") is None and options.get("define") is None:
        frame, notes = read_frame(path, stated or Settings(), columns)
    else:
        from slopewise.features.read.prepared import read_prepared

        frame, notes = read_prepared(path, stated or Settings(), columns, options)
    for note in notes:
        from slopewise.language.catalogue import word

        warnings.warn(word(note, chosen_language()), ReadNote, stacklevel=3)
    return frame
