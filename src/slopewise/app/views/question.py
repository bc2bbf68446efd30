"""What an exercise may ask of the worked solution: its topic, and the test's particulars."""

from collections.abc import Iterator

from htmltools import Tag, tags

from slopewise.app.analysis import Analysis
from slopewise.app.study import TOPICS, Viewing
from slopewise.app.views.widgets import (
    as_options,
    chip,
    chips,
    key,
    labelled,
    select,
    sends,
    text_box,
)
from slopewise.app.words import words

SIGNS = {"two-sided": "≠", "greater": ">", "less": "<"}
LEVELS = {"0.1": "0.10", "": "0.05", "0.01": "0.01"}


def question_view(analysis: Analysis, view: Viewing) -> Tag:
    terms = [name for name in analysis.fit.params.keys() if name != "const"]  # noqa: SIM118
    return tags.div(*_fields(view, terms), class_="row question")


def _fields(view: Viewing, terms: list[str]) -> Iterator[Tag]:
    def say(name: str, **values: str) -> str:
        return words(view.lang, f"question.{name}", **values)

    tail, usual = ("serial", "greater") if view.topic == "durbin_watson" else ("tail", "two-sided")
    lists = {
        "topic": {topic: say(f"topics.{topic or 'whole'}") for topic in TOPICS},
        "term": as_options(terms, say("most_inflated" if view.topic else "first")),
        "alternative": {"" if n == usual else n: say(tail, sign=s) for n, s in SIGNS.items()},
        "alpha": LEVELS,
    }
    for name in ("topic", *TOPICS[view.topic]):
        chosen, does = view.question.get(name, ""), sends("question", name=name)
        if name == "null":
            yield labelled(say(name), text_box(chosen, does, placeholder="0"))
        elif name != "term" or chosen or terms[1:]:
            yield tags.div(labelled(say(name), select(lists[name], chosen, does)), key(name))
    if view.topic == "partial_f":
        offered = dict.fromkeys([*terms, *view.tested])  # a term that has gone can be unticked
        boxes = (chip(term, term in view.tested, sends("tested", name=term)) for term in offered)
        yield chips(say("tested"), boxes)
