"""The ways to bring data in."""

from htmltools import HTML, Tag, TagList, tags

from slopewise.app.examples import EXAMPLES
from slopewise.app.screen import Screen
from slopewise.app.sources import MOST_MEGABYTES, SUM_FORMS, TypedSums
from slopewise.app.views.widgets import (
    button,
    fault,
    hint,
    icon,
    key,
    labelled,
    sends,
    switch,
    text_box,
)

SYMBOLS = {
    "n": "<i>n</i>",
    "sum_x": "Σ<i>x</i>",
    "sum_y": "Σ<i>y</i>",
    "sum_xx": "Σ<i>x</i>²",
    "sum_yy": "Σ<i>y</i>²",
    "sum_xy": "Σ<i>xy</i>",
    "mean_x": '<i class="mean">x</i>',
    "mean_y": '<i class="mean">y</i>',
    "sxx": "<i>S<sub>xx</sub></i>",
    "syy": "<i>S<sub>yy</sub></i>",
    "sxy": "<i>S<sub>xy</sub></i>",
}


def start_view(screen: Screen) -> Tag:
    def say(key: str, **values: int) -> str:
        return screen.say(f"start.{key}", **values)

    def card(name: str, does: dict[str, str], picture: str = "") -> Tag:
        words = tags.span(tags.strong(say(f"{name}.title")), tags.small(say(f"{name}.about")))
        return button([icon(picture) if picture else None, words], does, "card")

    drop = tags.label(
        tags.input(type="file", id="file"),
        icon("upload"),
        tags.strong(say("drop")),
        tags.small(say("formats", most=MOST_MEGABYTES)),
        class_="drop",
    )
    paste = tags.form(
        labelled(say("paste"), tags.textarea(id="pasted", placeholder=say("paste_here"))),
        tags.button(say("use_pasted")),
        id="paste",
    )
    return tags.main(
        tags.h1(say("title")),
        tags.p(say("about"), class_="lead"),
        tags.div(drop, paste, class_="pair"),
        tags.div(
            card("grid", sends("grid"), "grid"), card("sums", sends("sums"), "sigma"), class_="pair"
        ),
        tags.h2(say("examples")),
        tags.div(*(card(name, sends("example", name=name)) for name in EXAMPLES), class_="pair"),
        key("start"),
        class_="start",
    )


def sums_view(screen: Screen) -> TagList:
    sums = screen.study.source
    assert isinstance(sums, TypedSums)
    forms = [(screen.say(f"sums.{f}"), f == sums.form, sends("sums", form=f)) for f in SUM_FORMS]
    fields = []
    for name, number in sums.keywords.items():
        typed = sums.typed.get(name, "")
        box = text_box(typed, sends("one_sum", name=name), id=name, inputmode="decimal")
        is_unread = typed and number is None
        problem = fault(screen.say("not_a_number", text=typed) if is_unread else None)
        fields.append(tags.div(labelled(HTML(SYMBOLS[name]), box, "field sum"), problem, key(name)))
    return TagList(
        tags.h2(screen.say("sums.title")),
        switch(screen.say("sums.title"), forms),
        *fields,
        fault(screen.faults.get("fit")),
        hint(screen.say("sums.hint")) if None in sums.keywords.values() else None,
    )
