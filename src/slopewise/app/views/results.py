"""The tabs of results, laid out around the parts that have been made so far."""

from htmltools import HTML, Tag, TagChild, TagList, tags

from slopewise.app.screen import Screen
from slopewise.app.sources import Grid, TypedSums
from slopewise.app.views.parts import PARTS
from slopewise.app.views.widgets import (
    download,
    empty,
    fault,
    key,
    select,
    sends,
    switch,
)

PLOTS = ("main", "diagnostics", "coefficients", "added_variable", "deviations", "t", "matrix")
STYLES = ("standard", "thesis")


def results_view(screen: Screen) -> TagChild:
    tab = screen.view.tab
    if not any(map(screen.parts.get, PARTS[tab])):
        return nothing_yet(screen)
    if tab == "findings":
        plot = tags.div(part(screen, "plot"), _plot_tools(screen), class_="stack figure")
        names = (
            ["design", "findings"] if screen.model.design == "mediation" else ["findings", "design"]
        )
        return tags.div(plot, *(part(screen, name) for name in names), class_="findings")
    above = {"coefficients": _styles(screen)}
    return TagList(*(each for name in PARTS[tab] for each in (above.get(name), part(screen, name))))


def part(screen: Screen, name: str) -> Tag:
    """A part that is out of date stays, dimmed, until its successor comes."""
    html, is_pending = screen.parts.get(name, ""), name in screen.pending
    contents: TagChild = HTML(html)
    if not html and name == "sketch":
        contents = nothing_yet(screen)
    elif not html and name == "plot":
        contents = waiting(screen.say("drawing"))
    return tags.div(contents, key(name), id=name, class_="part", aria_busy=str(is_pending).lower())


def waiting(text: str) -> Tag:
    return tags.div(tags.span(class_="spinner"), text, key("wait"), class_="empty", role="status")


def nothing_yet(screen: Screen) -> Tag | None:
    """Why there are no results, and what to do next."""
    say, source, sheet = screen.say, screen.study.source, screen.data
    if isinstance(source, TypedSums) and None in source.keywords.values():
        return empty(say("empty.sums"), say("empty.follows"))
    if isinstance(source, Grid) and not source.has_enough:
        return empty(say("empty.grid"), say("empty.follows"))
    if screen.pending and (
        screen.model.formula or isinstance(source, TypedSums) or not screen.sheet
    ):
        return waiting(say("working"))
    if sheet.problems:
        return empty(say("empty.data"), say("empty.see_data"))
    if "options" in screen.faults:
        return fault(screen.faults["options"])
    if "fit" in screen.faults:
        return empty(say("empty.fault"), say("empty.see_message"))
    return empty(
        say("empty.predictors" if screen.model.response else "empty.response"), say("empty.follows")
    )


def _plot_tools(screen: Screen) -> Tag:
    kinds = {kind: screen.say(f"plot.{kind}") for kind in PLOTS}
    does = sends("view", name="plot")
    chooser = select(kinds, screen.view.plot, does, aria_label=screen.say("export.plot"))
    return tags.div(
        chooser, download("PNG", "plot.png"), download("SVG", "plot.svg"), class_="row tight"
    )


def _styles(screen: Screen) -> Tag:
    choices = [
        (screen.say(f"style.{s}"), s == screen.view.style, sends("view", name="style", value=s))
        for s in STYLES
    ]
    return switch(screen.say("style.title"), choices)
