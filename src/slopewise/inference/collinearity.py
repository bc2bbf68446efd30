"""How far the columns repeat one another, from the moments alone.

Beside an intercept the columns are centred. Without one they are not, as in R's `car::vif`.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slopewise.design.coding import Coding, Design
from slopewise.formula.terms import columns_in
from slopewise.inference.estimate import Estimate
from slopewise.inference.solution import solve
from slopewise.numerics.gram import symmetric
from slopewise.numerics.lanes import Floats

WIDE = 500  # columns, beyond which a full SVD is too slow for a summary


class TermInflation(NamedTuple):
    """The generalised VIF of Fox and Monette (1992). For one column it is the VIF."""

    df: int  # the term's columns that were kept
    gvif: float  # NaN where none was

    @property
    def per_column(self) -> float:
        """GVIF^(1/df), which is on the scale of a VIF however many columns the term has."""
        return self.gvif ** (1 / self.df) if self.df else math.nan


def vif(estimate: Estimate) -> Floats:
    """1/(1 − Rⱼ²) = Sⱼⱼ·(XᵀX)⁻¹ⱼⱼ for each column; NaN for the intercept and a dropped column."""
    intercept, result = estimate.design.coding.intercept, np.full(len(estimate.params), np.nan)
    columns = estimate.solution.kept[int(intercept) :]
    lengths = np.sqrt(_products(estimate, intercept).diagonal()[columns])
    unscaled_errors = estimate.unscaled_errors[columns] / estimate.solution.gram.scale[columns]
    result[columns] = np.maximum(np.square(lengths * unscaled_errors), 1.0)
    return result


def generalised_vif(estimate: Estimate) -> list[TermInflation]:
    """det(Sₜₜ)·det((XᵀX)⁻¹ₜₜ) for each term t of the formula. No coding of a factor changes it."""
    products = _products(estimate, estimate.design.coding.intercept)
    root, kept = _scaled_root(estimate), estimate.solution.kept
    result = []
    for span in estimate.design.spans:
        columns = kept[(kept >= span.start) & (kept < span.stop)]
        if not len(columns):
            result.append(TermInflation(0, math.nan))
            continue
        triangle = np.asarray(np.linalg.qr(root[:, columns], mode="r"))
        log = np.linalg.slogdet(products[np.ix_(columns, columns)])[1]
        log += 2 * np.log(np.abs(triangle.diagonal())).sum()
        result.append(TermInflation(len(columns), math.exp(min(max(log, 0.0), 709.0))))
    return result


def condition_indices(estimate: Estimate, centred: bool = False) -> Floats:
    """The largest singular value over each, in rising order, for columns scaled to length 1.

    Belsley, Kuh and Welsch (1980) count the intercept as a column. `centred` takes it out, so
    that a predictor is not blamed for lying far from zero.
    """
    centred = centred and estimate.design.coding.intercept
    columns = estimate.solution.kept[int(centred) :]
    if not len(columns):
        return np.empty(0)
    products = _products(estimate, centred)[np.ix_(columns, columns)]
    lengths = np.sqrt(products.diagonal())
    largest = math.sqrt(np.linalg.eigvalsh(products / lengths / lengths[:, None])[-1])
    # The small singular values are the large ones of the inverse, where no rounding hides them.
    inverse = _scaled_root(estimate)[int(centred) :, columns] * lengths
    return np.maximum(largest * np.linalg.svd(inverse, compute_uv=False)[::-1], 1.0)


def condition_number(estimate: Estimate) -> float:
    """‖X‖·‖X⁺‖ over the kept columns. It changes with the units, so no warning rests on it."""
    kept = estimate.solution.kept
    if not len(kept):
        return math.nan
    scale = estimate.solution.gram.scale[kept]
    units = scale.min() / scale
    products = _products(estimate, centred=False)[np.ix_(kept, kept)] * np.outer(units, units)
    root = estimate.root[:, kept] / scale.max()
    return math.sqrt(_norm(products)) * _norm(root) * float(scale.max()) / float(scale.min())


def without_repeats(estimate: Estimate) -> Estimate:
    """The model without the powers and interactions of columns that earlier terms already use.

    Their collinearity is by design. Where dummies span a constant, an intercept is put in.
    """
    design, read = estimate.design, set[str]()
    leading = int(estimate.has_constant)
    columns, spans = [0] * design.coding.intercept, []
    added = leading - len(columns)
    for term, span in zip(estimate.plan.formula.terms, design.spans):
        start, names = added + len(columns), columns_in(*[v.node for v in term.variables])
        columns += [] if read.issuperset(names) else span
        spans.append(range(start, added + len(columns)))
        read.update(names)
    if not columns or (len(columns) == len(design.names) and not added):
        return estimate
    coding = design.coding.select([*columns, design.coding.size - 1])
    if added:
        entries = np.append(0, coding.target + 1), np.append(0, coding.source)
        coding = Coding(coding.size + 1, *entries, np.append(1.0, coding.sign), True)
    solution = solve(estimate.moments.gram, coding)
    return replace(estimate, design=Design((), tuple(spans), coding), solution=solution)


def _norm(matrix: Floats) -> float:
    """The largest singular value. Lanczos's iteration spares a wide model the cubic cost."""
    if len(matrix) <= WIDE:
        return float(np.linalg.norm(matrix, 2))
    from scipy.sparse.linalg import svds

    peak, start = np.abs(matrix).max(), np.random.default_rng(0).normal(size=len(matrix))
    [largest] = svds(matrix / peak, 1, tol=1e-6, v0=start, return_singular_vectors=False)
    return float(peak * largest)


def _scaled_root(estimate: Estimate) -> Floats:
    return estimate.root / estimate.solution.gram.scale[:-1]


def _products(estimate: Estimate, centred: bool) -> Floats:
    """XᵀX in float64. The columns keep the Gram matrix's scales, so that it cannot overflow."""
    gram = estimate.solution.gram
    shifted = symmetric(gram.sums[0])
    if centred:
        return shifted - np.outer(shifted[0], shifted[0] / shifted[0, 0])
    half = np.outer(gram.shift, shifted[0] + gram.shift * shifted[0, 0] / 2)
    return shifted + half + half.T
