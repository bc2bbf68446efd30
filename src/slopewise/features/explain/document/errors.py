"""Standard errors, by the formula that the fit really used."""

from decimal import Decimal

from slopewise.covariance.kind import Notation
from slopewise.errors import Note
from slopewise.features.explain.document.arithmetic import (
    DIGITS,
    fed,
    fewest_digits,
    given,
    reproduces,
    root,
    shown,
    square,
    worked,
)
from slopewise.features.explain.document.board import BETA, MSE, SXX, Blocks, Board
from slopewise.present.document import Equation, Math

M, V = r"\mathbf{M}", r"\mathbf{V}"


def standard_errors(board: Board) -> Blocks:
    work = board.work
    if not work.sse:
        yield board.text("errors.perfect")
        return
    yield board.text("errors.intro")
    yield from _sandwich(board) if work.is_robust else _classical(board)
    se, beta = work.se[work.focus], Math(board.beta(work.focus))
    key = "errors.meaning" if se.is_finite() else "errors.undefined"
    yield board.text(key, beta=beta, term=work.names[work.focus], se=shown(se, 5))


def _classical(board: Board) -> Blocks:
    work, sums, mse = board.work, board.work.sums, given(board.work.mse)
    if work.shape == "line":
        sxx = sums.centred(1, 1)
        yield worked(board.se(1), rf"\sqrt{{\frac{{{MSE}}}{{{SXX}}}}}", root(mse / sxx), work.se[1])
        spread = rf"\frac{{1}}{{{board.size}}} + \frac{{\bar{{x}}^2}}{{{SXX}}}"
        numbers = root(mse * (given(1) / sums.weight + square(sums.mean(1)) / sxx))
        yield worked(
            board.se(0), rf"\sqrt{{{MSE} \cdot \left({spread}\right)}}", numbers, work.se[0]
        )
    elif work.shape == "matrix":
        yield Equation(rf"\mathrm{{Var}}({BETA}) = \sigma^2 {board.inverse}")
        yield board.text("errors.diagonal", inverse=Math(board.inverse))
        for j in _listed(board):
            formula = rf"\sqrt{{{MSE} \cdot c{_diagonal(board, j)}}}"
            yield worked(board.se(j), formula, root(mse * work.inverse(j, j)), work.se[j])
    else:
        under = board.size if work.intercept else board.sum("x_i^2")
        formula = rf"\sqrt{{\frac{{{MSE}}}{{{under}}}}}"
        yield worked(board.se(0), formula, root(mse / sums.raw(0, 0)), work.se[0])


def _listed(board: Board) -> list[int]:
    return [board.work.focus] if board.is_elided else list(range(len(board.work.names)))


def _diagonal(board: Board, j: int) -> str:
    index = board.subscript(j)
    return f"_{{{index}{',' * (len(index) > 1)}{index}}}"


def _sandwich(board: Board) -> Blocks:
    work = board.work
    yield board.text("robust.sandwich", *["robust.diagonal"] * bool(board.w), weight=Math(board.w))
    yield Equation(f"{V} = {board.inverse} {M} {board.inverse}")
    yield from _meat(board)
    if not work.se[work.focus].is_finite():
        return
    digits = DIGITS if board.is_elided else _digits_to_multiply(board)
    yield board.text("robust.numbers" if digits else "robust.cancelled")
    yield board.matrix(board.inverse, work.inverse, digits or DIGITS)
    yield board.matrix(M, work.meat, digits or DIGITS)
    yield board.matrix(V, work.covariance)
    for j in _listed(board):
        if work.se[j].is_finite():
            formula = rf"\sqrt{{V{_diagonal(board, j)}}}"
            yield worked(board.se(j), formula, root(work.se[j] ** 2), work.se[j])


def _meat(board: Board) -> Blocks:
    estimate = board.work.estimate
    f = "f_i " * (estimate.plan.frequencies is not None)
    w = "w_i " * (estimate.plan.weights is not None)
    notation = Notation(estimate.nobs, estimate.rank, f, w, board.inverse)
    for part in estimate.covariance.formulas(notation):
        yield board.text(part.code, **part.values) if isinstance(part, Note) else Equation(*part)


def _digits_to_multiply(board: Board) -> int | None:
    work, columns = board.work, range(len(board.work.names))

    def suffice(digits: int) -> bool:
        bread = [[fed(work.inverse(i, j), digits) for j in columns] for i in columns]
        meat = [[fed(work.meat(i, j), digits) for j in columns] for i in columns]

        def entry(i: int, j: int) -> Decimal:
            terms = (bread[i][a] * meat[a][b] * bread[b][j] for a in columns for b in columns)
            return sum(terms, Decimal(0))

        wanted = ((i, j, work.covariance(i, j)) for i in columns for j in columns[i:])
        return all(not v or reproduces(entry(i, j), v, DIGITS) for i, j, v in wanted)

    return fewest_digits(suffice)
