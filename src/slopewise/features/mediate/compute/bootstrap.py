"""The paths in each resample of the rows.

A resample is the same rows under random frequencies, so its moments are one matrix product. One
elimination of those moments then gives every equation. The rows are read once, and are not kept.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from numbers import Integral

import numpy as np

from slopewise.errors import LimitError, OptionError, check_seed
from slopewise.features.mediate.compute.paths import Equations
from slopewise.inference.passes import Replay, Scored
from slopewise.numerics.lanes import Floats
from slopewise.numerics.matrices import quiet_product

FEWEST_RESAMPLES = 100
MOST_SUMS = 1 << 26  # resamples × cross-products: half a gigabyte
# Frequencies are drawn for this many rows and resamples at a time, to stay in the cache.
# The draws depend on both numbers, and on nothing about how the rows arrive.
SEGMENT, BATCH = 512, 128
NEGLIGIBLE = 1e-11  # what is left of a column's unit sum of squares, once it is redundant


def resampled_paths(equations: Equations, count: int, seed: int) -> tuple[Floats, Floats, Floats]:
    """a as (treatment, mediator, resample), b as (mediator, resample), and c′ likewise.

    They are NaN in a resample that cannot tell the treatment or a mediator from other columns.
    """
    fit, focal = equations.outcome, [path.column for path in (*equations.direct, *equations.b)]
    estimate, levels = fit.estimate, len(equations.direct)
    _check(count, seed, estimate.rank + 1)
    rotation, lengths = _rotation(estimate.root[:, focal])
    unit = estimate.residual_length or 1.0
    blocks = Replay(estimate, fit.rows, whitened=True).map(partial(_columns, rotation, unit))
    sums = _resampled_sums(_in_segments(blocks), estimate.rank + 1, estimate.nobs, count, seed)
    batches = np.split(sums, range(4 * BATCH, count, 4 * BATCH))
    factor = np.concatenate([_factor(each, estimate.rank + 1, len(focal)) for each in batches], 2)
    on_treatment = _back_substituted(factor[:levels, :levels], factor[:levels, levels:-1])
    a = on_treatment * (lengths[levels:] / lengths[:levels, None])[:, :, None]
    # The last column is the fit's residual, so its coefficients are changes in the fit's own.
    changes = _back_substituted(factor[:, :-1], factor[:, -1:])[:, 0] * (unit / lengths[:, None])
    coefficients = estimate.params[focal, None] + changes
    return a, coefficients[levels:], coefficients[:levels]


def _rotation(root: Floats) -> tuple[Floats, Floats]:
    """Weights on the whitened columns that give well-conditioned ones, each of length 1.

    First come orthonormal columns that span the covariates. Then come the treatment and the
    mediators, less their fits on the covariates. The lengths that those had are returned too.
    """
    count, sizes = root.shape[1], np.hypot.reduce(root, axis=0)
    basis, triangle = np.linalg.qr(root / sizes, mode="complete")
    residualised = basis[:, :count] @ np.linalg.inv(triangle[:count]).T
    lengths = np.linalg.norm(residualised, axis=0)
    return np.hstack((basis[:, count:], residualised / lengths)), lengths / sizes


def _columns(rotation: Floats, unit: float, scored: Scored) -> Floats:
    """The rotated columns, residual and frequency of each fitted row, counted once."""
    assert scored.whitened is not None
    kept, frequencies = scored.is_fitted, scored.block.frequencies
    counts = np.ones(np.count_nonzero(kept)) if frequencies is None else frequencies[kept]
    rotated = rotation.T @ scored.whitened.compress(kept, axis=1)
    columns = np.vstack((rotated, scored.residuals[kept] / unit))
    return np.vstack((columns / np.sqrt(counts), counts))


def _in_segments(blocks: Iterable[Floats]) -> Iterator[Floats]:
    waiting = None
    for block in blocks:
        joined = block if waiting is None else np.hstack((waiting, block))
        *whole, waiting = np.split(joined, range(SEGMENT, joined.shape[1], SEGMENT), axis=1)
        yield from whole
    if waiting is not None:
        yield waiting


def _resampled_sums(
    segments: Iterable[Floats], width: int, nobs: int, count: int, seed: int
) -> Floats:
    """The upper triangle of each resample's cross-products.

    A binomial draw says how many of a resample's remaining picks fall in each segment of rows, and
    those are then dealt among the segment's rows. That is exactly a draw of n from all n.
    """
    random, (first, second) = np.random.default_rng(seed), np.triu_indices(width)
    sums, picks_left, rows_left = np.zeros((count, len(first))), np.full(count, nobs), nobs
    for segment in segments:
        products, frequencies = (segment[first] * segment[second]).T, segment[-1]
        picks = random.binomial(picks_left, frequencies.sum() / rows_left)
        picks_left, rows_left = picks_left - picks, rows_left - int(frequencies.sum())
        for start in range(0, count, BATCH):
            batch = slice(start, start + BATCH)
            sums[batch] += quiet_product(_draw_counts(random, picks[batch], frequencies), products)
    return sums


def _draw_counts(random: np.random.Generator, picks: np.ndarray, frequencies: Floats) -> Floats:
    """How often each row is picked, in each of some resamples."""
    size = len(frequencies)
    if frequencies.max() > 1:
        return random.multinomial(picks, frequencies / frequencies.sum()).astype(float)
    cells = np.repeat(size * np.arange(len(picks)), picks) + random.integers(size, size=picks.sum())
    return np.bincount(cells, minlength=len(picks) * size).reshape(-1, size).astype(float)


def _factor(sums: Floats, width: int, focal: int) -> Floats:
    """The rows of the unit triangular factor for the focal columns, with resamples last.

    A covariate that is redundant in a resample, as a rare level can be, is left out of that one.
    """
    upper = np.zeros((width, width, len(sums)))
    upper[np.triu_indices(width)] = sums.T
    start = width - 1 - focal
    for j in range(width - 1):
        pivot = np.where(upper[j, j] > NEGLIGIBLE, upper[j, j], np.inf if j < start else np.nan)
        multipliers = upper[j, j + 1 :] / pivot
        for i in range(j + 1, width):
            upper[i, i:] -= upper[j, i] * multipliers[i - j - 1 :]
        upper[j, j + 1 :] = multipliers
    return upper[start:-1, start:]


def _back_substituted(triangle: Floats, right: Floats) -> Floats:
    solved = right.copy()
    for j in reversed(range(len(triangle))):
        solved[:j] -= triangle[:j, j, None] * solved[j]
    return solved


def _check(count: int, seed: int, width: int) -> None:
    if not isinstance(count, Integral) or count < FEWEST_RESAMPLES:
        raise OptionError("mediate.error.bad_bootstrap", given=repr(count), least=FEWEST_RESAMPLES)
    check_seed(seed)
    if count > (most := MOST_SUMS // (width * (width + 1) // 2)):
        raise LimitError("mediate.error.too_many", count=count, columns=width - 1, limit=most)
