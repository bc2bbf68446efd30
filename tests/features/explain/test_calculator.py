"""Every step is redone from its printed text, as a reader with a calculator would."""

import re
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from support.calculator import redo, rounds_to, sides

import slopewise as sw
from slopewise.present.arithmetic import given, step
from slopewise.present.document import Equation


def matrices(steps):
    """Each matrix, by the text before it."""
    found = {}
    for block in steps._document().blocks:
        if isinstance(block, Equation) and "bmatrix" in "".join(block.steps):
            for name, side in pairwise(sides(block)):
                if cells := re.search(r"\[(.*)\]", side):
                    rows = [row.split(", ") for row in cells[1].split("; ")]
                    found[name.split("[")[0].strip() + ("·" if "[" in name else "")] = rows
    return found


def data_for(seed, x_offset=0.0, y_offset=0.0, x_unit=1.0, y_unit=1.0, noise=1.0):
    random = np.random.default_rng(seed)
    n = int(random.integers(8, 40))
    x, z = random.normal(size=(2, n)).round(int(random.integers(1, 12)))
    y = random.normal() * x + z + 1 if noise == 1 else 3 * x + 1
    return {
        "x": (x + x_offset) * x_unit,
        "z": z,
        "y": (y + noise * random.normal(size=n) + y_offset) * y_unit,
        "g": [*"abc" * n][:n],
        "w": random.uniform(0.2, 3, n),
        "f": random.integers(1, 5, n),
    }


SCALES = [
    *({}, {"x_offset": 2000}, {"y_offset": 1e6}, {"x_offset": 1.7e9, "y_offset": 1e10}),
    *({"x_unit": 1e-9}, {"y_unit": 1e13}, {"x_unit": 1e160, "y_unit": 1e155}, {"noise": 1e-9}),
    {"x_unit": 1e-170, "y_unit": 1e-100},
]


@pytest.mark.parametrize("scales", SCALES, ids=str)
@pytest.mark.parametrize(
    ("formula", "options", "least"),
    [
        ("y ~ x", {}, 16),
        ("y ~ x", {"weights": "w", "frequencies": "f"}, 16),
        ("y ~ 0 + x", {"frequencies": "f"}, 11),
        ("y ~ 1", {}, 7),
        ("y ~ x + z + g + offset(w)", {}, 12),
        ("y ~ x + z", {"vcov": "HC3"}, 10),
    ],
)
def test_each_step_gives_the_result_shown(formula, options, least, scales):
    seed = [SCALES.index(scales), len(formula), len(options)]
    side = ["two-sided", "greater", "less"][sum(seed) % 3]
    fit = sw.ols(formula, data_for(seed, **scales), **options)
    assert redo(fit.explain(null=0.3, alternative=side, alpha=0.01)) >= least


def test_no_step_of_the_dose_example_goes_without_its_numbers(examples):
    assert redo(sw.ols(examples / "dose.csv").explain()) == 27


def test_a_result_halfway_between_two_roundings_keeps_its_numbers():
    third = Decimal(1) / 3
    difference = given(12846213 + third) - (Decimal("1726510.5") + third)
    equation, redoable = step("SSR", "", difference, Decimal("11119702.5"))
    assert redoable and sides(equation)[-1] == "11119702.5"


@pytest.mark.parametrize("seed", range(4))
def test_the_printed_matrices_multiply_out(seed):
    steps = sw.ols("y ~ x + z", data_for(seed, x_offset=10.0**seed), vcov="HC1").explain()
    printed = matrices(steps)
    exact = {
        k: np.array([[*map(Decimal, r)] for r in m])
        for k, m in printed.items()
        if "⋮" not in str(m)
    }
    bread = exact["(XᵀX)⁻¹"]
    assert all(map(rounds_to, (bread @ exact["M"] @ bread).ravel(), np.ravel(printed["V"])))
    solved = np.linalg.solve(exact["XᵀX"].astype(float), exact["Xᵀy"].astype(float))
    assert all(map(rounds_to, map(Decimal, solved.ravel()), np.ravel(printed["(XᵀX)⁻¹·"])))

    printed = matrices(sw.ols("y ~ x + z", data_for(seed, x_offset=10.0**seed)).explain())
    inverse, vector = (
        np.array([[*map(Decimal, row)] for row in printed[name]])
        for name in ("(XᵀX)⁻¹", "(XᵀX)⁻¹Xᵀy")
    )
    assert all(map(rounds_to, (inverse @ vector).ravel(), np.ravel(printed["(XᵀX)⁻¹·"])))


@pytest.mark.parametrize("scales", SCALES, ids=str)
@pytest.mark.parametrize(
    ("formula", "options", "topic", "least"),
    [
        ("y ~ x + z + g", {}, "partial_f", 2),
        ("y ~ z + x", {"weights": "w"}, "partial_f", 2),
        ("y ~ f", {}, "lack_of_fit", 4),
        ("y ~ f + g", {"weights": "w", "frequencies": "f"}, "lack_of_fit", 4),
        ("y ~ x + z + g", {}, "vif", 3),
        ("y ~ x", {}, "durbin_watson", 3),
        ("y ~ x + z", {"weights": "w"}, "durbin_watson", 3),
        ("y ~ x", {}, "influence", 4),
        ("y ~ x", {"weights": "w", "frequencies": "f"}, "influence", 3),
        ("y ~ x + z", {}, "influence", 3),
    ],
)
def test_each_step_of_a_topic_gives_the_result_shown(formula, options, topic, least, scales):
    fit = sw.ols(formula, data_for([SCALES.index(scales), 5], **scales), **options)
    assert redo(fit.explain(topic=topic)) >= least


@pytest.mark.parametrize("seed", range(5))
def test_each_step_from_a_summary_gives_the_result_shown(seed):
    data = pd.DataFrame(data_for(seed, x_offset=10.0**seed))[["x", "z", "y"]]
    x, y, n = data.x, data.y, len(data)
    raw = {"sum_x": x, "sum_y": y, "sum_xx": x * x, "sum_yy": y * y, "sum_xy": x * y}
    sums = {name: values.sum() for name, values in raw.items()}
    assert redo(sw.from_summary(n=n, **sums).explain(at=1)) >= 22
    assert redo(sw.from_summary("y ~ 0 + x", n=n, **sums).explain()) >= 12
    table = {"means": data.mean().round(2), "sds": data.std().round(2), "n": n}
    for formula, least in (("y ~ x", 22), ("y ~ x + z", 18), ("y ~ 0 + x + z", 14)):
        fit = sw.from_summary(formula, correlations=data.corr().round(3), **table)
        assert redo(fit.explain()) >= least


@pytest.mark.parametrize("scales", SCALES, ids=str)
@pytest.mark.parametrize(("formula", "least"), [("y ~ x", 5), ("y ~ x + z + g", 27)])
def test_each_step_of_a_ridge_fit_gives_the_result_shown(formula, least, scales):
    data = data_for(SCALES.index(scales), **scales)
    assert redo(sw.ridge(formula, data, 0.25, weights="w").explain()) >= least
