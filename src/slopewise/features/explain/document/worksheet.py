"""What every step shares: the language, and the notation that suits this model."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

from slopewise.features.explain.compute.derive import Derivation
from slopewise.features.explain.compute.solved import WorkedPrediction
from slopewise.language.catalogue import say
from slopewise.language.maths import tex_matrix, tex_name, tex_number
from slopewise.language.numbers import count, p_value
from slopewise.present.arithmetic import DIGITS, digits_for, fed, resolving, shown, tex
from slopewise.present.document import Cell, DocumentBlock, Equation, Math, Paragraph, Tabular, join
from slopewise.present.terms import shown_term

Blocks: TypeAlias = Iterator[DocumentBlock]

MOST_COLUMNS = 5  # of a matrix that is written in full
WIDEST_ROW = 90  # characters of LaTeX
SSE, SSR, SST, MSE = (rf"\mathrm{{{name}}}" for name in ("SSE", "SSR", "SST", "MSE"))
X, Y, BETA = r"\mathbf{X}", r"\mathbf{y}", r"\hat{\boldsymbol{\beta}}"
SXX, SYY, SXY = "S_{xx}", "S_{yy}", "S_{xy}"


class Worksheet(NamedTuple):
    work: Derivation
    lang: str

    def say(self, key: str, /, **values: Any) -> str:
        """A sentence, which may name the response as {y} and the term of interest as {x}."""
        names = {"y": self.work.response, "x": self.work.names[self.work.focus]}
        if self.work.shape == "line":
            names["x"] = self.work.names[1]
        if "term" in values:
            values["term"] = shown_term(values["term"], self.lang)
        return say(self.lang, f"explain.{key}", **{**names, **values})

    def text(self, *keys: str, **values: Any) -> Paragraph:
        return Paragraph(join(self.say(key, **values) for key in keys))

    def subscript(self, j: int) -> str:
        """Coefficients count from 0 only where there is an intercept."""
        return str(j + (not self.work.intercept))

    def beta(self, j: int, hat: bool = True) -> str:
        return (r"\hat\beta" if hat else r"\beta") + f"_{{{self.subscript(j)}}}"

    def se(self, j: int) -> str:
        return rf"\mathrm{{se}}({self.beta(j)})"

    @property
    def weight_letters(self) -> list[str]:
        plan = self.work.estimate.plan
        return ["f"] * (plan.frequencies is not None) + ["w"] * self.is_weighted

    @property
    def is_weighted(self) -> bool:
        """Whether there are analytic weights. Frequencies only repeat rows, and do not count."""
        plan = self.work.estimate.plan
        return (
            plan.weights is not None and not plan.has_ar1_errors
        )  # whose transformation takes them in

    @property
    def w(self) -> str:
        """What multiplies a row's term in every sum."""
        return "".join(f"{letter}_i " for letter in self.weight_letters)

    def sum(self, term: str) -> str:
        return rf"\sum {self.w}{term}"

    @property
    def size(self) -> str:
        """What a sum is divided by to make a mean."""
        return self.sum("") if self.is_weighted else "n"

    @property
    def k(self) -> str:
        return "k" if self.work.shape == "matrix" else str(len(self.work.names))

    def cross(self, left: str, right: str) -> str:
        return rf"{left}^\top " + (r"\mathbf{W}" if self.w else "") + right

    @property
    def design(self) -> str:
        """The columns that the response is regressed on."""
        return rf"\hat{{{X}}}" if self.work.estimate.plan.formula.instrumented else X

    @property
    def inverse(self) -> str:
        return f"({self.cross(self.design, self.design)})^{{-1}}"

    @property
    def point(self) -> WorkedPrediction:
        assert self.work.forecast is not None  # or the step on prediction is left out
        return self.work.forecast

    @property
    def is_elided(self) -> bool:
        return len(self.work.names) > MOST_COLUMNS

    @property
    def places(self) -> list[int | None]:
        """The columns that a matrix shows, with None for each gap."""
        size = len(self.work.names)
        chosen = sorted({0, 1, self.work.focus, size - 1}) if self.is_elided else range(size)
        return with_gaps(chosen)

    def matrix(
        self, name: str, entry: Callable[[int, int], Decimal], digits: int = DIGITS
    ) -> Equation:
        """A square matrix. If it is too wide for a page, its later columns go underneath."""
        places = self.places
        whole = grid(places, places, entry, digits)
        if len(places) <= 3 or max(map(len, whole.split(r"\\"))) <= WIDEST_ROW:
            return Equation(f"{name} = {whole}")
        continued = tex_name(self.say("matrix.continued"))
        half = (len(places) + 1) // 2
        left, right = [*places[:half], None], [None, *places[half:]]
        first, later = (
            grid(places, [j for j, _ in groupby(each)], entry, digits) for each in (left, right)
        )
        return Equation(f"{name} &= {first}", f"{continued} &\\quad {later}")

    def vector(self, entry: Callable[[int], Decimal], digits: int = DIGITS) -> str:
        return grid(self.places, [0], lambda i, _: entry(i), digits)

    def row_table(
        self,
        header: Sequence[str],
        cells: Callable[[int], Sequence[Cell]],
        totals: Sequence[Cell],
        footnote: str = "",
    ) -> Tabular:
        """The sampled rows, numbered and with their weights, over any row of totals."""
        sample = self.work.sample
        places = {number: place for place, number in enumerate(sample.numbers)}
        weights = [sample.weights[letter] for letter in self.weight_letters]
        rows: list[list[Cell]] = [
            ["⋮"] * (1 + len(weights) + len(header))
            if number is None
            else [
                count(number + 1),
                *(datum(each[places[number]]) for each in weights),
                *cells(places[number]),
            ]
            for number in with_gaps(sample.numbers)
        ]
        sizes: list[Cell] = [None] * len(weights)
        if len(weights) == 1:
            sizes = [datum(self.work.sums.weight)]
        footnotes = [footnote] if footnote else []
        if len(places) < self.work.estimate.moments.kept:
            key = "shortened" if totals else "serial.shortened"
            footnotes.insert(0, self.say(key, rows=self.work.estimate.moments.kept))
        return Tabular(
            map(Math, ["i", *(f"{letter}_i" for letter in self.weight_letters), *header]),
            [*rows, [self.say("total"), *sizes, *totals]] if totals else rows,
            align="r" * len(rows[0]),
            rules=[-1] if totals else [],
            footnotes=footnotes,
        )


