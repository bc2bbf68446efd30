"""The data as it was read, in cells that can be edited, beside the plot that they change."""

from collections.abc import Iterator
from typing import Any

from htmltools import Tag, TagChild, TagList, tags

from slopewise.app.screen import Screen
from slopewise.app.sources import File, Grid
from slopewise.app.spelling import spelled
from slopewise.app.views.prepare import filters_view, reading_view, scales_view
from slopewise.app.views.results import part, waiting
from slopewise.app.views.widgets import (
    button,
    fault,
    hint,
    icon_button,
    key,
    select,
    sends,
    text_box,
)
from slopewise.app.words import answer_label

PAGE_ROWS = 10
PAGE_COLUMNS = 20
FEW_COLUMNS = 4  # leave room for the plot beside them
LEAST_GRID_ROWS = 10


def data_view(screen: Screen) -> TagChild:
    if screen.sheet is None:
        return waiting(screen.say("data.reading"))
    source, sheet = screen.study.source, screen.sheet
    lang = screen.view.lang
    answers = [button(answer_label(lang, c), sends("answer", options=c)) for c in sheet.choices]
    table, width = None, sheet.frame.width
    if isinstance(source, Grid):
        table, width = _grid(screen, source), len(source.rows[0])
    elif width:
        table = _table(screen)
    has_plot = isinstance(source, Grid) or (width and screen.model.formula)
    tools = [scales_view(screen), filters_view(screen)] if sheet.columns else []
    tools += [reading_view(screen)] if isinstance(source, File) else []
    return TagList(
        fault(sheet.problems.get("source"), *answers),
        tags.ul(*map(tags.li, sheet.notes), class_="notice") if sheet.notes else None,
        tags.div(
            table,
            part(screen, "sketch") if has_plot else None,
            tags.div(*tools, key("tools"), class_="tools"),
            key("cells"),
            class_="cells beside" if 0 < width <= FEW_COLUMNS else "cells",
        ),
    )


def _table(screen: Screen) -> Tag:
    say, sheet, edits = screen.say, screen.data, screen.study.edits
    top, down = _pager(screen, "rows", sheet.frame.height, PAGE_ROWS)
    left, across = _pager(screen, "columns", sheet.frame.width, PAGE_COLUMNS)
    shown = sheet.frame[top : top + PAGE_ROWS, left : left + PAGE_COLUMNS]
    names = shown.columns

    def cells(row: int, values: tuple[Any, ...]) -> Iterator[Tag]:
        yield tags.th(row + 1, scope="row")
        for name, value in zip(names, values):
            box = text_box(
                edits.get((row, name), spelled(value)),
                sends("cell", row=row, name=name),
                aria_label=say("cell.label", name=name, row=row + 1),
                aria_invalid="true" if (row, name) in sheet.problems else None,
                class_="edited" if (row, name) in edits else None,
            )
            yield tags.td(box, class_=None if sheet.is_number(name) else "text")

    rows = (tags.tr(*cells(*each)) for each in enumerate(shown.rows(), top))
    head = (tags.th(tags.div(name), _kind(screen, name), scope="col") for name in names)
    size = say("data.size", rows=sheet.frame.height, columns=sheet.frame.width)
    return tags.div(
        _scrolling(head, rows, key(top, names)),
        tags.div(hint(size), across, down, class_="row pager"),
        *(fault(sheet.problems.get(place)) for place in edits),
        key("table"),
    )


def _pager(screen: Screen, axis: str, count: int, size: int) -> tuple[int, Tag | None]:
    """The first row or column to show, and the buttons that move it."""
    last = max(count - 1, 0) // size
    page = min(getattr(screen.view, axis), last)
    earlier, later = (
        icon_button(
            picture, screen.say(label), sends("view", name=axis, value=to), not 0 <= to <= last
        )
        for picture, label, to in (
            ("back", f"data.earlier_{axis}", page - 1),
            ("next", f"data.later_{axis}", page + 1),
        )
    )
    span = screen.say(f"data.{axis}", first=page * size + 1, last=min(count, (page + 1) * size))
    return page * size, tags.div(
        earlier, tags.small(span), later, class_="row tight"
    ) if last else None


def _kind(screen: Screen, name: str) -> Tag:
    is_number = screen.data.is_number(name)
    chosen = "number" if is_number and name not in screen.model.categories else "category"
    options = {kind: screen.say(f"data.{kind}") for kind in ("number", "category")}
    if screen.data.kinds[name].is_temporal():
        options["category"] = screen.say("data.date")
    does = sends("kind", name=name, is_number=is_number, has_labels=name in screen.data.labelled)
    is_fixed = is_number and bool(screen.model.typed)  # the formula then says C(name), or does not
    label = screen.say("data.kind", name=name)
    return select(options, chosen, does, aria_label=label, disabled=is_fixed)


def _grid(screen: Screen, grid: Grid) -> Tag:
    say, names = screen.say, grid.rows[0]

    def box(row: int, column: int) -> Tag:
        text = grid.rows[row][column] if row < len(grid.rows) else ""
        label = (
            say("cell.label", name=names[column], row=row)
            if row
            else say("grid.name", n=column + 1)
        )
        return text_box(text, sends("typed_cells", row=row, column=column), aria_label=label)

    head = (
        tags.th(box(0, j), _kind(screen, name) if name in screen.data.frame else None, scope="col")
        for j, name in enumerate(names)
    )
    rows = (
        tags.tr(tags.th(i, scope="row"), *(tags.td(box(i, j)) for j in range(len(names))))
        for i in range(1, max(LEAST_GRID_ROWS, len(grid.rows) + 1) + 1)
    )
    wider = button(say("grid.add_column"), sends("typed_cells", row=0, column=len(names)), "small")
    return tags.div(
        _scrolling(head, rows, {"data-takes-blocks": ""}),
        tags.div(hint(say("grid.hint")), wider, class_="row pager"),
        fault(screen.faults.get("typed_cells")),
        key("grid"),
    )


def _scrolling(head: Iterator[Tag], rows: Iterator[Tag], attributes: dict[str, Any]) -> Tag:
    table = tags.table(tags.thead(tags.tr(tags.td(), *head)), tags.tbody(*rows), attributes)
    return tags.div(table, class_="sheet")
