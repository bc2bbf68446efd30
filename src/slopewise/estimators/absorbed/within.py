"""The within transformation: each column less its least-squares fit on the absorbed effects."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.block import Block, block_of
from slopewise.design.directory import CrossedDirectory
from slopewise.design.evaluate import Evaluator
from slopewise.design.levels import Layout
from slopewise.numerics.effects.levels import Codes, densified_for_kernels, residualised
from slopewise.numerics.lanes import Columns, Floats


class Places(NamedTuple):
    """Finds each row's levels. The effect with the most levels comes first."""

    effects: Sequence[tuple[str, ...]]  # the columns of each
    directories: Sequence[CrossedDirectory]
    fitted: NDArray[np.bool_] | None = None  # the first effect's levels and then the others'

    @property
    def edges(self) -> list[int]:
        """Where each effect's levels begin, and at last their number."""
        return np.cumsum([0, *[directory.size for directory in self.directories]]).tolist()

    def of(self, source: Evaluator) -> list[Codes]:
        labels = source.chunk.labels
        return [
            directory.codes([labels[name] for name in names])
            for names, directory in zip(self.effects, self.directories)
        ]

    def are_fitted(self, codes: Sequence[Codes]) -> NDArray[np.bool_]:
        """False for the singletons. A row with no level is left out for another reason."""
        assert self.fitted is not None
        flags = np.split(self.fitted, self.edges[1:-1])
        return np.logical_and.reduce([own.take(at) for own, at in zip(flags, codes)])

    @property
    def bytes_per_row(self) -> int:
        return 10 + 4 * len(self.effects)

    def block(self, source: Evaluator, layout: Layout | None) -> Block:
        """The rows as they are, except that the singletons have no weight."""
        if self.fitted is None:
            return block_of(source, layout)
        fitted = self.are_fitted(self.of(source))
        source.is_wanted = fitted.copy
        return with_weight_only_in(fitted, block_of(source, layout))


class Within(NamedTuple):
    """Makes blocks of residualised rows. A singleton's effect is NaN, which leaves its row out."""

    places: Places
    effects: Sequence[Floats]  # each is (words, levels, raw columns)
    room_for_cells: int  # the bytes that the cells of factors take in each row

    def block(self, source: Evaluator, layout: Layout | None) -> Block:
        codes = self.places.of(source)
        if self.places.fitted is not None:
            source.is_wanted = partial(self.places.are_fitted, codes)
        block = block_of(source, layout)
        dense = densified_for_kernels(block.matrix)
        matrix = residualised(dense, self.effects, codes)
        return block._replace(matrix=matrix)

    @property
    def bytes_per_row(self) -> int:
        words, _, columns = self.effects[0].shape
        return self.room_for_cells + (words > 1) * 16 * columns


def with_weight_only_in(rows: NDArray[np.bool_], block: Block) -> Block:
    (weights, *high), low = block.matrix.columns.words
    weights = rows.astype(np.float64) if weights is None else weights * rows
    return block._replace(matrix=block.matrix._replace(columns=Columns([weights, *high], low)))
