"""Least squares from cross-products: Gram-Schmidt on the columns, in order, in double-double.

Column i leaves a residual qᵢ = Σⱼ Uᵢⱼ·uⱼ on the kept columns before it, with Uᵢᵢ = 1 and squared
length dᵢ. So (XᵀX)⁻¹ = Uᵀ D⁻¹ U, and the response, as the last column, leaves −β and the SSE.
The steps use `get` and `put`, so they solve one fit, or a fit in each lane.
"""

import numpy as np

from slopewise.numerics.double import Double, add, add_to, divide, multiply
from slopewise.numerics.kernel import Kernel, helper
from slopewise.numerics.lanes import Floats, Lanes, anywhere, get, put, sqrt, where

# A column is redundant if its residual is this small relative to the terms that cancelled in it.
# Redundant columns come out below 2e-16, and the hardest kept ones (NIST's Filip) above 3e-10.
RANK_TOLERANCE = 2.0**-46
EPSILON = 2.0**-52

# The rows of `facts`, which has a column for each column of the Gram matrix.
SHIFT = 0  # what was subtracted from the column; the caller fills this row
NORM = 1  # ‖xᵢ‖ before shifting
REACH = 2  # the size of the terms in qᵢ = xᵢ − Σcⱼ·xⱼ, which is ‖xᵢ‖ + Σ|cⱼ|·‖xⱼ‖
LENGTH = 3  # ‖qᵢ‖; 0 for a dropped column, and for the response of a perfect fit
CONSTANT = 4  # Uᵢ₀ for unshifted columns
INVERSE, INVERSE_LOW = 5, 6  # 1/dᵢ in two words, or 0 for a dropped column
COEFFICIENT = 7  # NaN for a dropped column
UNSCALED_ERROR = 8  # √(XᵀX)⁻¹ᵢᵢ, the standard error over σ; NaN for a dropped column
EFFECT = 9  # the response's component along qᵢ
GIVEN_NORM = 10  # ‖xᵢ‖ before any effects were absorbed, or 0; it sets the size of rounding
FACTS = 11


@helper
def eliminate(high: Floats, low: Floats, facts: Floats) -> None:
    """Turn cross-products in the upper triangle into U below the diagonal, and fill `facts`."""
    order = len(high)
    for i in range(order):
        shift, square = get(facts, SHIFT, i), get(high, i, i)
        unshifted = square + shift * (2.0 * get(high, 0, i) + shift * get(high, 0, 0))
        # If shifting made the column much longer, its rounding errors follow the longer length.
        norm = sqrt(where(unshifted > square / 64.0, unshifted, square / 64.0))
        given = get(facts, GIVEN_NORM, i)
        # Rounding can leave an absorbed column a negative square, and so a norm of NaN.
        put(facts, NORM, i, where(norm > given, norm, given))
    for i in range(order):
        square = get(high, i, i)
        for j in range(i):
            inverse = -get(facts, INVERSE, j), -get(facts, INVERSE_LOW, j)
            step = multiply((get(high, j, i), get(low, j, i)), inverse)
            put(high, i, j, step[0])
            put(low, i, j, step[1])
            if anywhere(step[0] != 0.0):
                _add_multiple(high, low, i, j, step, 0, j)
                _add_multiple(high, low, i, j, step, i, order)
        _apply_rank_rule(high, low, facts, i, square)
    _read_coefficients(high, facts)


@helper
def _add_multiple(
    high: Floats, low: Floats, i: int, j: int, step: Double, start: int, stop: int
) -> None:
    for k in range(start, stop):
        add_to(high, low, i, k, multiply(step, (get(high, j, k), get(low, j, k))))


