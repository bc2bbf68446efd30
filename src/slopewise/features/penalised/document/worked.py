"""Ridge regression worked by hand, in steps that a calculator can redo."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from slopewise.errors import Note
from slopewise.estimators.penalised.model import PenalisedModel
from slopewise.language.catalogue import say
from slopewise.present.arithmetic import Calculation, dot, given, shown, worked
from slopewise.present.document import (
    Document,
    DocumentBlock,
    Equation,
    Heading,
    Math,
    Notes,
    Paragraph,
    Tabular,
)
from slopewise.present.estimates import model_line

TABLE_DIGITS = 10


def worked_ridge(model: PenalisedModel, notes: Sequence[Note], lang: str) -> Document:
    """Columns that do not vary are left out, and the others are numbered from 1."""
    used = [j for j, unit in enumerate(model.problem.units[:-1]) if unit]
    means, units = (_decimals(each[[*used, -1]]) for each in (model.means, model.problem.units))
    products = [_decimals(model.problem.products[j, [*used, -1]]) for j in used]
    b = _decimals(model.standardised(model.solution)[used])
    slopes, penalty = _decimals(model.params[1:][used]), Decimal(repr(model.penalty))
    names = [*(model.predictors[j] for j in used), _response(model)]
    targets = [row[-1] * units[-1] for row in products]

    def section(key: str) -> list[DocumentBlock]:
        text = say(lang, f"penalised.worked.{key}_text", penalty=shown(penalty))
        return [Heading(say(lang, f"penalised.worked.{key}")), Paragraph(text)]

    blocks = [
        model_line(model.plan.formula, lang),
        *section("objective"),
        Equation(
            r"\frac{\sum w_i e_i^2}{2 \sum w_i} + \frac{\lambda}{2} \sum b_j^2"
            if model.plan.weights or model.plan.frequencies
            else r"\frac{1}{2n} \sum e_i^2 + \frac{\lambda}{2} \sum b_j^2"
        ),
        *section("standardise"),
        _inputs(names, means, units, products, lang),
        *section("equations"),
        Equation(r"(R + \lambda I) b = c"),
    ]
    for i, (row, target) in enumerate(zip(products, targets), 1):
        blocks.append(
            worked(f"c_{i}", rf"r_{{{i}y}} \times s_y", given(row[-1]) * units[-1], target)
        )
    blocks.append(worked("d", r"1 + \lambda", given(1) + penalty, 1 + penalty))
    system = [
        [1 + penalty if i == j else r for j, r in enumerate(row[:-1])] + [target]
        for i, (row, target) in enumerate(zip(products, targets))
    ]
    blocks += [*section("solve" if len(used) > 1 else "divide"), *_solved(system, b)]
    blocks += section("units")
    for i, (own, unit, slope) in enumerate(zip(b, units, slopes), 1):
        blocks.append(
            worked(rf"\hat\beta_{i}", rf"\frac{{b_{i}}}{{s_{i}}}", given(own) / unit, slope)
        )
    rest = _less(means[-1], slopes, means)
    formula = r"\bar{y} - \sum \hat\beta_j \bar{x}_j"
    blocks.append(worked(r"\hat\beta_0", formula, rest, Decimal(model.params[0])))
    return Document(say(lang, "penalised.worked.title"), lang, [*blocks, Notes(notes)])


def _decimals(values: Iterable[float]) -> list[Decimal]:
    return [Decimal(float(value)) for value in values]


def _less(start: Decimal, left: Sequence[Decimal], right: Sequence[Decimal]) -> Calculation:
    return given(start) - dot(left, right) if left else given(start)


def _inputs(
    names: list[str],
    means: list[Decimal],
    units: list[Decimal],
    products: list[list[Decimal]],
    lang: str,
) -> Tabular:
    symbols = [*(Math(f"x_{j}") for j in range(1, len(names))), Math("y")]
    correlations = [*products, [row[-1] for row in products]]
    rows = [
        (
            symbol,
            name,
            shown(mean, TABLE_DIGITS),
            shown(unit, TABLE_DIGITS),
            *map(shown, own[: len(products)]),
        )
        for symbol, name, mean, unit, own in zip(symbols, names, means, units, correlations)
    ]
    header = ["", say(lang, "summary.term"), say(lang, "penalised.worked.mean"), Math("s")]
    return Tabular([*header, *(Math(f"r_{{j{j}}}") for j in range(1, len(names)))], rows)


def _solved(system: list[list[Decimal]], b: list[Decimal]) -> Iterator[Equation]:
    """Gaussian elimination, in the compact form that needs one step for each entry."""
    size, upper = len(system), list[list[Decimal]]()
    for i, row in enumerate(system):
        multipliers = []
        for k, earlier in enumerate(upper):
            multipliers.append(earlier[i] / earlier[k])
            formula = rf"\frac{{{_symbol(k, i, size)}}}{{{_symbol(k, k, size)}}}"
            calculation = given(earlier[i]) / earlier[k]
            yield worked(f"m_{{{i + 1}{k + 1}}}", formula, calculation, multipliers[-1])
        reduced = list(row)
        for j in range(i, size + 1) if i else ():
            above = [earlier[j] for earlier in upper]
            reduced[j] -= sum(m * u for m, u in zip(multipliers, above))
            terms = (f"m_{{{i + 1}{k + 1}}} {_symbol(k, j, size)}" for k in range(i))
            formula = " - ".join([_original(i, j, size), *terms])
            yield worked(
                _symbol(i, j, size), formula, _less(row[j], multipliers, above), reduced[j]
            )
        upper.append(reduced)
    for i, row in reversed(list(enumerate(upper))):
        terms = (f"{_symbol(i, j, size)} b_{j + 1}" for j in range(i + 1, size))
        numerator = " - ".join([_symbol(i, size, size), *terms])
        formula = rf"\frac{{{numerator}}}{{{_symbol(i, i, size)}}}"
        rest = _less(row[-1], row[i + 1 : size], b[i + 1 :])
        yield worked(f"b_{i + 1}", formula, rest / row[i], b[i])


def _original(i: int, j: int, size: int) -> str:
    return f"c_{i + 1}" if j == size else "d" if i == j else f"r_{{{i + 1}{j + 1}}}"


def _symbol(i: int, j: int, size: int) -> str:
    """The symbol of an entry after elimination, which leaves the first equation as it was."""
    if not i:
        return _original(i, j, size)
    return f"z_{i + 1}" if j == size else f"u_{{{i + 1}{j + 1}}}"


def _response(model: PenalisedModel) -> str:
    formula = model.plan.formula
    return " − ".join(variable.label for variable in (formula.response, *formula.offsets))
