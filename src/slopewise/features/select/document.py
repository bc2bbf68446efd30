"""A search for terms, step by step, and the best subset of each size."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from slopewise.errors import Note
from slopewise.features.select.compute.criteria import MEASURES
from slopewise.features.select.compute.f_to_enter import Thresholds
from slopewise.language.catalogue import say
from slopewise.language.numbers import fixed, p_value, significant
from slopewise.present.document import Callout, Cell, Code, Document, DocumentBlock, Notes, Tabular

Records: TypeAlias = Sequence[Mapping[str, Any]]

DECIMALS = {"rsquared": 4, "adjr2": 4, "cp": 2, "aic": 2, "bic": 2}


def selection_document(
    method: str,
    criterion: str,
    thresholds: Thresholds | None,
    formula: str,
    steps: Records,
    subsets: Sequence[DocumentBlock],
    notes: Sequence[Note],
    lang: str,
) -> Document:
    def figures(step: Mapping[str, Any]) -> list[Cell]:
        if thresholds is None:
            return [_figure(step, criterion)]
        if step["action"] == "start":
            return [None, None]
        return [fixed(step["statistic"], 2), p_value(step["p_value"])]

    names = ["step", "change", "coefficients", f"measure.{criterion}"]
    header = [say(lang, f"select.{name}") for name in names + ["measure.p"] * bool(thresholds)]
    rows = [
        (
            step["step"],
            say(lang, f"select.action_{step['action']}", term=step["term"]),
            step["coefficients"],
            *figures(step),
        )
        for step in steps
    ]
    table = Tabular(header, rows, footnotes=_rules(method, thresholds, lang) if thresholds else ())
    title = say(lang, f"select.title_{method}", criterion=header[3])
    chosen = Callout(Code(formula), say(lang, "select.chosen"))
    return Document(title, lang, [chosen, table, *subsets, Notes(notes)])


def subsets_blocks(subsets: Records, chosen: int, lang: str) -> list[DocumentBlock]:
    """`chosen` is the number of coefficients in the chosen model."""
    measures = "rsquared", *MEASURES
    names = "size", *(f"measure.{name}" for name in measures), "terms"
    rows = [
        (
            f"{'* ' * (each['coefficients'] == chosen)}{each['coefficients']}",
            *(_figure(each, name) for name in measures),
            each["formula"].split(" ~ ", 1)[1],
        )
        for each in subsets
    ]
    table = Tabular(
        [say(lang, f"select.{name}") for name in names],
        rows,
        align="r" * (1 + len(measures)) + "l",
        caption=say(lang, "select.subsets"),
        footnotes=[say(lang, "select.about_subsets")],
    )
    return [table] if rows else []


def _figure(record: Mapping[str, Any], name: str) -> Cell:
    return None if record[name] is None else fixed(record[name], DECIMALS[name])


def _rules(method: str, thresholds: Thresholds, lang: str) -> list[str]:
    kind = "level" if thresholds.by_level else "f"
    ways = {"forward": ["enter"], "backward": ["remove"]}.get(method, ["enter", "remove"])
    limits = {way: significant(getattr(thresholds, way), 6, trim=True) for way in ways}
    return [say(lang, f"select.rule.{way}_{kind}", limit=limits[way]) for way in ways]