@helper
def _apply_rank_rule(high: Floats, low: Floats, facts: Floats, i: int, square: Lanes) -> None:
    """Keep column i if its residual is too large to be the rounding of the terms that cancel."""
    zero = square * 0.0
    constant, reach = (zero + 1.0, zero), get(facts, NORM, i)
    if i > 0:
        constant = add((get(high, i, 0), get(low, i, 0)), (-get(facts, SHIFT, i), zero))
        for j in range(1, i):
            weight = get(high, i, j), get(low, i, j)
            constant = add(constant, multiply(weight, (-get(facts, SHIFT, j), zero)))
            reach = reach + abs(weight[0]) * get(facts, NORM, j)
        reach = reach + abs(constant[0]) * get(facts, NORM, 0)
    pivot = get(high, i, i), get(low, i, i)
    length = sqrt(abs(pivot[0]))
    is_kept = length > RANK_TOLERANCE * reach
    if i == len(high) - 1:  # the fit is not perfect if its residuals show beside the spread of y
        is_kept = is_kept | ((length > EPSILON * reach) & (pivot[0] > 2.0**-40 * square))
    is_kept = is_kept & (pivot[0] > 0.0)
    inverse = divide((zero + 1.0, zero), pivot)
    put(facts, CONSTANT, i, constant[0])
    put(facts, REACH, i, reach)
    put(facts, LENGTH, i, where(is_kept, length, 0.0))
    put(facts, INVERSE, i, where(is_kept, inverse[0], 0.0))
    put(facts, INVERSE_LOW, i, where(is_kept, inverse[1], 0.0))


@helper
def _read_coefficients(high: Floats, facts: Floats) -> None:
    last = len(high) - 1
    for j in range(last):
        put(facts, UNSCALED_ERROR, j, get(facts, INVERSE, j))
    for i in range(1, last):
        for j in range(i):
            weight = get(facts, CONSTANT, i) if j == 0 else get(high, i, j)
            term = weight * get(facts, INVERSE, i) * weight
            put(facts, UNSCALED_ERROR, j, get(facts, UNSCALED_ERROR, j) + term)
    # A coefficient that is within the rounding of the data or of the arithmetic is reported as 0.
    rounding = get(facts, REACH, last) * where(get(facts, LENGTH, last) > 0.0, 2.0**-96, EPSILON)
    for j in range(last):
        kept, error = get(facts, LENGTH, j) > 0.0, sqrt(get(facts, UNSCALED_ERROR, j))
        value = -(get(facts, CONSTANT, last) if j == 0 else get(high, last, j))
        is_zero = (abs(value) <= rounding * error) & (
            abs(value) * get(facts, NORM, j) <= 64.0 * rounding
        )
        put(facts, COEFFICIENT, j, where(kept, where(is_zero, 0.0, value), np.nan))
        put(facts, UNSCALED_ERROR, j, where(kept, error, np.nan))
        put(facts, EFFECT, j, where(kept, get(high, j, last) / get(facts, LENGTH, j), 0.0))


def factorise(sums: Floats, shift: Floats, norms: Floats | None = None) -> tuple[Floats, Floats]:
    """U in two words, with its unit diagonal, and the facts, for one Gram matrix."""
    return _eliminated(sums, shift, tidy=True, norms=norms)


def triangular_root(sums: Floats, shift: Floats) -> Floats:
    """R with RᵀR = the Gram matrix, right to the last float64 digit. Needs full rank."""
    factor, facts = _eliminated(sums, shift, tidy=False)
    return np.triu(factor[0]) / facts[LENGTH, :, None]


def _eliminated(
    sums: Floats, shift: Floats, tidy: bool, norms: Floats | None = None
) -> tuple[Floats, Floats]:
    factor, facts = np.zeros(sums.shape), np.zeros((FACTS, len(shift)))
    facts[GIVEN_NORM] = 0.0 if norms is None else norms
    _factorise(sums, shift, tidy, factor, facts, steps=len(shift) ** 3 + 20 * len(shift) ** 2)
    return factor, facts


@Kernel
def _factorise(sums: Floats, shift: Floats, tidy: bool, factor: Floats, facts: Floats) -> None:
    order = len(shift)
    for i in range(order):
        facts[SHIFT, i] = shift[i]
        for j in range(i + 1):
            factor[0, j, i], factor[1, j, i] = sums[0, i, j], sums[1, i, j]
    eliminate(factor[0], factor[1], facts)
    for i in range(order if tidy else 0):
        for j in range(i, order):
            factor[0, i, j], factor[1, i, j] = 1.0 if i == j else 0.0, 0.0
