"""Scales, filters and the reader's options."""

import polars as pl
from htmltools import Tag, TagChild, tags

from slopewise.app.screen import Screen
from slopewise.app.study import RELATIONS, Scale
from slopewise.app.views.widgets import (
    as_options,
    chip,
    chips,
    document,
    fault,
    fold,
    hint,
    key,
    labelled,
    removable,
    select,
    sends,
    text_box,
)


def scales_view(screen: Screen) -> Tag:
    say, sheet, scales = screen.say, screen.data, screen.study.scales
    built = [
        tags.div(
            removable(f"{s.name} = {s.expression}", say("remove"), sends("remove_scale", place=i)),
            fault(sheet.problems.get(s)),
            document(sheet.reliabilities[s.name]) if s.name in sheet.reliabilities else None,
            key(s),
        )
        for i, s in enumerate(scales)
    ]
    coded = [name for name, kind in sheet.kinds.items() if kind == pl.Enum]  # as SPSS's items are
    items = [name for name in sheet.frame.columns if sheet.is_number(name) or name in coded]
    # A faulty scale comes back to be mended. A new one starts with the range of the last.
    faulty = [each for each in scales if each in sheet.problems]
    last = scales[-1] if scales else Scale("", (), (), 1, 5)
    draft = faulty[0] if faulty else last._replace(name="", items=(), reversed=())
    fields = (
        labelled(say(f"scale.{name}"), text_box(str(getattr(draft, name)), {}, name=name))
        for name in ("name", "lowest", "highest")
    )
    builder = tags.form(
        hint(say("scale.hint")),
        *(
            chips(say(f"scale.{role}"), (chip(n, n in own, {}, name=role, value=n) for n in items))
            for role, own in (("items", draft.items), ("reversed", draft.reversed))
        ),
        tags.div(*fields, tags.button(say("scale.add"), class_="primary"), class_="row"),
        fault(screen.faults.get("add_scale")),
        sends("add_scale", coded=coded),
        key(scales, draft),  # so that it is emptied once it has been used
        class_="stack",
    )
    return fold(say("scale.title"), *built, builder, count=len(scales), is_open=bool(faulty))


def filters_view(screen: Screen) -> Tag:
    say, sheet, filters = screen.say, screen.data, screen.study.filters
    built = [
        tags.div(
            removable(each.condition, say("remove"), sends("remove_filter", place=i)),
            fault(sheet.problems.get(each)),
            key(each),
        )
        for i, each in enumerate(filters)
    ]
    column = screen.view.filtered if screen.view.filtered in sheet.columns else ""
    columns = select(
        as_options(sheet.columns, say("model.choose")), column, sends("view", name="filtered")
    )
    return fold(
        say("filter.title"),
        *built,
        hint(say("filter.hint")),
        tags.div(labelled(say("filter.column"), columns), key("column"), class_="row"),
        _condition(screen, column) if column else None,
        count=len(filters),
        is_open=any(each in sheet.problems for each in filters),
    )


def _condition(screen: Screen, column: str) -> Tag:
    say, sheet = screen.say, screen.data
    is_number = sheet.is_number(column)
    levels = sheet.levels(column) if not is_number or column in screen.model.categories else []
    controls: list[TagChild] = [
        labelled(say("filter.relation"), select(RELATIONS, ">=", {}, name="relation")),
        labelled(say("filter.value"), text_box("", {}, name="values")),
    ]
    if levels:
        boxes = (chip(str(level), False, {}, name="values", value=str(level)) for level in levels)
        controls = [chips(say("filter.keep"), boxes)]
    return tags.form(
        tags.div(*controls, tags.button(say("filter.add"), class_="primary"), class_="row"),
        fault(screen.faults.get("add_filter")),
        sends("add_filter", column=column, is_text=not is_number),
        key(column, screen.study.filters),
    )


def reading_view(screen: Screen) -> Tag:
    say, stated = screen.say, screen.study.reading

    def field(name: str) -> Tag:
        value, does = stated.get(name, ""), sends("reading", name=name)
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        control = text_box(text, does, placeholder=say("reading.automatic"))
        if name == "decimal":
            marks = {"": "reading.automatic", ".": "answer.point", ",": "answer.comma"}
            control = select({mark: say(label) for mark, label in marks.items()}, text, does)
        return labelled(say(f"reading.{name}"), control)

    names = ("sheet", "header", "na", "decimal", "sep", "encoding")
    others = [
        removable(f"{name} = {value}", say("remove"), sends("answer", options={name: None}))
        for name, value in stated.items()
        if name not in names
    ]
    return fold(
        say("reading.title"),
        tags.div(*map(field, names), class_="columns"),
        *others,
        hint(say("reading.resets")) if screen.study.edits else None,
        count=len(stated),
        is_open="source" in screen.data.problems and not screen.data.choices,
    )
