"""A whole column held in memory by some library, converted a run of rows at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from slopewise.numerics.stored import Stored
from slopewise.sources.table import Column, Kind


class UnsupportedType(Exception):
    """A column holds something that no model can use. The table adds the column's name."""


class Vector(ABC):
    """Wraps a column without copying it. A column that no model can use raises UnsupportedType."""

    kind: Kind
    view: NDArray[Any] | None = None  # every row as float64, where the memory is already that
    categorical = False  # the user has said that these are categories, whatever they look like

    @abstractmethod
    def column(self, rows: slice) -> Column:
        """Some rows as a variable of a model."""

    @abstractmethod
    def labels(self, rows: slice) -> Column:
        """Some rows as labels: codes into levels that keep their exact values."""

    def stored_chunks(self) -> Sequence[Stored]:
        """The column in pieces that kernels can read in place, where it has no single `view`."""
        return ()

    def chunk_count(self) -> int:
        return 1


class RememberedText(Vector):
    """Text whose codes are kept, so that a second pass need not encode it again."""

    kind = "text"
    CODES_PER_LEVEL = 16  # a short string takes about as much memory as this many codes
    MOST_RUNS = 64  # keeps the search short

    def __init__(self, text: Vector, size: int) -> None:
        self.text, self.categorical = text, text.categorical
        self.room = size + size // 4 + 4096  # in codes
        self.runs: list[tuple[int, int, Column]] = []

    def labels(self, rows: slice) -> Column:
        if rows.step:
            return self.text.labels(rows)
        for start, stop, run in self.runs:
            if start <= rows.start and rows.stop <= stop:
                return run._replace(values=run.values[rows.start - start : rows.stop - start])
        run = self.text.labels(rows)
        cost = len(run.values) + self.CODES_PER_LEVEL * len(run.levels)
        if cost <= self.room and len(self.runs) < self.MOST_RUNS:
            self.room -= cost
            self.runs.append((rows.start, rows.stop, run))
        return run

    column = labels
