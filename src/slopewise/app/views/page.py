"""The frame of the page: its header, the model's panel, the formula and the tabs."""

from typing import Any

from htmltools import HTMLDependency, Tag, TagChild, TagList, head_content, tags

from slopewise.app.screen import Screen
from slopewise.app.sources import MOST_BYTES, MOST_MEGABYTES, File, TypedSums
from slopewise.app.study import Study
from slopewise.app.views.data import data_view
from slopewise.app.views.export import export_view
from slopewise.app.views.model import model_view
from slopewise.app.views.results import results_view
from slopewise.app.views.start import start_view, sums_view
from slopewise.app.views.widgets import (
    button,
    fault,
    icon,
    icon_button,
    key,
    sends,
    switch,
    text_box,
)
from slopewise.app.words import words
from slopewise.language.catalogue import languages


def shell() -> TagList:
    """The document that is served. Everything in it is drawn into `#page`."""
    head = head_content(
        tags.title("slopewise"),
        tags.meta(name="viewport", content="width=device-width, initial-scale=1"),
        tags.link(rel="icon", href="static/icon.svg"),
        *(tags.link(rel="stylesheet", href=f"static/{name}.css") for name in ("controls", "page")),
        tags.script(type="module", src="static/app.js"),
    )
    # This takes the place of Shiny's own spinners, which need a script that our policy forbids.
    no_spinners = HTMLDependency("shiny-busy-indicators", "9999")
    return TagList(head, no_spinners, tags.div(id="page"))


def tabs_of(study: Study) -> tuple[str, ...]:
    """The screens that a study has, of which the first is its default."""
    if study.source is None:
        return ("start",)
    if isinstance(study.source, TypedSums):
        return ("solution", "tables", "predict", "export", "start")
    return ("data", "findings", "tables", "solution", "checks", "predict", "export", "start")


def page_view(screen: Screen) -> Tag:
    for_scripts: dict[str, Any] = {
        "data-most-bytes": str(MOST_BYTES),
        "data-too-large": screen.say("too_large", most=MOST_MEGABYTES),
        "data-copy": screen.say("copy"),
        "data-unsent": screen.say("unsent"),
        "data-copied": screen.say("copied"),
        "data-has-data": screen.study.source is not None,
    }
    return tags.div(
        _header(screen),
        tags.div(screen.say("stopped"), class_="stopped", role="alert"),
        start_view(screen) if screen.view.tab == "start" else _workspace(screen),
        for_scripts,
        id="app",
        lang=screen.view.lang,
        data_busy=bool(screen.pending),
    )


def _header(screen: Screen) -> Tag:
    say, source, history = screen.say, screen.study.source, screen.history
    data: TagChild = None
    if source is not None and screen.view.tab == "start":
        back = sends("view", name="tab", value=tabs_of(screen.study)[0])
        data = button([icon("back"), say("back")], back, "quiet")
    elif source is not None:
        data = TagList(
            tags.span(source.name, class_="file") if isinstance(source, File) else None,
            button(say("other_data"), sends("view", name="tab", value="start"), "quiet"),
        )
    spoken = [
        (words(lang, "language"), lang == screen.view.lang, sends("view", name="lang", value=lang))
        for lang in languages()
    ]
    return tags.header(
        tags.span(tags.img(src="static/icon.svg", alt=""), tags.b("slopewise"), class_="brand"),
        tags.div(data, class_="source"),
        icon_button("undo", say("undo"), sends("undo"), not history.past),
        icon_button("redo", say("redo"), sends("redo"), not history.future),
        switch(say("languages"), spoken),
        tags.div(class_="progress", aria_hidden="true"),
    )


def _workspace(screen: Screen) -> Tag:
    tab, has_rows = screen.view.tab, not isinstance(screen.study.source, TypedSums)
    view = {"data": data_view, "export": export_view}.get(tab, results_view)
    return tags.div(
        tags.aside(
            model_view(screen) if has_rows else sums_view(screen),
            aria_label=screen.say("model.title"),
        ),
        tags.main(
            _formula(screen) if has_rows else None,
            _tabs(screen),
            tags.section(view(screen), key(tab), role="tabpanel", aria_labelledby=f"tab-{tab}"),
        ),
        key("workspace"),
        class_="workspace",
    )


def _formula(screen: Screen) -> Tag:
    message = screen.faults.get("fit")
    box = text_box(
        screen.model.formula,
        sends("formula"),
        id="formula",
        placeholder="y ~ x1 + x2",
        aria_invalid=str(bool(message)).lower(),
    )
    label = tags.label(tags.span(screen.say("model.formula")), box)
    return tags.div(label, fault(message), class_="formula")


def _tabs(screen: Screen) -> Tag:
    tabs = (
        button(
            screen.say(f"tab.{name}"),
            sends("view", name="tab", value=name),
            id=f"tab-{name}",
            role="tab",
            aria_selected=str(name == screen.view.tab).lower(),
        )
        for name in tabs_of(screen.study)[:-1]
    )
    return tags.div(*tabs, role="tablist")
