"""A prediction at values that the user types, with both of its intervals."""

from contextlib import suppress
from math import isfinite
from typing import Any

import polars as pl
from htmltools import Tag, TagList, tags

from slopewise import SlopewiseError
from slopewise.app.analysis import Analysis
from slopewise.app.spelling import spelled, split
from slopewise.app.study import Viewing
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

ESTIMATES = ("fitted", "lower", "upper")


def prediction_view(analysis: Analysis, view: Viewing) -> TagList:
    sheet, fields, point = analysis.sheet, [], dict[str, Any]()
    model, shown = analysis.study.model, _first_row(analysis)
    for name in analysis.variables[1]:
        is_number = sheet.is_number(name) or not sheet.columns
        is_factor = not is_number or name in (*model.categories, *model.absorbed)
        levels = [str(level) for level in sheet.levels(name)] if is_factor else []
        text = view.at.get(name, shown.get(name, "")).strip()
        does = sends("at", name=name, shown=shown)  # typing one value accepts the others
        control = text_box(text, does, inputmode="decimal" if is_number else None)
        if levels:
            control = select(as_options(levels), text := text or levels[0], does)
        point[name] = sheet.value_of(name, text)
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
    fit, lang, left = analysis.fit, analysis.lang, analysis.variables[0]
    new = pl.DataFrame({name: [value] for name, value in point.items()} or {"row": [1]})
    scale: Any = "model"
    response, found = split(fit.formula, "~")[0], {}
    with notes() as remarks:
        if len(left) == 1:
            with suppress(SlopewiseError):  # not every transform of the response can be undone
                fit.predict(new, scale="original")
                scale, response = "original", left[0]
        found["confidence"] = fit.predict(new, "confidence", scale=scale)
        try:
            found["prediction"] = fit.predict(new, "prediction", scale=scale)
        except SlopewiseError as error:
            remarks.append(message_of(error, lang))
    if found["confidence"]["extrapolates"][0]:
        remarks.insert(0, words(lang, "predict.extrapolates"))
    notices = (tags.p(each, class_="notice") for each in dict.fromkeys(remarks))
    return TagList(document(str(_table(found, response, lang))), *notices)


def _table(found: dict[str, Any], response: str, lang: str) -> Tag:
    values = [frame[name][0] for frame in found.values() for name in ESTIMATES]
    shown = (str(text) if isfinite(v) else "–" for v, text in zip(values, column(values)))
    head = (tags.th(words(lang, f"predict.{name}"), class_="r") for name in ESTIMATES)
    rows = (
        tags.tr(
            tags.td(words(lang, f"predict.{interval}")),
            *(tags.td(next(shown), class_="r") for _ in ESTIMATES),
        )
        for interval in found
    )
    return tags.figure(
        tags.figcaption(words(lang, "predict.caption", name=response)),
        tags.table(tags.thead(tags.tr(tags.th(), *head)), tags.tbody(*rows)),
        class_="sw-table prediction",
    )