def datum(value: Decimal, digits: int = 10) -> str:
    """A value of the data, or a sum of them: whole if it is short."""
    return shown(value, digits_for(value, digits))


def cell_digits(column: Sequence[Decimal]) -> int:
    """How many digits tell a column's values apart."""
    return resolving(max(map(abs, column)), (max(column) - min(column)) / 100, DIGITS + 1)


def with_gaps(places: Sequence[int]) -> list[int | None]:
    spaced: list[int | None] = []
    for before, place in zip([-1, *places], places):
        spaced += [place] if place == before + 1 else [None, place]
    return spaced


def grid(
    rows: Sequence[int | None],
    columns: Sequence[int | None],
    entry: Callable[[int, int], Decimal],
    digits: int = DIGITS,
) -> str:
    def cell(i: int | None, j: int | None) -> str:
        if i is None:
            return r"\ddots" if j is None else r"\vdots"
        if j is None:
            return r"\cdots"
        return tex(fed(entry(i, j), digits), digits_for(entry(i, j), digits))

    return tex_matrix([cell(i, j) for j in columns] for i in rows)


def p_equation(chance: str, p: float) -> Equation:
    text = p_value(p)
    return Equation(f"p = {chance} {'' if text.startswith('<') else '='} {tex_number(text)}")
