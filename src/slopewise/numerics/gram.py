"""Cross-products of columns, in double-double: how they merge, and how they change basis."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.double import Double, add, add_to, exact_sum, multiply
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import Floats, anywhere, each, get

Indices = NDArray[np.int64]
Stacked = tuple[Floats, Floats, Floats]  # several fits' sums (2, fits, entries), shifts and scales


class Gram(NamedTuple):
    """Σ w·uᵢ·uⱼ for the columns uⱼ = scaleⱼ·xⱼ − shiftⱼ.

    Shifting keeps a large mean from cancelling the digits of a small spread; wherever there is a
    shift, column 0 is the constant. Scales are powers of two, and 1 unless squares would overflow.
    """

    sums: Floats  # (2, m, m): high and low words, in the lower triangle
    shift: Floats
    scale: Floats
    noise: Floats  # the rounding error of sums[i, j] is within about noise[i]·noise[j]
    unabsorbed: Floats | None = None  # each scaled column's length before effects were taken off

    @property
    def weight(self) -> float:
        """Σw, where column 0 is the constant."""
        return float(self.sums[0, 0, 0])

    @property
    def means(self) -> Floats:
        """Each column's weighted mean, in the data's own units."""
        return (self.shift + self.sums[0, :, 0] / self.sums[0, 0, 0]) / self.scale

    @property
    def filled(self) -> NDArray[np.bool_]:
        """Whether each column has any entry other than zero. A constant one is all in its shift."""
        return (self.sums[0].diagonal() > 0) | (self.shift != 0)

    def centred_products(self) -> Floats:
        """Σ w·(xᵢ − x̄ᵢ)(xⱼ − x̄ⱼ) for the columns after the constant, in the data's own units."""
        lower = self.sums[0, 1:, 1:] + self.sums[1, 1:, 1:]
        sums = np.where(np.tri(len(lower), dtype=np.bool_), lower, lower.T)
        totals, scale = self.sums[0, 1:, 0] + self.sums[1, 1:, 0], self.scale[1:]
        sums -= np.divide(np.outer(totals, totals, out=lower), self.weight, out=lower)
        return sums if (scale == 1).all() else sums / np.outer(scale, scale)

    def exact_shift(self, j: int) -> Decimal:
        """What was taken off a column, in the data's own units."""
        return Decimal(self.shift[j]) / Decimal(self.scale[j])

    def exact_product(self, i: int, j: int) -> Decimal:
        """The cross-product of two shifted columns, in the data's units, with every digit."""
        high, low = map(Decimal, self.sums[:, max(i, j), min(i, j)])
        return (high + low) / Decimal(self.scale[i]) / Decimal(self.scale[j])

    def as_lists(self) -> dict[str, Any]:
        """For saving: each word of the sums is the rows of its lower triangle."""
        high, low = ([row[: i + 1] for i, row in enumerate(word)] for word in self.sums)
        _, shift, scale, noise, unabsorbed = self
        lists = {"shift": shift, "scale": scale, "noise": noise, "high": high, "low": low}
        return lists if unabsorbed is None else {**lists, "unabsorbed": unabsorbed}


class LinearMap(NamedTuple):
    """A sparse linear map: entry e adds weight[e] times column source[e] to column target[e]."""

    size: int
    target: Indices
    source: Indices
    weight: Floats  # (2, entries): high and low words


def safe_scale(peak: Floats) -> Floats:
    """Powers of two that bring columns of these largest sizes near 1."""
    exponent = np.frexp(np.where(np.isfinite(peak), peak, 0.0))[1]
    return np.ldexp(1.0, -np.clip(exponent, -1000, 1000))


def with_constant(
    size: int, target: Indices, source: Indices, weight: Floats, constant: Floats
) -> LinearMap:
    """The map in which each entry also adds `constant`, in two words, times column 0."""
    shifted = np.flatnonzero(constant[0])
    weights = np.zeros((2, len(target) + len(shifted)))
    weights[0, : len(target)], weights[:, len(target) :] = weight, constant[:, shifted]
    targets = np.concatenate((target, target[shifted]))
    return LinearMap(size, targets, np.concatenate((source, np.zeros_like(shifted))), weights)


