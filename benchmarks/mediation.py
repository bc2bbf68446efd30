"""5,000 bootstrap resamples of a mediation model, with its fits."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

import slopewise as sw
from benchmarks.harness import Race

ROWS, RESAMPLES = 300, 5000


def race(mediators: int) -> Race:
    import pingouin

    x, age, noise, *own = np.random.default_rng(0).normal(size=(3 + mediators, ROWS))
    between = {f"m{j}": 0.5 * x + each for j, each in enumerate(own)}
    y = 0.3 * x + 0.4 * sum(between.values()) + 0.2 * age + noise
    data, names = pd.DataFrame({"y": y, "x": x, "age": age, **between}), list(between)

    def ours() -> list[float]:
        formula = f"y ~ x + age + {' + '.join(names)}"
        found = sw.mediate(formula, data, treatment="x", mediators=names, bootstrap=RESAMPLES)
        return found.tidy()["estimate"].tolist()

    def theirs() -> list[float]:
        table = pingouin.mediation_analysis(data, "x", names, "y", "age", n_boot=RESAMPLES, seed=0)
        return table["coef"].tolist()[-2 - mediators :]

    # Only the estimates are compared, since pingouin's intervals are bias-corrected.
    return Race(ours, {"pingouin": theirs}, target=10)


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for mediators in (1, 3):
        yield f"mediation, {ROWS} rows, mediators: {mediators}", partial(race, mediators)
