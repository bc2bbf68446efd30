"""The absorbed effects of a fit: their levels, how those are connected, and their estimates."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.directory import CrossedDirectory, names_of_levels
from slopewise.design.evaluate import Evaluator
from slopewise.errors import DataError
from slopewise.numerics.lanes import Floats
from slopewise.sources.columns.whole import AsciiLevels
from slopewise.sources.keys import Codes, labels_of, sorting_order, taken
from slopewise.sources.table import Column


class AbsorbedEffect(NamedTuple):
    columns: tuple[str, ...]
    directory: CrossedDirectory
    met: NDArray[np.bool_]  # the levels of complete rows. The directory may have others
    fitted: NDArray[np.bool_]  # those that are left without the singletons
    # A row for each level: its estimate, in one of the many solutions, or NaN if it is not fitted.
    # If columns were dropped, a second entry is its effect on their relation to the kept ones.
    estimates: Floats = np.zeros((0, 1))
    is_sorted: bool = False  # the levels are already in order, as those of a saved model are

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.fitted))

    @property
    def has_fractions(self) -> bool:
        """Labels such as 0.25 are more likely to be measurements than names."""
        return any(each.has_fractions for each in self.directory.directories)

    def codes(self, source: Evaluator) -> Codes:
        """Each row's level, or −1 if it lacks a label or has a new one that is let through."""
        labels = [source.chunk.labels[name] for name in self.columns]
        codes = self.directory.codes(labels)
        is_new = (codes < 0) | ~self.met[codes]

        def error_at(row: int) -> DataError:
            name, (level,) = ":".join(self.columns), names_of(labels, [row])
            return DataError("absorbed.new_level", name=name, level=level, where=source.locate(row))

        if is_new.any():
            source.meet_new_levels(is_new, error_at)
        return codes

    def order(self) -> NDArray[np.int64]:
        """The levels that were met, sorted as a factor's are."""
        order = (
            np.arange(len(self.fitted)) if self.is_sorted else sorting_order(self.directory.keys())
        )
        return order[self.met[order]]


def names_of(labels: Sequence[Column], rows: Any) -> list[str]:
    """The names of some rows' levels, with those of a combination joined by colons."""
    columns = (names_of_levels(levels_at(own, rows)) for own in labels)
    return list(map(":".join, zip(*columns)))


def levels_at(labels: Column, rows: Any) -> Any:
    levels: Any = labels.levels
    if isinstance(levels, np.ndarray | AsciiLevels):
        return levels[labels.values[rows]]
    return labels_of(taken(labels, rows))


class Connection(NamedTuple):
    """The connected sets of two effects. Levels are in one set if a chain of rows joins them."""

    size: int  # how many sets there are
    sets: tuple[Codes, Codes]  # for each effect, the set of each level, or −1 if it is not fitted


class AbsorbedEffects(NamedTuple):
    """In the order of the formula."""

    effects: tuple[AbsorbedEffect, ...]
    connections: Mapping[tuple[int, int], Connection]  # for each pair, the earlier first

    def connection(self, first: int, second: int) -> Connection:
        if first < second:
            return self.connections[first, second]
        count, (earlier, later) = self.connections[second, first]
        return Connection(count, (later, earlier))

    def tree(self, among: Sequence[int]) -> list[tuple[int, int]]:
        """Each effect after the first, as (parent, effect), joined so as to make the most sets."""
        pairs: list[tuple[int, int]] = []
        taken, rest = list(among[:1]), list(among[1:])
        while rest:  # Prim's algorithm
            options = ((parent, effect) for effect in rest for parent in taken)
            pairs.append(max(options, key=lambda pair: self.connection(*pair).size))
            taken.append(pairs[-1][1])
            rest.remove(pairs[-1][1])
        return pairs

    def rank(self, among: Iterable[int] | None = None) -> int:
        """Exact for one effect or two. For more it may be too high, which is the cautious side.

        An effect repeats one of its parent's columns for each set that the two form.
        """
        among = list(range(len(self.effects)) if among is None else among)
        repeated = sum(self.connection(*pair).size for pair in self.tree(among))
        return sum(self.effects[e].size for e in among) - repeated

    def of_rows(self, source: Evaluator) -> Floats:
        """The sum of each row's `estimates`, or NaN where that is not estimable."""
        codes = [effect.codes(source) for effect in self.effects]
        total = sum(effect.estimates[own] for effect, own in zip(self.effects, codes))
        is_known = np.logical_and.reduce([own >= 0 for own in codes])
        for (first, second), (count, sets) in self.connections.items():
            if count > 1:
                is_known &= sets[0][codes[first]] == sets[1][codes[second]]
        return np.where(is_known[:, None], total, np.nan)

    def normalised(self, orders: Sequence[NDArray[np.int64]]) -> list[Floats]:
        """The estimates with one level of each set at zero, in every effect but the first.

        It is the level that comes first in that effect's order.
        """
        estimates = [effect.estimates.copy() for effect in self.effects]
        for parent, effect in reversed(self.tree(range(len(self.effects)))):
            of_parent, own = self.connection(parent, effect).sets
            order = orders[effect][own[orders[effect]] >= 0]
            bases = estimates[effect][order[np.unique(own[order], return_index=True)[1]]]
            estimates[effect] -= bases[own]
            estimates[parent] += bases[of_parent]
        return estimates


class Absorption(NamedTuple):
    """What the within moments do not say."""

    absorbed: AbsorbedEffects
    singletons: int
    response_mean: float
    response_length: float  # √Σw(y − ȳ)², before the effects are taken off
    errors: Floats  # a cautious length for the error in each residualised raw column