def transform(gram: Gram, mapping: LinearMap, sums: Floats) -> Floats:
    """Add the cross-products of the mapped columns to `sums`, and return their noise."""
    noise = np.zeros(mapping.size)
    _transform(gram.sums, gram.noise, *mapping[1:], sums, noise, steps=len(mapping.target) ** 2)
    return noise


@Kernel
def _transform(
    old: Floats,
    old_noise: Floats,
    target: Indices,
    source: Indices,
    weight: Floats,
    new: Floats,
    new_noise: Floats,
) -> None:
    old_high, old_low, high, low = old[0], old[1], new[0], new[1]
    for e in range(len(target)):
        new_noise[target[e]] += abs(weight[0, e]) * old_noise[source[e]]
        for f in range(len(target)):
            i, j = max(source[e], source[f]), min(source[e], source[f])
            if target[f] <= target[e] and get(old_high, i, j) != 0.0:
                value = get(old_high, i, j), get(old_low, i, j)
                value = multiply(value, (weight[0, e], weight[1, e]))
                value = multiply(value, (weight[0, f], weight[1, f]))
                add_to(high, low, target[e], target[f], value)


def select(gram: Gram, columns: Indices) -> Gram:
    """Some of the columns, in a new order that still starts with the constant."""
    size = len(columns)
    sums, ones = np.zeros((2, size, size)), np.array([np.ones(size), np.zeros(size)])
    noise = transform(gram, LinearMap(size, np.arange(size), columns, ones), sums)
    unabsorbed = None if gram.unabsorbed is None else gram.unabsorbed[columns]
    return Gram(sums, gram.shift[columns], gram.scale[columns], noise, unabsorbed)


def merge(size: int, *parts: tuple[Gram, Indices]) -> Gram:
    """Pool sets of rows. Each Gram comes with the places of its columns among `size` columns."""
    only = np.zeros(1, np.int64)
    as_fits = [
        ((gram.sums.reshape(2, 1, -1), gram.shift[None], gram.scale[None]), only, places)
        for gram, places in parts
    ]
    sums, [shift], [scale] = merge_fits(1, size, as_fits, packed=False)
    noise = np.zeros(size)
    for gram, places in parts:
        ratio = scale[places] / gram.scale
        moved = ratio * gram.noise + np.abs(gram.shift * ratio - shift[places]) * gram.noise[0]
        # Independent errors add in squares, and an error is a product of two noises.
        noise[places] = np.sqrt(np.hypot(noise[places] ** 2, moved**2))
    return Gram(sums.reshape(2, size, size), shift, scale, noise)


def rebased(gram: Gram, like: Gram) -> Gram:
    """The cross-products of some rows under the shifts and scales of `like`, which has them all."""
    size, only, sums = len(gram.shift), np.zeros(1, np.int64), np.zeros_like(gram.sums)
    old = gram.sums.reshape(2, 1, -1), gram.shift[None], gram.scale[None]
    new = sums.reshape(2, 1, -1), like.shift[None], like.scale[None]
    _merge(*old, only, np.arange(size), False, True, np.zeros(1), *new, steps=30 * size)
    return like._replace(sums=sums)


def plus(gram: Gram, other: Gram, sign: float = 1.0) -> Gram:
    """Add some rows, or with a `sign` of −1 take them out. The shifts and scales must be equal."""
    sums = gram.sums.copy()
    total, part = sums.reshape(2, -1), other.sums.reshape(2, -1)
    _plus(total[:1], total[1:], part, float(sign), steps=10 + sums.size / 200)
    return gram._replace(sums=sums)


@Kernel
def _plus(high: Floats, low: Floats, other: Floats, sign: float) -> None:
    for j in each(other.shape[1]):
        add_to(high, low, 0, j, (sign * get(other, 0, j), sign * get(other, 1, j)))


@helper
def entry(i: Any, j: Any) -> Any:
    """Where row i and column j ≤ i is in a packed triangle."""
    return (i * (i + 1) >> 1) + j


@helper
def _place(i: Any, j: Any, order: int, packed: bool) -> Any:
    return entry(i, j) if packed else i * order + j


