"""Read a file as the models would."""

import warnings
from collections.abc import Sequence
from typing import Unpack

import polars as pl

from slopewise.arguments import chosen_language, public
from slopewise.sources.files import Paths, ReadOptions, Settings, read_frame


class ReadNote(UserWarning):
    """What `read` decided about a file that was not plain."""


@public
def read(
    path: Paths, columns: Sequence[str] | None = None, **options: Unpack[ReadOptions]
) -> pl.DataFrame:
    """Read text, a workbook, Parquet, Arrow, JSON Lines, SPSS or Stata into a polars frame.

    Names in `columns` and `text` match as in a formula, across Unicode forms and letter case.
    Whatever had to be decided, such as the encoding or a total row left out, is given as a
    `ReadNote` warning. These options overrule it: encoding, sep, decimal, na, sheet, header,
    transpose, dayfirst, date_format, latest_year, text, numbers and totals.
    """
    stated = None
    if options:  # a plain call waits for neither the models' modules nor the catalogues
        from slopewise.features.inputs import read_options

        stated = read_options(options)
    frame, notes = read_frame(path, stated or Settings(), columns)
    for note in notes:
        from slopewise.language.catalogue import word

        warnings.warn(word(note, chosen_language()), ReadNote, stacklevel=3)
    return frame
