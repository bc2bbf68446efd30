"""The first steps: the model, what its columns are, and the equations that least squares solves."""

from functools import partial

from slopewise.design.plan import variables_of
from slopewise.design.timing import shifts_in
from slopewise.design.transforms.registry import bases_in
from slopewise.errors import some
from slopewise.estimators.instrumented.estimate import TwoStage
from slopewise.features.explain.document.worksheet import BETA, Blocks, Worksheet, X, Y, with_gaps
from slopewise.features.plots.plot.model import has_normal_curves, normal_curves
from slopewise.features.plots.plot.subject import Subject
from slopewise.formula.names import describe
from slopewise.formula.terms import Factor, Name
from slopewise.inference.fitted import Fitted
from slopewise.present.document import Bullets, Equation, Figure, Math, Tabular, join
from slopewise.present.plots.style import SIZE
from slopewise.present.terms import shown_term

MOST_LISTED = 20


def model(sheet: Worksheet) -> Blocks:
    work, plan = sheet.work, sheet.work.estimate.plan
    # A column that is itself called y needs no introduction as y.
    keys = ["model.response" + "_itself" * (work.response == "y")]
    if work.shape != "mean":
        yield sheet.text("model.variables")
    if work.shape in ("line", "origin"):
        keys.append("model.predictor" + "_itself" * (work.names[-1] == "x"))
    yield sheet.text(*keys, f"model.{work.shape}", n=work.estimate.nobs, k=len(work.names))
    variance = r"\sigma^2" if plan.weights is None else r"\sigma^2 / w_i"
    effects = [term.label for term in plan.formula.absorbed]
    own, all_own = (r" + \alpha_i", r" + \boldsymbol{\alpha}") if effects else ("", "")
    is_normal = not (work.is_robust or plan.formula.instrumented or plan.has_ar1_errors)
    errors = rf", \quad \varepsilon_i \sim N(0, {variance})" if is_normal else ""
    if work.shape == "matrix":
        yield Equation(
            rf"Y_i &= {_linear_predictor(sheet)}{own} + \varepsilon_i",
            rf"{Y} &= {X}\boldsymbol{{\beta}}{all_own} + \boldsymbol{{\varepsilon}}{errors}",
        )
        yield _legend(sheet)
        if effects:
            yield sheet.text("within.model", effects=effects)
    else:
        mean = {"line": r"\beta_0 + \beta_1 x_i", "origin": r"\beta_1 x_i", "mean": r"\beta_0"}
        yield Equation(rf"Y_i = {mean[work.shape]} + \varepsilon_i{errors}")
        if errors:
            yield sheet.text("model.normal" if work.shape != "mean" else "model.normal_alone")
            yield Equation(rf"Y_i \sim N({mean[work.shape]}, {variance})")
            yield from _normal_curves(sheet)
    yield from _columns(sheet)
    yield sheet.text("model.assumptions")
    yield Bullets(sheet.say(f"assume.{key}") for key in _assumptions(sheet))


def _normal_curves(sheet: Worksheet) -> Blocks:
    estimate = sheet.work.estimate
    if has_normal_curves(estimate):
        subject = Subject(estimate, lambda: Fitted(estimate).rows, sheet.lang)
        yield Figure(partial(normal_curves, subject, None, SIZE), sheet.say("model.curves"))


def _linear_predictor(sheet: Worksheet) -> str:
    size = len(sheet.work.names)

    def term(j: int | None) -> str:
        if j is None:
            return r"\cdots"
        is_constant = j == 0 and sheet.work.intercept
        return sheet.beta(j, hat=False) + ("" if is_constant else f" x_{{i{sheet.subscript(j)}}}")

    return " + ".join(map(term, with_gaps(range(size) if size <= 4 else [0, 1, size - 1])))


def _legend(sheet: Worksheet) -> Tabular:
    names = [shown_term(name, sheet.lang) for name in sheet.work.names]
    places = with_gaps(range(len(names))) if len(names) <= MOST_LISTED else sheet.places
    return Tabular(
        [sheet.say("model.coefficient"), sheet.say("model.column")],
        (("⋮", "⋮") if j is None else (Math(sheet.beta(j, hat=False)), names[j]) for j in places),
    )


