"""Controls. Each names an action and its arguments, which app.js sends with its value."""

import json
from collections.abc import Iterable, Mapping
from typing import Any
from zlib import crc32

from htmltools import HTML, Tag, TagChild, tags

Sends = dict[str, Any]  # attributes

# Outlines on a square of 24.
ICONS = {
    "undo": "M9 14 4 9l5-5M4 9h10a6 6 0 0 1 0 12h-3",
    "redo": "m15 14 5-5-5-5M20 9H10a6 6 0 0 0 0 12h3",
    "upload": "M12 16V4m-5 5 5-5 5 5M4 16v4h16v-4",
    "download": "M12 4v12m-5-5 5 5 5-5M4 20h16",
    "grid": "M4 5h16v14H4zM4 10h16M4 14.500h16M10 5v14",
    "sigma": "M18 7V5H6l7 7-7 7h12v-2",
    "line": "M3 20 21 5M6 12h.010M11 17h.010M13 7h.010M18 13h.010",
    "close": "m7 7 10 10M17 7 7 17",
    "back": "m14 6-6 6 6 6",
    "next": "m10 6 6 6-6 6",
}


def icon(name: str) -> HTML:
    return HTML(
        f'<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d="{ICONS[name]}"/></svg>'
    )


def sends(action: str, /, **arguments: Any) -> Sends:
    return {"data-sends": json.dumps({"action": action, **arguments}, ensure_ascii=False)}


def key(*identity: Any) -> Sends:
    """An element is kept from one drawing to the next for as long as its key is the same."""
    return {"data-key": f"{crc32(repr(identity).encode()):x}"}


def button(label: TagChild, does: Sends, style: str = "", **attributes: Any) -> Tag:
    return tags.button(label, does, type="button", class_=style or None, **attributes)


def icon_button(name: str, label: str, does: Sends, disabled: bool = False) -> Tag:
    return button(
        icon(name), does, "quiet square", aria_label=label, title=label, disabled=disabled
    )


def select(options: Mapping[str, str], chosen: str, does: Sends, **attributes: Any) -> Tag:
    options = options if chosen in options or not chosen else {**options, chosen: chosen}
    listed = (tags.option(text, value=v, selected=v == chosen) for v, text in options.items())
    return tags.select(*listed, does, **attributes)


def as_options(names: Iterable[str], blank: str = "") -> dict[str, str]:
    return ({"": blank} if blank else {}) | {name: name for name in names}


def text_box(value: str, does: Sends, **attributes: Any) -> Tag:
    return tags.input(
        does, type="text", value=value, autocomplete="off", spellcheck="false", **attributes
    )


def labelled(label: TagChild, control: TagChild, style: str = "field") -> Tag:
    return tags.label(tags.span(label), control, class_=style)


def chip(label: str, checked: bool, does: Sends, **attributes: Any) -> Tag:
    box = tags.input(does, type="checkbox", checked=checked, **attributes)
    return tags.label(box, tags.span(label), class_="chip")


def chips(legend: str, boxes: Iterable[Tag]) -> Tag:
    return tags.fieldset(tags.legend(legend), tags.div(*boxes, class_="chips"))


def switch(label: str, choices: Iterable[tuple[str, bool, Sends]]) -> Tag:
    buttons = (button(text, does, aria_pressed=str(on).lower()) for text, on, does in choices)
    return tags.div(*buttons, class_="switch", role="group", aria_label=label)


def fold(title: str, *contents: TagChild, count: int = 0, is_open: bool = False) -> Tag:
    """A section that opens. `is_open` opens it to show an error; only the user closes it."""
    badge = tags.span(count, class_="badge") if count else None
    body = tags.div(*contents, class_="stack")
    return tags.details(tags.summary(title, badge), body, key(title), open=is_open)


def removable(text: str, label: str, does: Sends) -> Tag:
    return tags.div(tags.code(text), icon_button("close", f"{label}: {text}", does), class_="item")


def fault(message: str | None, *actions: TagChild) -> Tag | None:
    """An error. The lines after its first point into a formula, and so keep their spacing."""
    if not message:
        return None
    sentence, _, excerpt = message.partition("\n")
    return tags.div(
        tags.p(sentence),
        tags.pre(excerpt) if excerpt else None,
        tags.div(*actions, class_="row") if actions else None,
        key("fault"),
        class_="fault",
        role="alert",
    )


def hint(text: str) -> Tag:
    return tags.p(text, class_="hint")


def empty(title: str, text: str = "") -> Tag:
    return tags.div(icon("line"), tags.strong(title), hint(text) if text else None, class_="empty")


def document(html: str) -> Tag:
    """HTML from the library, which has already escaped the user's text."""
    return tags.div(HTML(html), key(html), class_="document")


def download(label: str, name: str) -> Tag:
    return button([icon("download"), label], {"data-download": name}, "small")
