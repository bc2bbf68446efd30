"""The Durbin-Watson test."""

from decimal import Decimal

from slopewise.features.explain.compute.sums import ROUNDING, decimal, unless_noise
from slopewise.features.explain.document.inference import SIGNS
from slopewise.features.explain.document.worksheet import Blocks, p_equation
from slopewise.features.topics.compute.durbin_watson import SerialTest
from slopewise.features.topics.document.sheet import TopicSheet, cell
from slopewise.language.numbers import fixed, p_value, percent
from slopewise.present.arithmetic import given, square, tex, worked
from slopewise.present.document import Callout, Cell, Equation, Math, Tabular

STEP = "(e_t - e_{t-1})^2"


def durbin_watson(sheet: TopicSheet, test: SerialTest) -> Blocks:
    d, side, alpha = test.statistic, test.alternative, percent(test.alpha)
    yield sheet.step(1, "hypotheses")
    yield sheet.text("serial.model")
    yield Equation(r"\varepsilon_t = \rho \, \varepsilon_{t-1} + u_t")
    yield sheet.text(f"serial.{side}")
    yield Equation(r"H_0 &: \rho = 0", rf"H_1 &: \rho {SIGNS[side]} 0")

    yield sheet.step(2, "d")
    noise = 64 * ROUNDING * decimal(abs(test.residuals).max())
    e = [unless_noise(decimal(each), noise) for each in test.residuals]
    yield sheet.text(
        *["serial.weighted"] * (sheet.estimate.plan.weights is not None), "serial.steps"
    )
    first = unless_noise(e[1] - e[0], noise) ** 2
    yield worked("(e_2 - e_1)^2", "", square(given(e[1]) - e[0]), first)
    yield _table(sheet, test, e, noise)
    formula = rf"\frac{{\sum {STEP}}}{{\sum e_t^2}}"
    yield worked("d", formula, given(test.squared_steps) / test.sse, d)
    yield sheet.text("serial.scale")
    yield worked(r"1 - \frac{d}{2}", "", given(1) - given(d) / 2, 1 - d / 2)

    yield sheet.step(3, "bounds")
    tail = test.alpha / 2 if side == "two-sided" else test.alpha
    sizes = {"n": len(e), "p": sheet.estimate.rank - test.has_constant, "tail": tail}
    table = "serial.tables" if test.has_constant else "serial.no_constant"
    yield sheet.text("serial.bounds", table, **sizes)
    yield Equation(f"d_L &= {fixed(test.lower)}", f"d_U &= {fixed(test.upper)}")
    compared = "4 - d" if test.is_mirrored else "d"
    if test.is_mirrored:
        yield sheet.text("serial.mirrored")
        yield worked(compared, "", given(4) - d, 4 - d)
    value = cell(4 - d if test.is_mirrored else d)
    yield sheet.text(f"serial.{test.by_bounds}", compared=Math(compared), value=value)

    yield sheet.step(4, "exact")
    yield sheet.text("serial.exact")
    below, above = rf"P(d \le {tex(d)})", rf"P(d \ge {tex(d)})"
    smaller = below if test.is_lower_tail else above
    yield p_equation({"greater": below, "less": above}.get(side, f"2 {smaller}"), test.p_value)
    verdict = "not_rejected"
    if test.p_value < test.alpha:
        verdict = "positive" if test.is_lower_tail else "negative"
    yield Callout(sheet.say(f"serial.{verdict}", p=p_value(test.p_value), alpha=alpha))


def _table(sheet: TopicSheet, test: SerialTest, e: list[Decimal], noise: Decimal) -> Tabular:
    def row(t: int) -> list[Cell]:
        step = unless_noise(e[t] - e[t - 1], noise)
        steps = (cell(step), cell(step**2)) if t else (None, None)
        return [t + 1, cell(e[t]), *steps, cell(e[t] ** 2)]

    header: list[str] = [*map(Math, ["t", "e_t", "e_t - e_{t-1}", STEP, "e_t^2"])]
    totals: list[Cell] = [None, None, cell(test.squared_steps), cell(test.sse)]
    return sheet.long_table(header, row, len(e), totals)
