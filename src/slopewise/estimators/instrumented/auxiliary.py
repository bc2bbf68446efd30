"""The regressions that test the instruments, each under the covariance of the fit itself."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from slopewise.covariance import Covariance
from slopewise.covariance.wald import rounding_of, wald
from slopewise.design.rows import Rows
from slopewise.estimators.absorbed.estimate import Absorbed
from slopewise.inference.estimate import Estimate
from slopewise.inference.mapped import MappedColumns
from slopewise.inference.robust import with_covariance
from slopewise.inference.solution import Solution
from slopewise.numerics.gram import LinearMap
from slopewise.numerics.lanes import Floats

NEGLIGIBLE = 1e-9  # an effect below this share of the length of them all counts as zero


class WaldTest(NamedTuple):
    statistic: float
    df: int
    df_denominator: float  # infinite for a χ² statistic


@dataclass(frozen=True, eq=False, kw_only=True)
class AuxiliaryFit(Estimate):
    """Least squares among mapped columns, on the rows of another fit and with its effects."""

    columns: LinearMap
    absorbed_df: int
    uncounted_df: int  # absorbed parameters that the covariance's correction leaves out

    name = "auxiliary"
    can_refine = False

    @cached_property
    def regressors(self) -> LinearMap:
        return self.columns

    @property
    def has_constant(self) -> bool:
        return self.plan.formula.intercept

    @property
    def df_absorbed(self) -> int:
        return self.absorbed_df

    def df_correction(self, rows: Rows, clusters: tuple[str, ...]) -> int:
        return int(self.df_resid) + self.uncounted_df

    def last_effects(self, count: int) -> Floats:
        """The response's components along the last whitened columns."""
        return self.solution.effects[self.solution.kept][self.rank - count :]

    def last_meat(self, count: int) -> Floats:
        """Their covariance, in units of σ²."""
        return self.meat[self.rank - count :, self.rank - count :]

    def reference(self, directions: Floats) -> tuple[float, float]:
        """What an F among the last columns is multiplied by, and its denominator's df."""
        if self.sandwich is None or not directions.size:
            return 1.0, self.df_tests
        return self.sandwich.joint(np.pad(directions, ((self.rank - len(directions), 0), (0, 0))))

    def test_of_last(self, count: int) -> WaldTest:
        """Test that the last `count` columns that were kept add nothing.

        The first stage of x:g is exactly zero outside a group, so a robust covariance finds no
        variance there. A direction that has neither a variance nor an effect is not counted.
        """
        effects, meat, directions = self.last_effects(count), self.last_meat(count), np.eye(count)
        if not self.sigma > 0:
            is_exact = self.sigma == 0 and effects.any()
            return WaldTest(math.inf if is_exact else math.nan, count, self.df_tests)
        variances, axes = np.linalg.eigh(meat)
        is_zero = np.abs(effects @ axes) <= NEGLIGIBLE * math.hypot(*effects)
        if (idle := is_zero & (np.abs(variances) <= rounding_of(self.meat))).any():
            directions = axes[:, ~idle]
        scale, df = self.reference(directions)
        f = wald(effects @ directions / self.sigma, meat, directions)
        return WaldTest(scale * f, directions.shape[1], df)


class AuxiliaryFitter:
    """Fits the auxiliary regressions of one estimate. Only a robust covariance needs the rows."""

    def __init__(self, whole: Estimate, rows: Rows | None) -> None:
        self.whole, self.rows, self.uncounted_df = whole, rows, 0
        if rows is not None and whole.covariance.is_robust:
            corrected = whole.df_correction(rows, whole.covariance.clusters)
            self.uncounted_df = corrected - whole.df_resid
            if isinstance(whole, Absorbed) and whole.covariance.needs_leverage:
                self.rows = Absorbed.with_leverages(whole, rows, whole.covariance.kind)[0]

    def fit(
        self,
        columns: MappedColumns,
        solution: Solution | None = None,
        covariance: Covariance | None = None,
    ) -> AuxiliaryFit:
        """The last of the columns is the response."""
        whole = self.whole
        fit = AuxiliaryFit(
            whole.plan,
            whole.moments,
            whole.design._replace(names=("",) * (columns.mapping.size - 1)),
            solution or columns.solved(),
            columns=columns.mapping,
            absorbed_df=whole.df_absorbed,
            uncounted_df=self.uncounted_df,
        )
        if self.rows is None or not fit.sigma > 0:
            return fit
        return with_covariance(fit, self.rows, covariance or whole.covariance)
