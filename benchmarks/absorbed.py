"""Absorbed effects with errors clustered by worker, from pandas, beside fereg."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import fereg
import numpy as np

import slopewise as sw
from benchmarks.harness import Race
from benchmarks.panels import DESIGNS, panel

TARGETS = {"one": 3.0, "panel": 3.0}  # the other designs have 2
SHAPES = ((2_000_000, 5), (1_000_000, 2), (1_000_000, 20), (10_000_000, 3))
LEVELS = (
    ("panel", "years", 4),
    ("panel", "years", 50),
    ("ring", "staff", 3),
    ("movers", "staff", 3),
)


def races() -> Iterator[tuple[str, Callable[[], Race]]]:
    for rows, columns in SHAPES:
        for design in DESIGNS:
            yield f"{design}, {rows // 10**6}M × {columns}", partial(race, design, rows, columns)
    for design in DESIGNS:
        yield f"{design} with text identifiers", partial(race, design, *SHAPES[0], text=True)
    for design, name, count in LEVELS:
        levels: Any = {name: count}
        yield f"{design} with {name}={count}, 1M × 5", partial(race, design, 10**6, 5, **levels)
    for design in DESIGNS:
        yield f"{design}, 100k × 5", partial(race, design, 100_000, 5)
    for term in ("C(plant)", "log(size)"):
        yield f"panel with {term}, 1M × 5", partial(race, "panel", 1_000_000, 5, term=term)


def race(
    design: str, rows: int, columns: int, text: bool = False, term: str = "", **levels: int
) -> Race:
    frame, formula = panel(design, rows, columns, **levels)
    if term:
        rng = np.random.default_rng(2)
        frame["plant"], frame["size"] = rng.integers(5, size=rows), rng.lognormal(size=rows)
        formula = formula.replace(" |", f" + {term} |")
    for name in {"worker", "firm"} & set(frame) if text else ():
        frame[name] = name[0] + frame[name].astype(str)

    def ours() -> np.ndarray:
        fit = sw.ols(formula, frame, cluster="worker")
        return np.array([fit.params, np.asarray(fit.bse) * np.sqrt(rows)])

    def theirs() -> np.ndarray:
        fit = fereg.feols(formula, frame, vcov={"CRV1": "worker"})
        return np.array([fit.coef(), fit.se() * np.sqrt(rows)])

    target = 2.0 if term or rows < 10**6 else TARGETS.get(design, 2.0)
    return Race(ours, {"fereg": theirs}, target, tolerance=1e-4 if rows < 10**6 else 1e-5)
