"""All that the page is drawn from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from slopewise.app.history import History
from slopewise.app.model import Model
from slopewise.app.study import Study, Viewing
from slopewise.app.table import Sheet
from slopewise.app.words import words


@dataclass(frozen=True)
class Screen:
    history: History = field(default_factory=History)
    view: Viewing = field(default_factory=Viewing)
    sheet: Sheet | None = None  # None while new data is being read
    parts: Mapping[str, str] = field(default_factory=dict)  # results as HTML, by name
    pending: frozenset[str] = frozenset()  # parts that are out of date, and being made again
    faults: Mapping[str, str] = field(default_factory=dict)  # errors, by the control at fault

    @property
    def study(self) -> Study:
        return self.history.now

    @property
    def model(self) -> Model:
        return self.study.model

    @property
    def data(self) -> Sheet:
        return self.sheet or Sheet()

    def say(self, key: str, /, **values: Any) -> str:
        return words(self.view.lang, key, **values)
