"""Average slopes and adjusted means, as a table."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from slopewise.design.levels import name_of, plain_level
from slopewise.errors import Note
from slopewise.features.effects.compute.estimates import SLOPE, EffectTable
from slopewise.inference.estimate import Estimate
from slopewise.language.catalogue import say, word
from slopewise.language.numbers import column, significant
from slopewise.present.document import Document, Notes, Tabular
from slopewise.present.estimates import HeadedColumns, covariance_name, estimate_columns, model_line
from slopewise.present.terms import labelled

# The notes without which a table of means cannot be read. They stand under it, as in a paper.
_ON_METHOD = ("effects.held", "effects.balanced", "effects.observed", "effects.adjusted.")


def effects_document(estimate: Estimate, table: EffectTable, lang: str, alpha: float) -> Document:
    blocks = _with_notes(effects_table(estimate, table, lang, alpha), table.notes, lang)
    model = model_line(estimate.plan.formula, lang)
    return Document(title_of(estimate, table, lang), lang, [model, *blocks])


def _with_notes(table: Tabular, notes: Sequence[Note], lang: str) -> tuple[Tabular, Notes]:
    method = [note for note in notes if note.code.startswith(_ON_METHOD)]
    footnotes = (*table.footnotes, *(word(note, lang) for note in method))
    return table.changed(footnotes=footnotes), Notes(n for n in notes if n not in method)


def effects_table(
    estimate: Estimate, table: EffectTable, lang: str, alpha: float, caption: str = ""
) -> Tabular:
    numbers = table.numbers(alpha)
    columns: HeadedColumns = []
    if table.terms:
        headings = say(lang, "effects.variable"), say(lang, "effects.contrast")
        slope = say(lang, "effects.slope")
        terms = [
            (labelled(estimate, name), slope if change == SLOPE else change)
            for name, change in table.terms
        ]
        columns += zip(headings, zip(*terms))
    columns += [(labelled(estimate, name), key_labels(table, name, lang)) for name in table.keys]
    figures, errors = _figures(estimate, numbers, f"effects.{kind_of(table)}_estimate", lang, alpha)
    columns += figures
    footnotes = [errors]
    if table.back_transform is not None:
        plain = column(numbers["back_transformed"], 4)
        columns.append((say(lang, "effects.back_transformed"), plain))
        footnotes.insert(0, say(lang, "effects.turned_back", response=response_of(estimate)))
    if table.terms:
        footnotes.insert(0, say(lang, "effects.meaning", response=response_of(estimate)))
    return Tabular.of_columns(columns, caption=caption, footnotes=footnotes)


def pairs_document(
    estimate: Estimate, pairs: Mapping[str, Any], notes: Sequence[Note], lang: str, alpha: float
) -> Document:
    figures, errors = _figures(estimate, pairs, "effects.difference", lang, alpha)
    contrasts = say(lang, "effects.contrast"), pairs["contrast"]
    table = Tabular.of_columns([contrasts, *figures], footnotes=[errors])
    title = say(lang, "effects.pairs_title", response=response_of(estimate))
    return Document(
        title, lang, [model_line(estimate.plan.formula, lang), *_with_notes(table, notes, lang)]
    )


def contrast_labels(means: EffectTable, pairs: Sequence[tuple[int, int]]) -> list[str]:
    """Labels such as `B - A`. A column that has one value in all the means is left out."""
    varying = [_value_labels(means, name) for name, own in means.keys.items() if len(set(own)) > 1]
    names = [" ".join(row) for row in zip(*varying)]
    return [f"{names[later]} - {names[earlier]}" for later, earlier in pairs]


def _figures(
    estimate: Estimate, numbers: Mapping[str, Any], heading: str, lang: str, alpha: float
) -> tuple[HeadedColumns, str]:
    """The columns from the estimate to its interval, and the footnote on their covariance."""
    if has_own_df := estimate.covariance.has_own_df:
        numbers = {"df": [estimate.df_tests] * len(numbers["estimate"]), **numbers}
    key = "effects.errors_own_df" if has_own_df else "effects.errors"
    footnote = say(lang, key, kind=covariance_name(estimate, lang), df=estimate.df_tests)
    return estimate_columns(numbers, lang, alpha, heading=heading, brief=True), footnote


def kind_of(table: EffectTable) -> str:
    return "slopes" if table.terms else "means"


def response_of(estimate: Estimate) -> str:
    return labelled(estimate, estimate.plan.formula.response.label)


def outcome_of(estimate: Estimate, table: EffectTable) -> str:
    """The response, on the scale that the table has it."""
    back = table.back_transform
    return response_of(estimate) if back is None else labelled(estimate, back.column)


def title_of(estimate: Estimate, table: EffectTable, lang: str) -> str:
    is_moderated = table.terms and table.keys.keys() - {name for name, _ in table.terms}
    kind = "simple" if is_moderated else kind_of(table)
    return say(lang, f"effects.{kind}_title", response=outcome_of(estimate, table))


def key_labels(table: EffectTable, name: str, lang: str) -> list[str]:
    """The value that a column has in each row, as `3.2` or `+1 SD (3.2)`."""
    marks = map(table.landmarks.get(name, {}).get, table.keys[name])
    return [landmark_label(*each, lang) for each in zip(_value_labels(table, name), marks)]


def landmark_label(value: str, mark: str | None, lang: str) -> str:
    return value if mark is None else say(lang, f"effects.landmark.{mark}", value=value)


def _value_labels(table: EffectTable, name: str) -> list[str]:
    values = table.keys[name]
    if not table.inputs[name].is_numeric or isinstance(values[0], datetime):
        return [name_of(plain_level(value)) for value in values]
    trim = not table.landmarks.get(name)  # a mean is measured, so its last zero counts
    for digits in range(4, 18):  # as few as tell the values apart
        labels: list[str] = [significant(value, digits, trim=trim) for value in values]
        if len(set(labels)) == len(set(values)):
            break
    return labels
