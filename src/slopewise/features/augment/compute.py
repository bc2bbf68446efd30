"""The fitted rows with their residuals and influence: whole, or a block at a time."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.design.rows import Rows
from slopewise.inference.estimate import Estimate
from slopewise.inference.influence import (
    MEASURES,
    FitConstants,
    Influence,
    constants_of,
    directions_of,
    write_measures,
)
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import BLOCK, Floats


class AugmentedBlock(NamedTuple):
    """A block's fitted rows."""

    size: int  # including the rows left out of the fit
    positions: NDArray[np.int64]
    response: Floats
    resid: Floats
    weighted_resid: Floats
    leverages: Floats
    dfbetas: Floats


def augmented(estimate: Estimate, rows: Rows, dfbetas: bool) -> dict[str, Any]:
    """`row` counts the data's rows from 1, with those that were left out."""
    return _table(estimate, _blocks(estimate, rows, dfbetas), estimate.moments.kept, 1, dfbetas)


def augmented_blocks(estimate: Estimate, rows: Rows, dfbetas: bool) -> Iterator[dict[str, Any]]:
    first = 1
    for block in _blocks(estimate, rows, dfbetas):
        yield _table(estimate, [block], len(block.resid), first, dfbetas)
        first += block.size


def _blocks(estimate: Estimate, rows: Rows, dfbetas: bool) -> Iterator[AugmentedBlock]:
    estimate.require("augment", "influence")
    visit = partial(_block, constants_of(estimate), directions_of(estimate) if dfbetas else None)
    return Replay(estimate, rows, leverages=True, whitened=dfbetas).map(visit)


def _block(fit: FitConstants, directions: Floats | None, scored: Scored) -> AugmentedBlock:
    influence, resid = Influence(fit, scored), scored.raw_residuals
    size, left_out = len(resid), np.isnan(resid)
    dfbetas = np.empty((0, size)) if directions is None else influence.dfbetas(directions)
    columns: list[Any] = [
        np.arange(size),
        scored.block.response,
        resid,
        *influence.for_one_copy,
        dfbetas,
    ]
    kept = ~left_out if left_out.any() else slice(None)
    return AugmentedBlock(size, *[column[..., kept] for column in columns])


def _table(
    estimate: Estimate, blocks: Iterable[AugmentedBlock], size: int, first: int, dfbetas: bool
) -> dict[str, Any]:
    """The measures are worked out straight into their places, since copying would take longer."""
    names = ["fitted", "resid", *MEASURES]
    if dfbetas:
        names += _distinct([f"dfbetas_{name}" for name in estimate.names])
    row, out = np.empty(size, np.int64), np.empty((len(names), size + BLOCK))
    fit, stop = constants_of(estimate), 0
    for block in blocks:
        start, stop = stop, stop + len(block.resid)
        if stop <= size:  # Otherwise the rows have changed, and the pass ends with an error.
            np.add(block.positions, first, out=row[start:stop])
            np.subtract(block.response, block.resid, out=out[0, start:stop])
            out[1, start:stop] = block.resid
            write_measures(fit, block.weighted_resid, block.leverages, out[2:], start)
            out[2 + len(MEASURES) :, start:stop] = block.dfbetas
        first += block.size
    return {"row": row, **dict(zip(names, out[:, :size]))}


def _distinct(names: list[str]) -> list[str]:
    """A column called `const` shares its name with the intercept."""
    taken: dict[str, None] = {}
    for name in names:
        while name in taken:
            name += "_"
        taken[name] = None
    return list(taken)
