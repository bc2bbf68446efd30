"""Number labels as they are met, so that the rows of any partition can find their levels.

Labels match by name, as a factor's levels do: 2, 2.0 and "2" are one level. Whole numbers are
kept in a hash table of our own, since there may be many millions of them.
"""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any
from unicodedata import is_normalized

import numpy as np
from numpy.typing import NDArray

from slopewise.design.levels import name_of, plain_level
from slopewise.numerics.hashing import Numbering
from slopewise.sources.columns.whole import AsciiLevels
from slopewise.sources.keys import Codes, Keys, listed
from slopewise.sources.table import Column


class Directory:
    """The levels of one column of labels."""

    def __init__(self) -> None:
        self.size = 0
        self.declared = False
        self._runs: list[Any] = []  # the levels, in the runs in which they came
        self._numbers: Numbering | None = None
        self._names: dict[str, int] | None = None
        self._latest: tuple[Any, Codes | None] = None, None  # some levels, and their places

    @property
    def levels(self) -> Any:
        runs = self._runs
        if len(runs) == 1:
            return runs[0]
        if len({getattr(run, "dtype", None) for run in runs}) == 1 and _are_whole(runs[0]):
            return np.concatenate(runs)
        return list(chain.from_iterable(map(listed, runs)))

    @property
    def has_fractions(self) -> bool:
        """Whether some level is a number that is not whole."""
        return any(map(_has_fractions, self._runs))

    def codes(self, column: Column, add: bool = False) -> Codes:
        """Each row's level: −1 for a missing label, and for a new one unless that is added."""
        latest, places = self._latest  # partitions in memory often share their levels
        if column.levels is not latest:
            if add and not self._runs and are_distinct(column.levels):
                self.size, self._runs, places = len(column.levels), [column.levels], None
            else:
                places = np.append(self._places(column.levels, add), np.int32(-1))
            if add:
                self.declared = column.declared and (self.declared or latest is None)
            self._latest = column.levels, places
        return column.values if places is None else places.take(column.values, mode="wrap")

    def _places(self, levels: Any, add: bool) -> Codes:
        if not len(levels):
            return np.zeros(0, np.int32)
        if self._names is None and _are_whole(levels) and self._has_numbers():
            assert self._numbers is not None
            places = self._numbers.codes(levels.astype(np.int64), add)
        else:
            places = self._places_by_name(names_of_levels(levels), add)
        if add and len(new := np.flatnonzero(places >= self.size)):
            new = new[np.unique(places[new], return_index=True)[1]]
            is_array = isinstance(levels, np.ndarray)
            self._runs.append(levels[new] if is_array else [levels[at] for at in new.tolist()])
            self.size += len(new)
        return places

    def _has_numbers(self) -> bool:
        if self._numbers is None and all(map(_are_whole, self._runs)):
            numbers = Numbering()
            for run in self._runs:
                numbers.codes(run.astype(np.int64), add=True)
            self._numbers = numbers
        return self._numbers is not None

    def _places_by_name(self, names: Sequence[str], add: bool) -> Codes:
        if self._names is None:
            known = chain.from_iterable(map(names_of_levels, self._runs))
            self._names = dict(zip(known, range(self.size)))
        places = np.fromiter(map(self._names.get, names, repeat(-1)), np.int32, len(names))
        if add:
            new = np.flatnonzero(places < 0).tolist()
            places[new] = [self._names.setdefault(names[at], len(self._names)) for at in new]
        return places


class CrossedDirectory:
    """The combinations of labels in one column or several."""

    def __init__(self, count: int) -> None:
        self.directories = [Directory() for _ in range(count)]
        self._pairs = [Numbering() for _ in range(count - 1)]

    @property
    def size(self) -> int:
        return (self._pairs or self.directories)[-1].size

    def codes(self, labels: Sequence[Column], add: bool = False) -> Codes:
        codes, *others = (own.codes(each, add) for own, each in zip(self.directories, labels))
        for pairs, other in zip(self._pairs, others):
            keys = codes.astype(np.int64) << 32 | other
            if keys.min(initial=0) >= 0:
                codes = pairs.codes(keys, add)
            else:
                known, codes = keys >= 0, np.full(len(keys), -1, np.int32)
                codes[known] = pairs.codes(keys[known], add)
        return codes

    def keys(self) -> Keys:
        """The labels of each combination."""
        codes: list[NDArray[Any]] = [np.arange(self.size)]
        for pairs in reversed(self._pairs):
            codes[:1] = np.divmod(pairs.numbers[codes[0]], 1 << 32)
        return tuple(
            Column("text", own.astype(np.int32), directory.levels, directory.declared)
            for own, directory in zip(codes, self.directories)
        )


def _are_whole(levels: Any) -> bool:
    if not isinstance(levels, np.ndarray):
        return False
    if levels.dtype.kind == "f":
        return bool(((np.floor(levels) == levels) & (np.abs(levels) < 1e16)).all())
    return levels.dtype.kind == "i" or (levels.dtype.kind == "u" and levels.max(initial=0) < 2**63)


def _has_fractions(levels: Any) -> bool:
    if isinstance(levels, np.ndarray):
        return levels.dtype.kind == "f" and bool((np.floor(levels) < levels).any())
    return isinstance(levels, list) and any(isinstance(v, float) and v % 1 for v in levels)


def are_distinct(levels: Any) -> bool:
    """Whether a partition's levels, which differ as values, also differ by name."""
    if isinstance(levels, np.ndarray | AsciiLevels) or set(map(type, levels)) == {int}:
        return True
    names = names_of_levels(levels)
    return names is levels or len(set(names)) == len(names)


def names_of_levels(levels: Any) -> Sequence[str]:
    if isinstance(levels, np.ndarray) and levels.dtype.kind in "iu":
        return list(map(str, levels.tolist()))
    try:
        if not isinstance(levels, np.ndarray) and is_normalized("NFC", "\n".join(levels)):
            return levels
    except TypeError:  # some are not text
        pass
    return [name_of(plain_level(level)) for level in listed(levels)]
