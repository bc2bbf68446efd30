"""Cross-products of columns, in double-double: how they merge, and how they change basis."""

from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from slopewise.numerics.double import Double, add, add_to, exact_sum, multiply
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import Floats, anywhere, each, get

Indices = NDArray[np.int64]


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
        sums = symmetric(lower)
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
        """The arrays to save. The high and the low sums are each the rows of a lower triangle."""
        high, low = ([row[: i + 1] for i, row in enumerate(word)] for word in self.sums)
        _, shift, scale, noise, unabsorbed = self
        lists = {"shift": shift, "scale": scale, "noise": noise, "high": high, "low": low}
        return lists if unabsorbed is None else {**lists, "unabsorbed": unabsorbed}


class Grams(NamedTuple):
    """A `Gram` for each of many fits, such as groups or windows."""

    sums: Floats  # (2, fits, entries): high and low words of the lower triangles, row by row
    shift: Floats  # (fits, m)
    scale: Floats

    def take(self, fits: Indices) -> "Grams":
        return Grams(self.sums.take(fits, axis=1), self.shift[fits], self.scale[fits])

    def squares(self, columns: Indices) -> Floats:
        return self.sums[0][:, entry(columns, columns)]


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


def symmetric(lower: Floats) -> Floats:
    """The whole matrix from its lower triangle. Matrices may be stacked on the leading axes."""
    return np.where(np.tri(lower.shape[-1], dtype=np.bool_), lower, lower.swapaxes(-1, -2))


def transform(gram: Gram, mapping: LinearMap, shift: Floats, scale: Floats) -> Gram:
    """The cross-products of the mapped columns, whose shifts and scales are given."""
    size, target, source, weight = mapping
    sums, noise, unabsorbed = np.zeros((2, size, size)), np.zeros(size), None
    _transform(gram.sums, gram.noise, mapping, sums, noise, steps=len(target) ** 2)
    if gram.unabsorbed is not None:
        parts = np.abs(weight[0]) * gram.unabsorbed[source]
        unabsorbed = np.bincount(target, parts, size).astype(float)
    return Gram(sums, shift, scale, noise, unabsorbed)


@Kernel
def _transform(
    old: Floats, old_noise: Floats, mapping: LinearMap, new: Floats, new_noise: Floats
) -> None:
    _, target, source, weight = mapping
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
    mapping = LinearMap(size, np.arange(size), columns, np.array([np.ones(size), np.zeros(size)]))
    return transform(gram, mapping, gram.shift[columns], gram.scale[columns])


def merge(size: int, *parts: tuple[Gram, Indices]) -> Gram:
    """Pool sets of rows. Each Gram comes with the places of its columns among `size` columns."""
    as_fits = [(_as_one_fit(gram), np.arange(1), places) for gram, places in parts]
    sums, [shift], [scale] = merge_fits(1, size, *as_fits, packed=False)
    noise = np.zeros(size)
    for gram, places in parts:
        ratio = scale[places] / gram.scale
        moved = ratio * gram.noise + np.abs(gram.shift * ratio - shift[places]) * gram.noise[0]
        # Independent errors add in squares, and an error is a product of two noises.
        noise[places] = np.sqrt(np.hypot(noise[places] ** 2, moved**2))
    return Gram(sums.reshape(2, size, size), shift, scale, noise)


def rebased(gram: Gram, like: Gram) -> Gram:
    """The cross-products of some rows under the shifts and scales of `like`, which has them all."""
    size, result = len(gram.shift), like._replace(sums=np.zeros_like(gram.sums))
    old, new = _as_one_fit(gram), _as_one_fit(result)
    _merge(old, new, np.arange(1), np.arange(size), False, True, np.zeros(1), steps=30 * size)
    return result


def _as_one_fit(gram: Gram) -> Grams:
    """A view of the same arrays, in which the sums are a whole square and not a packed triangle."""
    return Grams(gram.sums.reshape(2, 1, -1), gram.shift[None], gram.scale[None])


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
    count: int, order: int, *parts: tuple[Grams, Indices, Indices], packed: bool = True
) -> Grams:
    """Pool the rows of `count` fits. A part comes with the places of its fits and its columns.

    Each matrix is flattened: as its lower triangle if `packed`, and otherwise as a whole square.
    """
    shift, scale = np.zeros((count, order)), np.ones((count, order))
    if any((own.scale != 1).any() for own, _, _ in parts):
        scale[:] = np.inf
        for (own_sums, own_shift, own_scale), fits, columns in parts:
            j, at = np.arange(len(columns)), np.ix_(fits, columns)
            is_zero = (own_shift == 0) & (own_sums[0][:, _place(j, j, len(j), packed)] == 0)
            scale[at] = np.minimum(scale[at], np.where(is_zero, np.inf, own_scale))
        scale[scale == np.inf] = 1.0  # a column of zeros fits any scale
    sums, heaviest = np.zeros((2, count, _place(order, 0, order, packed))), np.zeros(count)
    whole = Grams(sums, shift, scale)
    for adding in (False, True):  # first, each fit takes the shift of its heaviest part
        for old, fits, columns in parts:
            steps = len(fits) * len(columns) * (30 if adding else 0.2)
            _merge(old, whole, fits, columns, packed, adding, heaviest, steps=steps)
    return whole


@Kernel
def _merge(
    part: Grams,
    whole: Grams,
    fits: Indices,
    columns: Indices,
    packed: bool,
    adding: bool,
    heaviest: Floats,
) -> None:
    """Add one part's sums to the new ones, or if not `adding`, only offer its shifts.

    With u′ = r·u + g for the new columns, Σu′ᵢu′ⱼ = rᵢrⱼ·Σuᵢuⱼ + rᵢ·Σuᵢ·gⱼ + gᵢ·Σu′ⱼ.
    """
    (old, old_shift, old_scale), (new, shift, scale) = part, whole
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
