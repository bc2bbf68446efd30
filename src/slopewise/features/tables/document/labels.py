"""Labels that a reader follows: "Stress × Support" for `center(stress):center(support)`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from slopewise.design.column_labels import distinct_labels
from slopewise.errors import OptionError, some
from slopewise.features.tables.compute.rows import (
    CoefficientRow,
    NamePart,
    references_of,
    spellings_of,
)
from slopewise.formula.names import composed, describe
from slopewise.formula.terms import (
    Call,
    Constant,
    Expansion,
    Factor,
    Name,
    Node,
    Operation,
    Term,
    Variable,
    columns_in,
)
from slopewise.inference.estimate import Estimate
from slopewise.language.catalogue import say

POWERS = {2: "²", 3: "³"}


class Labeller:
    """The user's label comes first, then the one in the SPSS or Stata file, then the name."""

    def __init__(
        self,
        estimates: Sequence[Estimate],
        rows: Sequence[CoefficientRow],
        given: Mapping[str, str],
        lang: str,
    ) -> None:
        self.lang, self.given = lang, given
        stored = {name: text for each in estimates for name, text in each.column_labels.items()}
        self.stored = distinct_labels(stored)
        self.nodes = {part.variable.node for row in rows for part in row.parts}
        known = dict.fromkeys(map(composed, _names_to_label(estimates, rows)))
        for name in given:
            if name not in known:
                raise OptionError("tables.error.no_such_label", name=name, names=some([*known]))

    def own(self, *names: str) -> str | None:
        return next((self.given[n] for n in map(composed, names) if n in self.given), None)

    def column(self, name: str) -> str:
        return self.own(name) or self.stored.get(name, name)

    def variable(self, variable: Variable) -> str:
        return self.own(variable.label, variable.source) or self._node(variable.node)

    def term(self, term: Term) -> str:
        return self.own(*spellings_of(term)) or " × ".join(map(self.variable, term.variables))

    def level(self, part: NamePart) -> str:
        """A level alone, for use under its factor's name."""
        return self.own(part.name) or str(part.suffix)

    def part(self, part: NamePart) -> str:
        if part.suffix is None:
            return self.variable(part.variable)
        key = "tables.level" if part.is_level else "tables.basis"
        name = self.variable(part.variable)
        return self.own(part.name) or say(self.lang, key, name=name, index=part.suffix)

    def row(self, row: CoefficientRow, constant: str = "tables.constant") -> str:
        if own := self.own(*sorted(row.names)):
            return own
        if row.term is None:
            return say(self.lang, constant)
        indices = [self.level(part) for part in row.parts if part.suffix is not None]
        if len(row.parts) > 1 and (whole := self.own(*spellings_of(row.term))):
            return say(self.lang, "tables.level", name=whole, index=indices) if indices else whole
        return " × ".join(map(self.part, row.parts))

    def centred(self, rows: Iterable[CoefficientRow]) -> list[str]:
        """The variables whose labels leave out that they were centred."""
        nodes = (_base(part.variable.node) for row in rows for part in row.parts)
        centred = (n.argument for n in nodes if isinstance(n, Call) and n.function == "center")
        return [*dict.fromkeys(self._node(node) for node in centred if node not in self.nodes)]

    def _node(self, node: Node) -> str:
        match node:
            case Name(name):
                return self.column(name)
            case Factor(argument):
                return self._node(argument)
            case Call("center", argument) if argument not in self.nodes:
                return self.own(describe(node)) or self._node(argument)
            case Call("center" | "scale" as function, argument):
                return say(self.lang, f"tables.{function}", name=self._node(argument))
            case Call("cut", argument) if self._cuts_of(argument) == 1:
                return say(self.lang, "tables.cut", name=self._node(argument))
            case Operation("^", Name() | Call("center", Name()) as base, Constant(2 | 3 as power)):
                return self._node(base) + POWERS[int(power)]
            case Expansion(function, argument):
                return f"{function}({self._node(argument)})"
        return describe(node, self.column)

    def _cuts_of(self, argument: Node) -> int:
        """Two ways of cutting one variable are told apart only by their breaks."""
        calls = (node for node in self.nodes if isinstance(node, Call))
        return sum(call.function == "cut" and call.argument == argument for call in calls)


def _base(node: Node) -> Node:
    """The base of a square or a cube, and otherwise the node itself."""
    match node:
        case Operation("^", base, Constant(2 | 3)):
            return base
    return node


def _names_to_label(estimates: Sequence[Estimate], rows: Sequence[CoefficientRow]) -> Iterator[str]:
    for estimate in estimates:
        formula = estimate.plan.formula
        alone = (Term((each,)) for each in (formula.response, *formula.offsets))
        for term in (*alone, *formula.all_terms, *formula.absorbed):
            yield from spellings_of(term)
            for variable in term.variables:
                yield from (variable.label, variable.source, *columns_in(variable.node))
        yield from filter(None, (estimate.plan.weights, estimate.plan.frequencies))
        yield from estimate.covariance.labels
        yield from (part.name for part in references_of(estimate).values())
    for row in rows:
        yield from (*sorted(row.names), *(part.name for part in row.parts))
