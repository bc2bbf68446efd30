"""Redoing each step of a worked solution from its printed text, as a reader would."""

import re
from decimal import Decimal, localcontext
from itertools import pairwise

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
