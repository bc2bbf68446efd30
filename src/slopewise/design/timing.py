"""What a model knows of time: its calendar, and how its lags and differences are made.

To the rest of a model, `lag(x)` is a column like any other, which its table supplies.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from slopewise.design.preparation import Preparation
from slopewise.formula.terms import Expression, Name, Node, nodes_in
from slopewise.sources.timeline import Calendar


@dataclass(frozen=True, eq=False)
class Timing:
    calendar: Calendar
    shifts: tuple[Name, ...] = ()  # each lag, lead or difference, after those that it is made from
    preparation: Preparation = field(default_factory=Preparation)  # the definitions that both use

    @property
    def shifted(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.shifts)

    @property
    def names(self) -> tuple[str, ...]:
        """The columns, raw or defined, that the shifts are written with."""
        return self.without_shifts(self.preparation.kinds)

    def without_shifts(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(names) if name not in self.shifted)


def shifts_in(
    nodes: Iterable[Node], definitions: Mapping[str, Expression] = {}
) -> tuple[Name, ...]:
    """The lags, leads and differences in some nodes or their definitions, innermost first."""
    visited: set[str] = set()

    def within(node: Node) -> Iterator[Name]:
        for each in nodes_in(node):
            if isinstance(each, Name) and each.name not in visited:
                visited.add(each.name)
                if each.shift is not None:
                    yield from (*within(each.shift), each)
                elif each.name in definitions:
                    yield from within(definitions[each.name])

    return tuple(shift for node in nodes for shift in within(node))
