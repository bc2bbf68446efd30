"""All that a user has chosen, as frozen values. The calls, code and page follow from them."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

from slopewise.app.model import Model
from slopewise.app.sources import Source, number_in
from slopewise.app.spelling import literal, quoted
from slopewise.typing import Lang


class Scale(NamedTuple):
    """The mean of some items. A reversed item counts as `lowest + highest − item`."""

    name: str
    items: tuple[str, ...]
    reversed: tuple[str, ...]
    lowest: float
    highest: float

    @property
    def scored(self) -> list[str]:
        mirrored = dict.fromkeys(self.reversed, f"{self.lowest + self.highest} - ")
        return [mirrored.get(name, "") + quoted(name) for name in self.items]

    @property
    def expression(self) -> str:
        return f"rowmean({', '.join(self.scored)})"


RELATIONS = {">=": "≥", "<=": "≤", ">": ">", "<": "<", "==": "=", "!=": "≠"}


class Filter(NamedTuple):
    column: str
    relation: str  # one of RELATIONS, "in" or "missing"
    values: tuple[float | str, ...] = ()

    @property
    def condition(self) -> str:
        name, values = quoted(self.column), ", ".join(map(literal, self.values))
        special = {"in": f"{name} %in% c({values})", "missing": f"is.na({name})"}
        return special.get(self.relation, f"{name} {self.relation} {values}")


@dataclass(frozen=True)
class Study:
    """The data and the model. Undo goes back to an earlier one of these."""

    source: Source | None = None
    reading: dict[str, Any] = field(default_factory=dict)  # keywords of `read`
    edits: dict[tuple[int, str], str] = field(default_factory=dict)  # by row and column
    scales: tuple[Scale, ...] = ()
    filters: tuple[Filter, ...] = ()
    model: Model = field(default_factory=Model)
    kept: tuple[Model, ...] = ()  # earlier analyses, whose tables are saved with this one's

    @property
    def preparation(self) -> dict[str, Any]:
        """The `define=` and `subset=` of every call that takes the data."""
        keywords = {
            "define": {scale.name: scale.expression for scale in self.scales},
            "subset": " & ".join(each.condition for each in self.filters),
        }
        return {name: value for name, value in keywords.items() if value}

    @property
    def keywords(self) -> dict[str, Any]:
        """Those of `ols`, for data that has been read."""
        return self.preparation | self.model.options


# The topics of `explain`, the whole fit first, each with the keywords that are chosen for it.
TOPICS = {
    "": ("term", "null", "alternative", "alpha"),
    "partial_f": ("alpha",),
    "lack_of_fit": ("alpha",),
    "vif": ("term",),
    "durbin_watson": ("alternative", "alpha"),
    "influence": (),
}


@dataclass(frozen=True)
class Viewing:
    """What the user is looking at. Changing it changes no result, so it is not undone."""

    lang: Lang = "en"
    tab: str = "start"
    rows: int = 0  # which page of the table's rows
    columns: int = 0  # and of its columns
    plot: str = "main"
    style: Literal["standard", "thesis"] = "standard"
    filtered: str = ""  # the column of the filter that is being built
    at: dict[str, str] = field(default_factory=dict)  # where to predict, as typed
    question: dict[str, str] = field(default_factory=dict)  # what the worked solution tests
    tested: tuple[str, ...] = ()  # the terms of the partial F test

    @property
    def topic(self) -> str:
        return self.question.get("topic", "")

    @property
    def asked(self) -> dict[str, Any]:
        """The keywords of `explain`. What is not a number is passed on, for it to refuse."""
        asked: dict[str, Any] = {}
        for name in ("topic", *TOPICS[self.topic]):
            if text := self.question.get(name):
                number = number_in(text) if name in ("null", "alpha") else None
                asked[name] = text if number is None else number
        if self.topic == "partial_f" and self.tested:
            asked["term"] = list(self.tested)
        return asked

    def asking(self, name: str, value: str) -> Self:
        """A term or an alternative means something else under another topic, so they start anew."""
        stale = ("term", "alternative") if name == "topic" else ()
        kept = {each: text for each, text in self.question.items() if each not in stale}
        return replace(self, question=kept | {name: value})
