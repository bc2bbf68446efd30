"""What the parts of one table share: its models and rows, its labels, and how it prints numbers."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from slopewise.errors import some
from slopewise.features.tables.compute.models import TabledModel
from slopewise.features.tables.compute.rows import (
    CoefficientRow,
    NamePart,
    chosen_rows,
    references_of,
    rows_of,
)
from slopewise.features.tables.document.labels import Labeller
from slopewise.features.tables.layout import TableLayout
from slopewise.language.catalogue import say
from slopewise.language.numbers import MOST_DIGITS, Number, PValue, fixed, p_value

DECIMALS, MOST_DECIMALS = 3, 6


class TableSetting:
    def __init__(
        self, models: Sequence[TabledModel], layout: TableLayout, lang: str, alpha: float = 0.05
    ) -> None:
        self.models, self.layout, self.lang, self.alpha = models, layout, lang, alpha
        self.estimates = [model.estimate for model in models]
        self.all_rows = rows_of(self.estimates)
        self.rows = chosen_rows(self.all_rows, layout.keep, layout.drop)
        shown = set(map(id, self.rows))
        self.hidden = [row for row in self.all_rows if row.parts and id(row) not in shown]
        self.label = Labeller(self.estimates, self.all_rows, layout.labels, lang)
        self.references = [references_of(estimate) for estimate in self.estimates]

    def say(self, key: str, **values: Any) -> str:
        return say(self.lang, f"tables.{key}", **values)

    def places(self, model: int) -> list[int]:
        """The positions of the coefficients that the table shows of a model."""
        return [row.places[model] for row in self.rows if model in row.places]

    # Numbers.

    @cached_property
    def decimals(self) -> int:
        """The decimals of numbers in the data's units: enough to show the least standard error."""
        if self.layout.digits is not None:
            return self.layout.digits
        pairs = [
            (e.params[j], e.bse[j]) for m, e in enumerate(self.estimates) for j in self.places(m)
        ]
        sizes = [size for pair in pairs if 0 < (size := _size(*pair)) < math.inf]
        if not sizes:
            return DECIMALS
        smallest = math.floor(math.log10(min(sizes)))
        largest = math.log10(max(*sizes, *(abs(b) for b, _ in pairs if math.isfinite(b)), 1))
        room = min(MOST_DECIMALS, MOST_DIGITS - 1 - math.floor(largest))
        return max(0, min(DECIMALS, DECIMALS - smallest), min(-smallest, room))

    def in_units(self, value: float, model: TabledModel, j: int) -> Number:
        """Coefficient j, its standard error or one of its limits.

        Whatever the digits, a coefficient that the table calls significant does not read as zero.
        """
        coefficient = model.estimate.params[j]
        size = _size(coefficient, model.estimate.bse[j])
        level = max([self.alpha, *(level for _, level in self.layout.stars.levels)])
        if model.pvalues[j] < level and 0 < abs(coefficient) <= 0.5 * 10.0**-self.decimals:
            needed = -math.floor(math.log10(min(size, abs(coefficient))))
            return fixed(value, needed) if needed <= MOST_DECIMALS else _with_exponent(value)
        return self.spread(value, size)

    def spread(self, value: float, size: float | None = None) -> Number:
        """Unless it is given its digits, a table rounds no standard error to zero."""
        size = value if size is None else size
        if self.layout.digits is None and 0 < size < 0.5 * 10.0**-self.decimals:
            return _with_exponent(value)
        return fixed(value, self.decimals)

    def statistic(self, value: float) -> Number:
        return fixed(value, DECIMALS if self.layout.digits is None else max(self.layout.digits, 2))

    def bounded(self, value: float) -> Number:
        """A statistic that cannot pass 1, such as R². APA style leaves off its leading zero."""
        return self.trimmed(self.statistic(value))

    def p(self, p: float) -> Number:
        """A p-value that rounds up to a level it is below, as 0.0497 does, reads "< 0.050"."""
        shown = p_value(p)
        for level in (self.alpha, *(level for _, level in self.layout.stars.levels)):
            if p < level and shown == fixed(level):
                shown = PValue(f"< {shown}", p)
        return self.trimmed(shown)

    def trimmed(self, number: Number) -> Number:
        if self.layout.leading_zero or not abs(number.value) < 1:
            return number
        return type(number)(number.replace("0.", ".", 1), number.value)

    def starred(self, number: Number, p: float) -> Number:
        return self.layout.stars.beside(number, p)

    # Words.

    def by_model(self, texts: Sequence[str | None]) -> str:
        """One text if the models that have one agree, and otherwise each with its models."""
        names: dict[str, list[str]] = {}
        for model, text in zip(self.models, texts):
            if text:
                names.setdefault(text, []).append(model.name)
        if len(names) == 1:
            return next(iter(names))
        return "; ".join(self.say("in_models", text=t, names=own) for t, own in names.items())

    def reference(self, factor: str) -> str:
        parts = [own.get(factor) for own in self.references]
        return self.by_model([part and self.label.level(part) for part in parts])

    def footnotes(self, headed: Iterable[str] = ()) -> Iterator[str]:
        """`headed` are the factors whose reference levels the table's own rows give."""
        parts = [part for row in self.rows for part in row.parts]
        factors = {part.variable.label: part for part in parts if part.is_level}
        unstated = [part for name, part in factors.items() if name not in headed]
        if pairs := [*filter(None, map(self._with_reference, unstated))]:
            yield self.say("references", pairs="; ".join(pairs))
        if summed := [self.label.variable(p.variable) for p in factors.values() if p.is_sum_coded]:
            yield self.say("sum_coded", names=summed)
        if centred := self.label.centred(self.rows):
            yield self.say("centred", names=centred)
        if self.controls:
            listed = map(self._controls_in, range(len(self.models)))
            yield self.say("not_shown", names=self.by_model([*listed]))
        if not all(estimate.is_centred for estimate in self.estimates):
            yield self.say("uncentred")
        if self.layout.stars.levels:
            yield self.layout.stars.legend(self.layout.leading_zero)

    def _controls_in(self, model: int) -> str:
        """A term that is left out whole is named once, however many columns it has."""
        shown = {row.term_key for row in self.rows}
        rows = [row for row in self.controls if model in row.places]
        sizes = Counter(row.term_key for row in rows)
        names = (
            self.label.term(row.term)
            if row.term and sizes[row.term_key] > 1 and row.term_key not in shown
            else self.label.row(row)
            for row in rows
        )
        return ", ".join(some(dict.fromkeys(names)))

    def _with_reference(self, part: NamePart) -> str | None:
        level = self.reference(part.variable.label)
        return level and f"{self.label.variable(part.variable)} = {level}"

    @cached_property
    def hidden_dummies(self) -> list[CoefficientRow]:
        """The dummies of the factors that are left out whole."""
        shown = {row.term_key for row in self.rows}
        return [row for row in self.hidden if row.is_dummy and row.term_key not in shown]

    @cached_property
    def controls(self) -> list[CoefficientRow]:
        """The other coefficients that are left out."""
        dummies = set(map(id, self.hidden_dummies))
        return [row for row in self.hidden if id(row) not in dummies]


def _size(coefficient: float, error: float) -> float:
    return float(error if error > 0 else abs(coefficient))


def _with_exponent(value: float) -> Number:
    return Number(f"{value:.2e}", value) if math.isfinite(value) else fixed(value)
