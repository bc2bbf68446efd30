"""A search for terms, step by step."""

from collections.abc import Mapping, Sequence
from typing import Any

from slopewise.errors import Note
from slopewise.language.catalogue import say
from slopewise.language.numbers import fixed
from slopewise.present.document import Callout, Code, Document, Notes, Table


def selection_document(
    method: str,
    criterion: str,
    formula: str,
    steps: Sequence[Mapping[str, Any]],
    notes: Sequence[Note],
    lang: str,
) -> Document:
    header = [say(lang, f"select.{name}") for name in ("step", "change", "coefficients")]
    rows = [
        (
            step["step"],
            say(lang, f"select.action_{step['action']}", term=step["term"]),
            step["coefficients"],
            fixed(step[criterion], 2),
        )
        for step in steps
    ]
    title = say(lang, f"select.title_{method}", criterion=criterion.upper())
    chosen = Callout(Code(formula), say(lang, "select.chosen"))
    return Document(title, lang, [chosen, Table([*header, criterion.upper()], rows), Notes(notes)])
