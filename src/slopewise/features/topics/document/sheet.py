"""What the topics share: the language, their numbered steps, and the end of a test."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple

from slopewise.features.explain.compute.sums import decimal
from slopewise.features.explain.document.worksheet import with_gaps
from slopewise.inference.estimate import Estimate
from slopewise.language.catalogue import say
from slopewise.present.arithmetic import DIGITS, shown
from slopewise.present.document import Cell, Heading, Paragraph, Tabular, join

MOST_ROWS = 30  # of a table that is shown in full
FIRST, LAST = 8, 4  # shown of a longer one


class TopicSheet(NamedTuple):
    estimate: Estimate
    lang: str

    def say(self, key: str, /, **values: Any) -> str:
        return say(self.lang, f"topics.{key}", **values)

    def text(self, *keys: str, **values: Any) -> Paragraph:
        return Paragraph(join(self.say(key, **values) for key in keys))

    def step(self, number: int, key: str) -> Heading:
        return Heading(f"{number}. " + self.say(f"step.{key}"), 1)

    def long_table(
        self, header: list[str], row: Callable[[int], list[Cell]], size: int, totals: list[Cell]
    ) -> Tabular:
        """All of its rows, or else the first and last few, over a row of totals."""
        places = range(size) if size <= MOST_ROWS else [*range(FIRST), *range(size - LAST, size)]
        rows = (["⋮"] * len(header) if at is None else row(at) for at in with_gaps(places))
        return Tabular(
            header,
            [*rows, [self.say("column.total"), *totals]],
            align="r" * len(header),
            rules=[-1],
            footnotes=[self.say("shortened", rows=size)] if size > MOST_ROWS else [],
        )


def cell(value: float | Decimal, digits: int = DIGITS) -> str:
    return shown(value if isinstance(value, Decimal) else decimal(value), digits)
