"""Minimise ½·bᵀGb − cᵀb + l1·Σ|bⱼ| + ½·l2·Σbⱼ², for a falling sequence of penalties.

Once the signs of the coefficients are known, the minimum solves a linear system. So the lasso is
a search over signs (Osborne, Presnell and Turlach, 2000), which starts from those of the last
penalty. Unlike coordinate descent, it ends at the exact answer and is not slowed by correlation.
"""

import math

import numpy as np
from scipy.linalg import qr_delete
from scipy.linalg.blas import dtpsv
from scipy.linalg.lapack import dpotrf, dpstrf, dtpttr, dtrttp

from slopewise.errors import ModelError
from slopewise.numerics.gram import entry
from slopewise.numerics.lanes import Floats

LEAST_PIVOT = 1e-14  # of a column's square; what is smaller is rounding
TOLERANCE = 1e-13  # of the optimality conditions, for a response whose size is 1
ROUNDING = 2e-15  # of a gradient, relative to its terms
MOST_STEPS = 100  # for each column, at one penalty


def ridge_path(products: Floats, targets: Floats, l2: Floats) -> Floats:
    """b = (G + l2·I)⁻¹c, with a row for each penalty, from one decomposition of G."""
    sizes, directions = spectrum_of(products)
    along = targets @ directions
    path = (along / (sizes + l2[:, None])) @ directions.T
    across = targets - directions @ along  # in directions whose eigenvalues are lost in rounding
    if len(sizes) < len(targets) and np.abs(across).max() > TOLERANCE:
        across -= directions @ (across @ directions)  # once more, since little was left
        path += across / l2[:, None]
    return path


def spectrum_of(products: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that are more than rounding, and their vectors.

    With more columns than rows there are few, and a pivoted Cholesky factor finds their span.
    """
    if not len(products):
        return np.zeros(0), products
    root, order, rank, _ = dpstrf(products, LEAST_PIVOT * products.diagonal().max())
    if 2 * rank > len(products):
        sizes, directions = np.linalg.eigh(products)
    else:
        spanning = np.triu(root[:rank]).T[np.argsort(order)]
        directions, lengths, _ = np.linalg.svd(spanning, full_matrices=False)
        sizes = lengths**2
    real = sizes > LEAST_PIVOT * sizes.max()
    return sizes[real], directions[:, real]


def lasso_path(products: Floats, targets: Floats, l1: Floats, l2: Floats) -> Floats:
    """With a row for each pair of penalties."""
    search = _SignSearch(products, targets)
    return np.array([search.solve(*pair) for pair in zip(l1.tolist(), l2.tolist())])


class _SignSearch:
    """The active columns, their signs, and R for which RᵀR is their part of G + l2·I.

    R is packed column by column, so a new column is simply added at its end.
    """

    def __init__(self, products: Floats, targets: Floats) -> None:
        size = len(targets)
        self.products, self.targets, self.l2 = products, targets, 0.0
        self.coefficients, self.signs = np.zeros((2, size))
        self.order, self.count = np.zeros(size, np.int64), 0
        self.root = np.zeros(entry(size, 0))
        self.largest = products.diagonal().max(initial=0.0)

    @property
    def active(self) -> np.ndarray:
        return self.order[: self.count]

    def solve(self, l1: float, l2: float) -> Floats:
        if l2 != self.l2:
            self._factorise(l2)
        for _ in range(MOST_STEPS * (1 + len(self.targets))):
            active = self.active
            whitened = self._divided(self.targets[active] - l1 * self.signs[active], True)
            if self._advance(self._divided(whitened)) and not self._admit(l1, whitened):
                return self.coefficients.copy()
        raise ModelError("penalised.error.unsettled")

    def _divided(self, values: Floats, transposed: bool = False) -> Floats:
        """R⁻¹ times the values, or R⁻ᵀ."""
        return dtpsv(self.count, self.root, values, trans=transposed) if self.count else values

    def _advance(self, goal: Floats) -> bool:
        """Move to the minimum for these signs, or stop and drop the first column to reach zero."""
        active = self.active
        crossing = np.flatnonzero(goal * self.signs[active] <= 0)
        if not len(crossing):
            self.coefficients[active] = goal
            return True
        now = self.coefficients[active]
        left, beyond = np.abs(now[crossing]), np.abs(goal[crossing])
        shares = np.divide(left, left + beyond, out=np.zeros_like(left), where=left > 0)
        self.coefficients[active] = now + shares.min() * (goal - now)
        self._drop(int(crossing[shares.argmin()]))
        return False

    def _admit(self, l1: float, whitened: Floats) -> bool:
        """Add columns whose gradient exceeds l1, and still does once those before them are in."""
        rows = self.active if 3 * self.count < len(self.targets) else slice(None)
        gradient = self.targets - np.einsum("i,ij->j", self.coefficients[rows], self.products[rows])
        tolerance = TOLERANCE + ROUNDING * self.largest * np.abs(self.coefficients).sum()
        excess = np.where(self.signs, 0.0, np.abs(gradient) - l1)
        candidates = np.flatnonzero(excess > tolerance)
        if not len(candidates):
            return False
        before, whitened = self.count, np.append(whitened, np.zeros(len(candidates)))
        for j in candidates[np.argsort(-excess[candidates], kind="stable")].tolist():
            count, sign = self.count, math.copysign(1.0, gradient[j])
            column = self._divided(self.products[j, self.active], True)
            pull = self.targets[j] - column @ whitened[:count] - sign * l1
            if count > before and sign * pull <= tolerance:
                continue
            pivot = self._append(j, sign, column)
            if pivot**2 < 100 * LEAST_PIVOT * self.products[j, j]:
                break  # It depends on the others, so the next step trades it for one of them.
            whitened[count] = pull / pivot
        return True

    def _append(self, j: int, sign: float, column: Floats) -> float:
        start, count, square = entry(self.count, 0), self.count, self.products[j, j] + self.l2
        pivot = math.sqrt(max(square - column @ column, LEAST_PIVOT * square))
        self.root[start : start + count], self.root[start + count] = column, pivot
        self.order[count], self.signs[j], self.count = j, sign, count + 1
        return pivot

    def _drop(self, place: int) -> None:
        j, count = self.order[place], self.count - 1
        if place < count:
            root = dtpttr(count + 1, self.root[: entry(count + 1, 0)])[0]
            rotations = np.eye(count + 1, order="F")
            root = qr_delete(rotations, root, place, 1, "col", True, False)[1]
            self.root[: entry(count, 0)] = dtrttp(root[:count])[0]
        self.order[place:count] = self.order[place + 1 : count + 1]
        self.coefficients[j], self.signs[j], self.count = 0.0, 0.0, count

    def _factorise(self, l2: float) -> None:
        self.l2, active = l2, self.active
        if len(active):
            square = self.products.take(active, 0).take(active, 1)
            square.flat[:: len(active) + 1] += l2
            root, failed = dpotrf(square.T, clean=False, overwrite_a=True)
            if failed:  # l2 is lost in rounding, so the columns have to be admitted afresh
                self.coefficients[:], self.signs[:], self.count = 0.0, 0.0, 0
            else:
                self.root[: entry(len(active), 0)] = dtrttp(root)[0]
