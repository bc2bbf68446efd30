"""A parsed formula. Nodes are frozen and compare by meaning, so they serve as keys."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import pairwise
from typing import Any, Literal, TypeAlias

CallOptions: TypeAlias = tuple[
    tuple[str, Any], ...
]  # by name, without those left at their defaults


@dataclass(frozen=True, slots=True)
class Name:
    """A column, by its exact name in the table. The table supplies lag(x) as a column too."""

    name: str
    shift: "Call | None" = field(default=None, compare=False)  # the lag, lead or diff that it is


@dataclass(frozen=True, slots=True)
class Constant:
    """A number, or a quoted level or date as in I(sex == "F")."""

    value: float | str


@dataclass(frozen=True, slots=True)
class Missing:
    """NA, as in ifelse(x == 99, NA, x)."""


@dataclass(frozen=True, slots=True)
class Operation:
    """One of + - * / ^ < <= > >= == != & |. A unary minus is Call("negate", x)."""

    operator: str
    left: "Expression"
    right: "Expression"


@dataclass(frozen=True, slots=True)
class Call:
    """A function that makes one column, such as log(x), ifelse(a, b, c) or round(x, 2)."""

    function: str
    argument: "Expression"
    others: tuple["Expression", ...] = ()  # any arguments after the first
    options: CallOptions = ()


@dataclass(frozen=True, slots=True)
class Expansion:
    """A basis expansion, such as poly(x, 3), which makes several columns from one."""

    function: str
    argument: "Expression"
    size: int  # how many columns it makes
    options: CallOptions = ()


@dataclass(frozen=True, slots=True)
class BasisColumn:
    """One column of an expansion, counted from 1."""

    expansion: Expansion
    number: int


@dataclass(frozen=True, slots=True)
class Factor:
    """C(x): one column for each level, against a base level or summing to zero."""

    argument: "Expression"
    base: str | None = None  # as typed, without quotes
    coding: Literal["treatment", "sum"] = "treatment"


Expression: TypeAlias = Name | Constant | Missing | Operation | Call | BasisColumn
Node: TypeAlias = Expression | Expansion | Factor


@dataclass(frozen=True, slots=True)
class Variable:
    """A column, a transform or a factor. An interaction joins several with colons."""

    node: Node
    label: str  # for people: `log(x)`, `I(x^2)`, a bare column name, and `g` for C(g, ...)
    source: str = field(compare=False)  # parses back to this, with backticks where needed


@dataclass(frozen=True, slots=True)
class Term:
    """A product of variables, in the order in which the formula first names them."""

    variables: tuple[Variable, ...]

    @property
    def label(self) -> str:
        return ":".join(variable.label for variable in self.variables)

    @property
    def source(self) -> str:
        return ":".join(variable.source for variable in self.variables)

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns of the data that it reads."""
        return columns_in(*[variable.node for variable in self.variables])


@dataclass(frozen=True, slots=True)
class Formula:
    """A response and its terms, by degree and then as written. Instrumented terms come last."""

    response: Variable
    terms: tuple[Term, ...]
    intercept: bool = True  # the constant has a column, which it has not if effects absorb it
    offsets: tuple[Variable, ...] = ()  # each is the x of an offset(x)
    absorbed: tuple[Term, ...] = ()  # each is of plain columns, whose labels are its levels
    instrumented: tuple[Term, ...] = ()  # these are among `terms` too
    instruments: tuple[Term, ...] = ()  # those that are not regressors

    @property
    def all_terms(self) -> tuple[Term, ...]:
        """Every term that has columns."""
        return self.terms + self.instruments

    @property
    def spans_constant(self) -> bool:
        return self.intercept or bool(self.absorbed)

    @property
    def absorbed_columns(self) -> tuple[tuple[str, ...], ...]:
        """The columns of each absorbed effect."""
        return tuple(columns_in(*[v.node for v in term.variables]) for term in self.absorbed)

    def __hash__(self) -> int:
        """Hash only the labels, since each fit looks its formula up in several caches."""
        labels = [variable.label for term in self.terms for variable in term.variables]
        return hash((self.response.label, *labels))

    def __str__(self) -> str:
        """The formula with `.` and `*` written out. It parses back to an equal formula."""
        parts = _written_out([term for term in self.terms if term not in self.instrumented])
        parts += [f"offset({offset.source})" for offset in self.offsets]
        if not self.spans_constant:
            parts.insert(0, "0")
        sections = [" + ".join(parts) or "1"]
        if self.absorbed:
            sections.append(" + ".join(term.source for term in self.absorbed))
        if self.instrumented:
            sides = self.instrumented, self.instruments
            sections.append(" ~ ".join(" + ".join(_written_out(side)) for side in sides))
        return f"{self.response.source} ~ {' | '.join(sections)}"


def _written_out(terms: Sequence[Term]) -> list[str]:
    """The terms' sources, arranged so that x:g does not parse back as g:x."""
    interactions = [term.variables for term in terms if len(term.variables) > 1]
    neighbours = [pair for variables in interactions for pair in pairwise(variables)]
    for arranged in (terms, sorted(terms, key=lambda term: -len(term.variables))):
        named = dict.fromkeys(variable for term in arranged for variable in term.variables)
        rank = {variable: position for position, variable in enumerate(named)}
        if all(rank[first] < rank[second] for first, second in neighbours):
            return [term.source for term in arranged]
    # Subtracting the variables first removes no term, but fixes the order in which they are named.
    order: TopologicalSorter[Variable] = TopologicalSorter()
    for first, second in neighbours:
        order.add(second, first)
    removed = " + ".join(variable.source for variable in order.static_order())
    return [f"-({removed})", *(term.source for term in terms)]


def arguments_of(node: Node) -> tuple[Expression, ...]:
    """The expressions that a node is computed from."""
    if isinstance(node, Name | Constant | Missing):
        return ()
    if isinstance(node, Operation):
        return node.left, node.right
    if isinstance(node, Call):
        return node.argument, *node.others
    return (node.expansion.argument if isinstance(node, BasisColumn) else node.argument,)


def nodes_in(node: Node) -> Iterator[Node]:
    """Every node inside this one and then itself, each after those that it is computed from."""
    for argument in arguments_of(node):
        yield from nodes_in(argument)
    yield node


def columns_in(*nodes: Node) -> tuple[str, ...]:
    """The columns that the nodes read, each once, in order of appearance."""
    names = (each.name for node in nodes for each in nodes_in(node) if isinstance(each, Name))
    return tuple(dict.fromkeys(names))
