"""The pieces of a tab that need the library. They are made one by one, in the worker's thread."""

import base64
from collections.abc import Callable
from typing import Any

from htmltools import Tag, TagChild, TagList, tags

from slopewise import SlopewiseError
from slopewise.app.analysis import DRAWING, TABLES, Analysis
from slopewise.app.study import Viewing
from slopewise.app.views.predict import prediction_view
from slopewise.app.views.question import question_view
from slopewise.app.views.widgets import button, document, fault, hint, sends
from slopewise.app.words import message_of, words

# Each tab's parts, in the order in which they are made. Words are quick, and so come before plots.
PARTS = {
    "data": ("sketch",),
    "findings": ("findings", "plot", "design"),
    "tables": TABLES,
    "solution": ("question", "solution"),
    "checks": ("checks", "residuals"),
    "predict": ("prediction",),
    "export": ("fit",),
}


def part_html(name: str, analysis: Analysis, view: Viewing, is_faulty: bool) -> str:
    """Empty where there is nothing to show."""
    if is_faulty or not analysis.is_ready:
        return ""
    try:
        return str(TagList(_part(name, analysis, view)))
    except SlopewiseError as error:
        if name == "residuals":  # the checks above it say why a model has no such plots
            return ""
        return str(fault(message_of(error, view.lang)))


def _part(name: str, analysis: Analysis, view: Viewing) -> TagChild:
    special: dict[str, Callable[[], TagChild]] = {
        "sketch": lambda: _sketch(analysis),
        "plot": lambda: _picture(analysis, view.plot),
        "checks": lambda: _checks(analysis),
        "residuals": lambda: _picture(analysis, "diagnostics"),
        "question": lambda: question_view(analysis, view),
        "prediction": lambda: prediction_view(analysis, view),
        "fit": lambda: analysis.fit.formula,
    }
    return special[name]() if name in special else _document(analysis.document(name, view))


def _document(result: Any) -> Tag | None:
    with DRAWING:
        return result and document(result.to_html(fragment=True))


def _picture(analysis: Analysis, kind: str) -> Tag:
    svg = base64.b64encode(analysis.saved("plot", "svg", Viewing(plot=kind))).decode()
    label = words(analysis.lang, f"plot.{kind}")
    return tags.img(src=f"data:image/svg+xml;base64,{svg}", alt=label, class_=f"plot {kind}")


def _sketch(analysis: Analysis) -> TagList:
    onwards = sends("view", name="tab", value="findings")
    label = words(analysis.lang, "data.see_findings")
    return TagList(_picture(analysis, "main"), button(label, onwards, "primary"))


def _checks(analysis: Analysis) -> TagList:
    diagnosis, lang = analysis.fit.diagnose(), analysis.lang
    rows = [_remedy(lang, **each) for each in diagnosis.remedies]
    heading = tags.h3(words(lang, "remedy.title")), hint(words(lang, "remedy.hint"))
    offer = tags.div(*heading, *rows, class_="remedies stack") if rows else None
    return TagList(offer, _document(diagnosis))


def _remedy(lang: str, assumption: str, options: dict[str, Any], rows: list[int]) -> Tag:
    text: TagChild
    if rows:
        text = words(lang, "remedy.without", rows=[str(row) for row in sorted(rows)])
    elif "formula" in options:
        text = tags.code(options["formula"])
    elif options.get("cluster"):
        text = words(lang, "remedy.cluster", names=options["cluster"])
    else:
        text = words(lang, "remedy.errors", kind=words(lang, f"errors.{options['vcov']}"))
    apply = button(words(lang, "remedy.apply"), sends("remedy", options=options, rows=rows))
    return tags.div(tags.div(tags.small(assumption), text), apply, class_="item")
