"""Predictions as the table that the library gives."""

import warnings
from typing import Any

from slopewise.arguments import chosen_language
from slopewise.features.predict.request import PredictionRequest
from slopewise.language.catalogue import word
from slopewise.present.tables import table_of
from slopewise.sources.frames import is_a

USERS_FRAME = 4  # counted outwards from here, through `Fit.predict` and its check of keywords


def predictions_table(request: PredictionRequest, new: object, pandas: bool) -> Any:
    """The table is of the same library as the new rows, or else as the fitted ones."""
    found = request.run()
    for note in request.notes:
        warnings.warn(str(word(note, chosen_language())), stacklevel=USERS_FRAME)
    index = request.table.index
    is_polars = any(is_a(new, "polars", name) for name in ("DataFrame", "LazyFrame", "Series"))
    return table_of(
        request.columns_of(found), index is not None or (pandas and not is_polars), index
    )