def _columns(sheet: Worksheet) -> Blocks:
    """How the columns came from the data."""
    estimate, plan = sheet.work.estimate, sheet.work.estimate.plan
    formula, columns = plan.formula, set(estimate.names)
    if isinstance(estimate, TwoStage):
        columns.update(estimate.stages.instrument_names)
    items: list[str] = []
    for factor, levels in list(zip(plan.factors, estimate.layout))[:MOST_LISTED]:
        summed = isinstance(factor.node, Factor) and factor.node.coding == "sum"
        key = "sum_coded" if summed else "factor"
        said = [sheet.say(f"columns.{key}", name=factor.label, levels=len(levels.values))]
        bases = [each for each in levels.names if f"{factor.label}[{each}]" not in columns]
        if len(bases) == 1 and not summed:
            said.append(sheet.say("columns.base", base=bases[0]))
        items.append(join(said))
    numeric = [v for v in dict.fromkeys(variables_of(formula)) if v not in plan.factors]
    truths = [v.label for v in numeric if plan.is_boolean(v)]
    expansions = bases_in(*[v.node for v in numeric])
    knots = {node: basis.note(plan.learned.get(node, ())) for node, basis in expansions.items()}
    items += [sheet.say("columns.spline", name=describe(node)) for node in knots if knots[node]]
    learned = [node for node in expansions if node in plan.learned and not knots[node]]
    curves = [v.label for v in numeric if v.node in learned]
    derived = [v.label for v in numeric if not isinstance(v.node, Name)]
    for key, names in {
        "boolean": truths,
        "poly": curves,
        "transform": [name for name in derived if name not in truths + curves],
        "interaction": [term.label for term in formula.terms if len(term.variables) > 1],
        "shift": [each.name for each in shifts_in(v.node for v in variables_of(formula))],
        "offset": [offset.label for offset in formula.offsets],
        "dropped": [estimate.names[j] for j in estimate.dropped],
        "frequencies": [plan.frequencies] if plan.frequencies else [],
        "weights": [plan.weights] if plan.weights else [],
    }.items():
        if names:
            items.append(sheet.say(f"columns.{key}", names=some(names, MOST_LISTED)))
    yield Bullets(items)


def _assumptions(sheet: Worksheet) -> list[str]:
    estimate = sheet.work.estimate
    independence = estimate.covariance.assumption
    if estimate.plan.has_ar1_errors and not estimate.covariance.allows_serial_correlation:
        independence = independence if estimate.covariance.clusters else "AR1"
    is_instrumented = bool(estimate.plan.formula.instrumented)
    mean = ["relevant", "exogenous"] if is_instrumented else ["linear"]
    if sheet.work.is_robust:
        return [*mean, independence, "any_variance", "large_sample"]
    variance = "equal_variance" if estimate.plan.weights is None else "weighted_variance"
    return [*mean, independence, variance, "large_sample" if is_instrumented else "normal"]


def least_squares(sheet: Worksheet) -> Blocks:
    shape = sheet.work.shape
    yield sheet.text("squares.weighted" if sheet.w else "squares.plain")
    if shape == "matrix":
        yield from _in_matrix_form(sheet)
        return
    fitted = {"line": "b_0 - b_1 x_i", "origin": "b_1 x_i", "mean": "b_0"}[shape]
    deviation = f"(y_i - {fitted})"
    factors = {"line": {0: "", 1: "x_i "}, "origin": {1: "x_i "}, "mean": {0: ""}}[shape]
    yield Equation(f"D = {sheet.sum(deviation)}^2")
    yield sheet.text("squares.derivatives" if shape == "line" else "squares.derivative")
    yield Equation(
        *(
            rf"\frac{{\partial D}}{{\partial b_{j}}} &= -2 {sheet.sum(factor + deviation)} = 0"
            for j, factor in factors.items()
        )
    )
    yield sheet.text("squares.normal" if shape == "line" else "squares.one_normal")
    constant = "n b_0" if sheet.size == "n" else f"b_0 {sheet.size}"
    x, xx, y, xy = map(sheet.sum, ("x_i", "x_i^2", "y_i", "x_i y_i"))
    yield Equation(
        *{
            "line": [f"{constant} + b_1 {x} &= {y}", f"b_0 {x} + b_1 {xx} &= {xy}"],
            "origin": [f"b_1 {xx} = {xy}"],
            "mean": [f"{constant} = {y}"],
        }[shape]
    )


def _in_matrix_form(sheet: Worksheet) -> Blocks:
    b = r"\mathbf{b}"
    deviations = f"({Y} - {X}{b})"
    yield Equation(f"D = {sheet.cross(deviations, deviations)}")
    if sheet.w:
        yield sheet.text("squares.diagonal", weight=Math(sheet.w))
    yield sheet.text("squares.derivatives")
    slope = rf"\frac{{\partial D}}{{\partial {b}}}"
    yield Equation(rf"{slope} = -2 {sheet.cross(X, deviations)} = \mathbf{{0}}")
    yield sheet.text("squares.normal")
    yield Equation(f"{sheet.cross(X, X)}{BETA} = {sheet.cross(X, Y)}")
