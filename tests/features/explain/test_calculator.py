"""Every step is redone from its printed text, as a reader with a calculator would."""

import re
from decimal import Decimal, localcontext
from itertools import pairwise

import numpy as np
import pytest

import slopewise as sw
from slopewise.features.explain.document.arithmetic import given, step
from slopewise.language.maths.plain import to_plain
from slopewise.present.document import Equation

RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
NUMBER = r"\d+(?:\.\d+)?(?:e-?\d+)?"


def with_exponents(text):
    return re.sub(r" × 10([⁻⁰¹²³⁴-⁹]+)", lambda power: "e" + power[1].translate(RAISED), text)


def calculate(text):
    text = re.sub(rf"√({NUMBER})", r"√(\1)", text)
    text = re.sub(NUMBER, lambda number: f"D('{number[0]}')", text)
    for sign, python in {"×": "*", "²": "**2", "√": "D.sqrt"}.items():
        text = text.replace(sign, python)
    return eval(text, {"D": Decimal})


def rounds_to(value, shown):
    """Zeros at a result's end are not written, so it is held to six digits at least."""
    result = Decimal(shown)
    place = min(result.as_tuple().exponent, result.adjusted() - 5)
    return abs(value - result) <= Decimal(5).scaleb(place - 1) if result else not value


def sides(equation):
    text = " ".join(with_exponents(to_plain(line)) for line in equation.steps)
    return [side.strip() for side in text.replace("−", "-").split("=")]


def redo(steps):
    """The number of steps that were redone."""
    redone = 0
    for block in steps._document().blocks:
        for numbers, result in pairwise(sides(block)) if isinstance(block, Equation) else ():
            if re.fullmatch(r"[-+×/√²()±\d.e ]+", numbers) and re.search(r"\d", numbers):
                with localcontext(prec=50):
                    for sign, end in zip("-+", result.strip("[]").split(", ")):
                        assert rounds_to(calculate(numbers.replace("±", sign)), end), block.steps
                redone += 1
    return redone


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
