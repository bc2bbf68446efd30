"""What the topics share: the language, their numbered steps, and the end of a test."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from slopewise.features.explain.compute.sums import decimal
from slopewise.features.explain.document.arithmetic import DIGITS, shown
from slopewise.inference.estimate import Estimate
from slopewise.language.catalogue import say
from slopewise.language.maths import tex_number
from slopewise.language.numbers import p_value
from slopewise.present.document import Equation, Heading, Paragraph, join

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


def cell(value: float | Decimal, digits: int = DIGITS) -> str:
    return shown(value if isinstance(value, Decimal) else decimal(value), digits)


def shown_places(size: int) -> Sequence[int]:
    return range(size) if size <= MOST_ROWS else [*range(FIRST), *range(size - LAST, size)]


def p_equation(chance: str, p: float) -> Equation:
    text = p_value(p)
    return Equation(f"p = {chance} {'' if text.startswith('<') else '='} {tex_number(text)}")
