"""How well a model predicts."""

from collections.abc import Mapping, Sequence
from typing import Any

from slopewise.errors import Note
from slopewise.language.catalogue import say
from slopewise.language.numbers import fixed, significant
from slopewise.present.document import Document, Notes, Tabular
from slopewise.present.estimates import model_line


def validation_document(
    formula: str,
    errors: Sequence[Mapping[str, Any]],
    settings: Mapping[str, Any],
    notes: Sequence[Note],
    lang: str,
) -> Document:
    table = Tabular(
        [*[say(lang, f"validate.{name}") for name in ("method", "sum_sq")], "RMSE", "R²"],
        [
            (
                say(lang, f"validate.{row['method']}", **settings),
                significant(row["sum_sq"], 6),
                significant(row["rmse"]),
                fixed(row["rsquared"]),
            )
            for row in errors
        ],
        footnotes=[
            say(lang, f"validate.meaning.{row['method']}")
            for row in errors[1:]
            if row["method"] != "k_fold"
        ],
    )
    model = model_line(formula, lang)
    return Document(say(lang, "validate.title"), lang, [model, table, Notes(notes)])
