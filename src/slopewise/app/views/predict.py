"""A prediction at values that the user types, with both of its intervals."""

from typing import Any

import polars as pl
from htmltools import Tag, TagList, tags

from slopewise import SlopewiseError
from slopewise.app.analysis import Analysis
from slopewise.app.sources import number_in
from slopewise.app.spelling import spelled, split
from slopewise.app.study import View
from slopewise.app.views.widgets import (
    as_options,
    document,
    fault,
    hint,
    key,
    labelled,
    select,
    sends,
    text_box,
)
from slopewise.app.words import message_of, notes, words
from slopewise.language.numbers import column


def prediction_view(analysis: Analysis, view: View) -> TagList:
    sheet, fields, point = analysis.sheet, [], dict[str, Any]()
    model, first = analysis.study.model, _first_row(analysis)
    for name in analysis.variables[1]:
        is_number = sheet.is_number(name) or not sheet.columns
        is_factor = not is_number or name in (*model.categories, *model.absorbed)
        levels = [str(level) for level in sheet.levels(name)] if is_factor else []
        text, does = view.at.get(name, first.get(name, "")).strip(), sends("at", name=name)
        control = text_box(text, does, inputmode="decimal" if is_number else None)
        if levels:
            control = select(as_options(levels), text := text or levels[0], does)
        point[name] = number_in(text) if is_number else text or None
        problem = (
            words(view.lang, "not_a_number", text=text) if text and point[name] is None else ""
        )
        fields.append(tags.div(labelled(name, control), fault(problem), key(name)))
    answer: Tag | TagList | None = None
    try:
        answer = None if None in point.values() else _answer(analysis, point)
    except SlopewiseError as error:
        answer = fault(message_of(error, view.lang))
    form = tags.div(*fields, class_="columns")
    return TagList(hint(words(view.lang, "predict.hint")), form, answer)


def _first_row(analysis: Analysis) -> dict[str, str]:
    """Values to start from, so that only those of interest need typing."""
    frame = analysis.sheet.frame
    names = [name for name in analysis.variables[1] if name in frame]
    rows = frame.select(names).head(1000).drop_nulls().head(1).to_dicts()
    return {name: spelled(value) for row in rows for name, value in row.items()}


def _answer(analysis: Analysis, point: dict[str, Any]) -> TagList:
    def say(name: str, /, **values: str) -> str:
        return words(analysis.lang, f"predict.{name}", **values)

    with notes() as heard:
        try:
            found, response = _predictions(analysis, point, "original"), analysis.variables[0][0]
        except (SlopewiseError, IndexError):  # the response's transform cannot be undone
            found, response = _predictions(analysis, point, "model"), ""
    if len(analysis.variables[0]) != 1 or not response:
        response = split(analysis.fit.formula, "~")[0]
    shown = iter(column(found.select("fitted", "lower", "upper").to_numpy().ravel()))
    head = (tags.th(say(name), class_="r") for name in ("fitted", "lower", "upper"))
    rows = (
        tags.tr(tags.td(say(name)), *(tags.td(str(next(shown)), class_="r") for _ in range(3)))
        for name in ("confidence", "prediction")
    )
    table = tags.figure(
        tags.figcaption(say("caption", name=response)),
        tags.table(tags.thead(tags.tr(tags.th(), *head)), tags.tbody(*rows)),
        class_="sw-table prediction",
    )
    remarks = [*[say("extrapolates")] * bool(found["extrapolates"].any()), *dict.fromkeys(heard)]
    return TagList(document(str(table)), *(tags.p(each, class_="notice") for each in remarks))


def _predictions(analysis: Analysis, point: dict[str, Any], scale: Any) -> pl.DataFrame:
    new = pl.DataFrame({name: [value] for name, value in point.items()} or {"row": [1]})
    intervals: Any = ("confidence", "prediction")
    return pl.concat([analysis.fit.predict(new, each, scale=scale) for each in intervals])