def merge_fits(
    count: int, order: int, parts: Sequence[tuple[Stacked, Indices, Indices]], packed: bool
) -> Stacked:
    """Pool the rows of `count` fits. A part comes with the places of its fits and its columns.

    Each matrix is flattened: as its lower triangle if `packed`, and otherwise as a whole square.
    """
    shift, scale = np.zeros((count, order)), np.ones((count, order))
    if any((own_scale != 1).any() for (_, _, own_scale), _, _ in parts):
        scale[:] = np.inf
        for (own_sums, own_shift, own_scale), fits, columns in parts:
            j, at = np.arange(len(columns)), np.ix_(fits, columns)
            is_zero = (own_shift == 0) & (own_sums[0][:, _place(j, j, len(j), packed)] == 0)
            scale[at] = np.minimum(scale[at], np.where(is_zero, np.inf, own_scale))
        scale[scale == np.inf] = 1.0  # a column of zeros fits any scale
    sums, heaviest = np.zeros((2, count, _place(order, 0, order, packed))), np.zeros(count)
    for adding in (False, True):  # first, each fit takes the shift of its heaviest part
        for old, fits, columns in parts:
            steps = len(fits) * len(columns) * (30 if adding else 0.2)
            _merge(*old, fits, columns, packed, adding, heaviest, sums, shift, scale, steps=steps)
    return sums, shift, scale


@Kernel
def _merge(
    old: Floats,
    old_shift: Floats,
    old_scale: Floats,
    fits: Indices,
    columns: Indices,
    packed: bool,
    adding: bool,
    heaviest: Floats,
    new: Floats,
    shift: Floats,
    scale: Floats,
) -> None:
    """With u′ = r·u + g, Σu′ᵢu′ⱼ = rᵢrⱼ·Σuᵢuⱼ + rᵢ·Σuᵢ·gⱼ + gᵢ·Σu′ⱼ."""
    old_high, old_low, high, low = old[0], old[1], new[0], new[1]
    old_order, order = len(columns), shift.shape[1]
    ratio, gaps, moved = np.ones((1, old_order)), np.zeros((2, old_order)), np.zeros((2, old_order))
    for f in range(len(fits)):
        fit, weight = fits[f], (get(old_high, f, 0), get(old_low, f, 0))
        if weight[0] == 0.0 or not (adding or weight[0] > heaviest[fit]):
            continue
        heaviest[fit], is_straight = weight[0], True  # so far, each column keeps its place
        for i in range(old_order):
            ratio[0, i] = r = scale[fit, columns[i]] / old_scale[f, i]
            if not adding:
                shift[fit, columns[i]] = old_shift[f, i] * r
                continue
            row = _place(i, 0, old_order, packed)
            gap = exact_sum(old_shift[f, i] * r, -shift[fit, columns[i]])
            first = get(old_high, f, row) * r, get(old_low, f, row) * r
            gaps[0, i], gaps[1, i] = gap
            moved[0, i], moved[1, i] = add(first, multiply(gap, weight))
            own, is_straight = (r, first, gap), is_straight and columns[i] == i
            if is_straight and old_shift[f, i] != 0.0:  # with no branch, this loop becomes SIMD
                start = _place(i, 0, order, packed)
                for j in each(i + 1):
                    value = get(old_high, f, row + j), get(old_low, f, row + j)
                    value = _restated(value, own, ratio, gaps, moved, j)
                    add_to(high, low, fit, start + j, value)
                continue
            for j in each(i + 1):  # most entries for the cells of a factor are zero
                value = get(old_high, f, row + j), get(old_low, f, row + j)
                if anywhere((value[0] != 0.0) | (get(gaps, 0, j) != 0.0)) or gap[0] != 0.0:
                    value = _restated(value, own, ratio, gaps, moved, j)
                    a, b = np.maximum(columns[i], columns[j]), np.minimum(columns[i], columns[j])
                    add_to(high, low, fit, _place(a, b, order, packed), value)


@helper
def _restated(
    value: Double,
    own: tuple[float, Double, Double],
    ratio: Floats,
    gaps: Floats,
    moved: Floats,
    j: Any,
) -> Double:
    """Σu′ᵢu′ⱼ, from Σuᵢuⱼ and column i's `own` rᵢ, rᵢ·Σuᵢ and gᵢ."""
    (r, first, gap), s = own, get(ratio, 0, j)
    value = add(
        (value[0] * r * s, value[1] * r * s), multiply(first, (get(gaps, 0, j), get(gaps, 1, j)))
    )
    return add(value, multiply(gap, (get(moved, 0, j), get(moved, 1, j))))
