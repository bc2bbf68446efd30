"""The wild restricted efficient (WRE) bootstrap of Davidson and MacKinnon (2010), for 2SLS.

A draw multiplies a cluster's residuals in both stages by the same factor, which keeps their
correlation. It then makes the instrumented columns anew, and fits both stages again.
"""

from collections.abc import Callable

import numpy as np

from slopewise.covariance.cluster_products import ClusterProducts
from slopewise.covariance.wild import Refit, Refits, WildBootstrap, studentised
from slopewise.numerics.lanes import Floats


class InstrumentedBootstrap(WildBootstrap):
    """The products are of these columns, in order.

    1. The `rank` whitened projections Z of the regressors on the instruments.
    2. The regressors' residuals V from that projection, so that the regressors are Z + V.
    3. The `spare` whitened columns that Z needs beside it to span the instruments.
    4. Any absorbed effects, which are both regressors and instruments.
    """

    def __init__(
        self, products: ClusterProducts, asked: int, seed: int, rank: int, spare: int
    ) -> None:
        super().__init__(products, asked, seed)
        axes = np.eye(self.scores.shape[1])
        effects = axes[:, 2 * rank + spare :]
        self.instruments = np.delete(axes, np.s_[rank : 2 * rank], axis=1)
        self.projections = np.hstack((axes[:, :rank], effects))
        self.first_residuals = np.hstack((axes[:, rank : 2 * rank], 0 * effects))
        self.own_rows = self.instruments.T @ self.grams
        self.residual_squares = products.squares.sum()

    def refit(self, basis: Floats, gaps: Floats) -> Refit:
        instruments, first = self.instruments, self.first_residuals
        basis = np.pad(basis, ((0, first.shape[1] - len(basis)), (0, 0)))
        gram, total = self.grams.sum(axis=0), self.scores.sum(axis=0)

        # The restricted residual u is e plus this combination of the columns.
        shift = (self.projections + first) @ basis @ gaps
        with_u, u_squared = total + gram @ shift, self.residual_squares
        u_squared += shift @ (total + with_u)
        on_instruments = instruments.T @ with_u
        # The first stage is fitted with u as a control, which is what makes it efficient.
        on_u = first.T @ with_u / (u_squared - on_instruments @ on_instruments)
        correction = np.outer(on_instruments, on_u)
        slopes = instruments.T @ self.projections - correction
        with_residual = self.scores @ instruments + self.own_rows @ shift
        with_first = self.own_rows @ (first + instruments @ correction)
        with_fitted = self.own_rows @ instruments @ slopes
        cells = len(with_first)

        def refit(factors: Floats) -> Refits:
            draws = len(factors)
            moved = factors @ with_first.reshape(cells, -1)
            stage = slopes + moved.reshape(draws, *slopes.shape)  # each draw's own first stage
            hat = np.linalg.solve(stage.mT @ stage, stage.mT)
            moves = (hat @ (factors @ with_residual)[:, :, None])[:, :, 0]
            tested = basis.T @ hat
            pairs = (tested[..., None] * moves[:, None, None]).reshape(draws * len(gaps), -1)
            own = tested.reshape(len(pairs), -1) @ with_residual.T
            own -= pairs @ with_first.reshape(cells, -1).T
            common = pairs @ with_fitted.reshape(cells, -1).T
            shape = draws, len(gaps), cells
            scores = factors[:, None] * own.reshape(shape) - common.reshape(shape)
            return Refits(moves @ basis, scores)

        return refit

    def t_values(self, direction: Floats) -> Callable[[float], Floats]:
        """Nothing is linear in the gap here, so each gap takes its own refits."""

        def at(gap: float) -> Floats:
            runs = self.outcomes(direction[:, None], np.array([gap]))
            return np.concatenate([studentised(d[:, 0], v[:, 0, 0]) for d, v in runs])

        return at
