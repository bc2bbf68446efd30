"""9,999 draws of the wild cluster bootstrap, with the fit. Ours also finds the interval."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

import slopewise as sw
from benchmarks.harness import Race

DRAWS = 9999
SHAPES = ((2_000, 3, 20), (100_000, 5, 50), (100_000, 5, 500), (1_000_000, 10, 50))


def race(rows: int, columns: int, clusters: int, effects: str = "") -> Race:
    import pyfixest

    rng = np.random.default_rng(0)
    firm = rng.choice(clusters, rows, p=rng.dirichlet(np.full(clusters, 5.0)))
    values = (
        rng.normal(size=(columns + 1, rows)) + rng.normal(size=(columns + 1, clusters))[:, firm]
    )
    names = [f"x{j}" for j in range(columns)]
    data = pd.DataFrame(dict(zip(["y", *names], values)))
    data = data.assign(firm=firm, year=rng.integers(10, size=rows))
    formula = f"y ~ {' + '.join(names)}{effects}"

    def ours() -> list[float]:
        test = sw.ols(formula, data, cluster="firm").test("x0 = 0", bootstrap=DRAWS)
        return [test.p_value, 1.0]

    def theirs() -> list[float]:
        fit = pyfixest.feols(formula, data, vcov={"CRV1": "firm"})
        return [fit.wildboottest(param="x0", reps=DRAWS, seed=0)["Pr(>|t|)"], 1.0]

    # The 1 makes the tolerance absolute. It is three standard errors of two simulations' gap.
    return Race(ours, {"pyfixest": theirs}, target=5, tolerance=0.021)


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for rows, columns, clusters in SHAPES:
        name = f"wild bootstrap, {rows:,} × {columns}, {clusters} clusters"
        yield name, partial(race, rows, columns, clusters)
    name = "wild bootstrap, 100,000 × 5, 50 clusters, firm and year effects"
    yield name, partial(race, 100_000, 5, 50, " | firm + year")
