"""bs() and ns(): B-splines and natural cubic splines, with the columns that R gives them."""

import math
from functools import lru_cache

import numpy as np

from slopewise.design.transforms.protocol import Curve, Learning, State, Transform
from slopewise.design.transforms.quantiles import quantiles
from slopewise.errors import ModelError, Note
from slopewise.formula.names import describe
from slopewise.formula.terms import Expansion
from slopewise.numerics.lanes import Floats
from slopewise.numerics.piecewise import PiecewisePolynomials


class Spline(Transform):
    """The state is the knots in order, with the two boundary knots at its ends.

    An interior knot that ties with a boundary is merged into it, and the last column becomes zero.
    """

    node: Expansion
    is_piecewise = True

    def __init__(self, node: Expansion) -> None:
        super().__init__(node)
        options = dict(node.options)
        self.is_natural, self.degree = node.function == "ns", options.get("degree", 3)
        self.interior_count = node.size - (1 if self.is_natural else self.degree)
        self.interior: State | None = options.get("knots", None if self.interior_count else ())
        self.boundary: tuple[float, float] | None = options.get("Boundary.knots")
        self.learns = self.interior is None or self.boundary is None

    def learn(self) -> Learning:
        count = self.interior_count if self.interior is None else 0
        shares = np.linspace(0, 1, count + 2).tolist()
        found = yield from quantiles(self.x, shares, self.boundary or (-math.inf, math.inf))
        if len(set(found)) < 2:
            raise self.too_few_values(2)
        low, high = self.boundary or (found[0], found[-1])
        return self._knots(low, self.interior or tuple(found[1:-1]), high)

    def expand(self, state: State, number: int) -> Curve:
        basis = spline_basis(self._state(state), self.degree, self.is_natural, self.node.size)
        return Curve(self.x, basis, number - 1)

    def accepts(self, state: State) -> bool:
        is_sorted = bool(np.isfinite(state).all() and (np.diff(state) >= 0).all())
        return 2 <= len(state) <= self.interior_count + 2 and is_sorted and state[0] < state[-1]

    def domain(self, state: State) -> tuple[float, float]:
        low, *_, high = self._state(state)
        return low, high

    def note(self, state: State) -> Note:
        low, *interior, high = knots = self._state(state)
        merged = self.interior_count + 2 - len(knots)
        key = "merged_knots" if merged else "knots" if interior else "no_knots"
        values = {"name": describe(self.node), "knots": interior, "low": low, "high": high}
        return Note(f"prepare.{key}", {**values, "merged": merged, "all": list(knots)})

    def _state(self, learned: State) -> State:
        if self.boundary is None or self.interior is None:
            return learned
        return self._knots(self.boundary[0], self.interior, self.boundary[1])

    def _knots(self, low: float, interior: State, high: float) -> State:
        if outside := [knot for knot in interior if not low <= knot <= high]:
            where = {"knot": outside[0], "low": low, "high": high}
            raise ModelError("prepare.knot_outside", name=describe(self.node), **where)
        return low, *(knot for knot in interior if low < knot < high), high


@lru_cache(maxsize=64)
def spline_basis(knots: State, degree: int, is_natural: bool, size: int) -> PiecewisePolynomials:
    """Beyond the boundary a B-spline goes on as its last piece, and a natural spline as a line."""
    breaks, unit = np.unique(knots), knots[-1] - knots[0]
    padded = np.pad(knots, degree, "edge")
    # The last interval is restated about its right end, where most columns must be exactly zero.
    intervals = [breaks[0], *breaks[:-1], breaks[-2]]
    pieces = zip(intervals, [breaks[0], *breaks])
    # The first B-spline is left out, since together they add up to the constant.
    basis = np.array([_b_splines(padded, degree, *piece, unit)[1:] for piece in pieces])
    if is_natural:
        curvature = basis[[0, -1], :, 2] + 0.0  # at the two boundaries, where it must vanish
        free = np.linalg.qr(curvature.T, mode="complete")[0][:, 2:]
        basis = np.einsum("pjk,jf->pfk", basis, free)
        basis[[0, -1], :, 2:] = 0.0
    return PiecewisePolynomials(
        breaks, unit, np.pad(basis, ((0, 0), (0, size - basis.shape[1]), (0, 0)))
    )


def _b_splines(knots: Floats, degree: int, left: float, origin: float, unit: float) -> Floats:
    """Each B-spline on the interval that starts at `left`, in powers of (x − origin)/unit.

    This is Cox and de Boor's recursion, on coefficients in place of values.
    """
    splines = np.zeros((len(knots) - 1, degree + 1))
    splines[np.searchsorted(knots, left, "right") - 1, 0] = 1.0
    at = ((knots - origin) / unit)[:, None]
    for d in range(1, degree + 1):
        widths = ((knots[d:] - knots[:-d]) / unit)[:, None]
        scaled = np.divide(splines, widths, out=np.zeros_like(splines), where=widths > 0)
        times_x = np.roll(scaled, 1, axis=1)
        rising, falling = times_x - at[:-d] * scaled, at[d:] * scaled - times_x
        splines = rising[:-1] + falling[1:]
    return splines
