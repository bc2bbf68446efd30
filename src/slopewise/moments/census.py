"""What became of the rows: the one count that a fit, groups and windows all keep."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.block import Block
from slopewise.design.levels import Layout
from slopewise.errors import ModelError, Note
from slopewise.sources.table import merged_notes


class Census(NamedTuple):
    kept: int
    incomplete: int  # rows left out for a missing value
    weightless: int  # rows left out for a zero weight
    gaps: Mapping[str, int]  # missing values, by column
    present: tuple[NDArray[np.bool_], ...]  # for each factor, which levels occur in kept rows
    notes: tuple[Note, ...]  # from reading
    singletons: int = 0  # rows left out for being alone in a level of an absorbed effect

    @property
    def total(self) -> int:
        return self.kept + self.incomplete + self.weightless + self.singletons

    def check_any_kept(self) -> None:
        if not self.kept:
            raise self.with_causes(ModelError("model.no_rows"))

    def with_causes(self, error: ModelError) -> ModelError:
        """An error about too few rows, followed by why the others were left out."""
        if self.weightless:
            error.then("model.weightless", count=self.weightless)
        if self.incomplete:
            gaps = [f"'{name}': {count:,}" for name, count in self.gaps.items()]
            error.then("model.incomplete", count=self.incomplete, gaps=gaps)
        if self.singletons:
            error.then("model.singletons", count=self.singletons)
        error.sequel += [note for note in self.notes if note.code == "prepare.subset"]
        return error


def present_levels(block: Block, kept: slice | NDArray[np.bool_]) -> tuple[NDArray[np.bool_], ...]:
    """For each factor, which of its levels occur in the kept rows."""
    return tuple(
        np.bincount(codes[kept], minlength=len(levels.values)) > 0
        for codes, levels in zip(block.codes, block.layout)
    )


def census_of(block: Block) -> Census:
    """Count a block's rows, where no kernel has done so while summing them."""
    chunk, usable = block.source.chunk, block.source.usable
    kept, present = int(np.count_nonzero(usable)), present_levels(block, usable)
    if kept == chunk.size:
        return Census(kept, 0, 0, {}, present, chunk.notes)
    missing = block.source.missing()
    incomplete = int(np.logical_or.reduce(list(missing.values())).sum())
    gaps = +Counter({name: int(each.sum()) for name, each in missing.items()})
    return Census(kept, incomplete, chunk.size - kept - incomplete, gaps, present, chunk.notes)


def merge_censuses(layout: Layout, *parts: tuple[Census, Layout]) -> Census:
    """Add two censuses. Each comes with its own layout, whose levels are all in `layout`."""
    present = tuple(np.zeros(len(levels.values), np.bool_) for levels in layout)
    for census, own_layout in parts:
        for flags, levels, own, seen in zip(present, layout, own_layout, census.present):
            flags[levels.places_of(own.values)] |= seen
    (left, _), (right, _) = parts
    return Census(
        left.kept + right.kept,
        left.incomplete + right.incomplete,
        left.weightless + right.weightless,
        Counter(left.gaps) + Counter(right.gaps),
        present,
        merged_notes(left.notes, right.notes),
    )
