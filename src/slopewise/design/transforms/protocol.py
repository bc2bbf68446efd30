"""What a learned transform must say. The rest of the package treats them all alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, TypeAlias

from slopewise.errors import ModelError, Note
from slopewise.formula.names import describe
from slopewise.formula.terms import Call, Expansion, Expression
from slopewise.numerics.elementwise import Values
from slopewise.numerics.lanes import Floats
from slopewise.numerics.piecewise import PiecewisePolynomials

State: TypeAlias = tuple[float, ...]  # what was learned, exactly as a saved model holds it


class Reduction(NamedTuple):
    """One pass over the rows. Its functions may run in other processes, so they must pickle.

    `summarise` is given the columns, and how many times each row counts unless all count once.
    """

    columns: Sequence[Expression]
    summarise: Callable[[list[Values], Floats | None], Any]
    merge: Callable[[Any, Any], Any]


class Curve(NamedTuple):
    """One of several piecewise polynomials in x."""

    x: Expression
    polynomials: PiecewisePolynomials
    column: int


Learning: TypeAlias = Generator[Reduction, Any, State]


class Transform(ABC):
    """It expands into expressions or curves, from which its values and derivatives follow."""

    learns = True  # false where the formula itself says all that is needed
    is_piecewise = False  # it expands into curves

    def __init__(self, node: Call | Expansion) -> None:
        self.node, self.x = node, node.argument

    @property
    def input(self) -> Expression:
        """What it learns from. Any transforms in this are learned first."""
        return self.x

    @abstractmethod
    def learn(self) -> Learning:
        """Yield each pass that is needed, receive its result, and return the state."""

    @abstractmethod
    def expand(self, state: State, number: int) -> Expression | Curve:
        """The column with this number, counted from 1."""

    @abstractmethod
    def accepts(self, state: State) -> bool:
        """Whether a state that was read from a file is one that `learn` could have returned."""

    def domain(self, state: State) -> tuple[float, float] | None:
        """The values of x beyond which it extrapolates, unless its columns' ranges show that."""
        return None

    def note(self, state: State) -> Note | None:
        """What a reader needs to know of the state, to rebuild the columns."""
        return None

    def too_few_values(self, least: int) -> ModelError:
        names = {"transform": describe(self.node), "x": describe(self.x)}
        return ModelError("prepare.too_few_values", least=least, **names)
