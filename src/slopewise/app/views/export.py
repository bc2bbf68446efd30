"""Files to take away, and the code that gives the same results."""

from htmltools import Tag, TagChild, TagList, tags

from slopewise.app.analysis import design_of
from slopewise.app.code import commands_of, python_of
from slopewise.app.screen import Screen
from slopewise.app.sources import TypedSums
from slopewise.app.table import data_file
from slopewise.app.views.results import nothing_yet
from slopewise.app.views.widgets import button, download, hint, removable, sends

FORMATS = {"docx": "Word", "xlsx": "Excel", "html": "HTML", "png": "PNG", "svg": "SVG"}
FILES = {
    "report": ("docx", "html"),
    "tables": ("docx", "xlsx", "html"),
    "coefficients": ("docx", "xlsx", "html"),
    "design": ("docx", "xlsx", "html"),
    "solution": ("docx", "html"),
    "plot": ("png", "svg"),
}


def export_view(screen: Screen) -> TagChild:
    if not screen.parts.get("fit"):
        return nothing_yet(screen)
    say, study, sheet = screen.say, screen.study, screen.data
    names = [name for name in FILES if name != "design" or design_of(study, sheet) != "plain"]
    needs: TagChild = None
    if isinstance(study.source, TypedSums):
        names = ["solution", "tables"]
    elif (file := data_file(study, sheet)).is_users:
        needs = hint(say("export.beside_file", file=file.name))
    else:
        save = download(file.name, "data")
        needs = tags.div(hint(say("export.save_data")), save, class_="row")
    return TagList(
        tags.h3(say("export.files")),
        tags.div(*(_file(screen, name) for name in names), class_="files"),
        None if isinstance(study.source, TypedSums) else _kept(screen),
        tags.h3(say("export.code")),
        needs,
        _code(screen, "python", python_of(study, sheet, screen.view)),
        _code(screen, "command", commands_of(study, sheet, screen.view)),
    )


def _file(screen: Screen, name: str) -> Tag:
    title = f"design.{screen.model.design}" if name == "design" else f"export.{name}"
    what = tags.div(tags.strong(screen.say(title)), tags.small(screen.say(f"export.about.{name}")))
    buttons = (download(FORMATS[suffix], f"{name}.{suffix}") for suffix in FILES[name])
    return tags.div(what, tags.div(*buttons, class_="row"), class_="item")


def _kept(screen: Screen) -> TagList:
    say, kept = screen.say, screen.study.kept
    listed = (
        removable(
            f"{say(f'design.{model.design}')}: {model.formula}",
            say("remove"),
            sends("remove_kept", place=place),
        )
        for place, model in enumerate(kept)
    )
    keep = button(say("export.keep"), sends("keep"), disabled=screen.model in kept)
    contents = hint(say("export.about.kept")), *listed, tags.div(keep, class_="row")
    return TagList(tags.h3(say("export.kept")), tags.div(*contents, class_="stack"))


def _code(screen: Screen, name: str, text: str) -> Tag:
    copy = button(screen.say("copy"), {"data-copies": name}, "small")
    caption = tags.figcaption(screen.say(f"export.{name}"), copy)
    return tags.figure(caption, tags.pre(text, id=name, tabindex="0"), class_="code")
