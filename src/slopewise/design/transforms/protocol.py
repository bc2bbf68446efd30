"""What a learned transform must say. The rest of the package treats them all alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, TypeAlias

from slopewise.errors import ModelError
from slopewise.formula.names import describe
from slopewise.formula.terms import Call, Expansion, Expression
from slopewise.numerics.elementwise import Values
from slopewise.numerics.lanes import Floats

State: TypeAlias = tuple[float, ...]  # what was learned, exactly as a saved model holds it


class Reduction(NamedTuple):
    """One pass over the rows. Its functions may run in other processes, so they must pickle."""

    columns: Sequence[Expression]
    summarise: Callable[[list[Values], Floats], Any]  # given the columns and each row's frequency
    merge: Callable[[Any, Any], Any]


Learning: TypeAlias = Generator[Reduction, Any, State]


class Transform(ABC):
    """It expands into plain expressions, which are evaluated and differentiated like any other."""

    learns = True  # false where the formula itself says all that is needed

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
    def expand(self, state: State, number: int) -> Expression:
        """The column with this number, counted from 1."""

    @abstractmethod
    def accepts(self, state: State) -> bool:
        """Whether a state that was read from a file is one that `learn` could have returned."""

    def too_few_values(self, least: int) -> ModelError:
        names = {"transform": describe(self.node), "x": describe(self.x)}
        return ModelError("prepare.too_few_values", least=least, **names)
