"""Find the transforms in a formula, and expand them with what they have learned."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from slopewise.design.transforms.intervals import EqualIntervals
from slopewise.design.transforms.polynomials import Polynomial, Standardised
from slopewise.design.transforms.protocol import Curve, State, Transform
from slopewise.design.transforms.splines import Spline
from slopewise.formula.terms import BasisColumn, Call, Expansion, Expression, Node, nodes_in

TRANSFORMS: dict[str, Callable[[Any], Transform]] = {
    "center": Standardised,
    "scale": Standardised,
    "poly": Polynomial,
    "ns": Spline,
    "bs": Spline,
    "cut": EqualIntervals,
}

Learned: TypeAlias = Mapping[Call | Expansion, State]


def transforms_in(*nodes: Node) -> dict[Call | Expansion, Transform]:
    """Those that learn, each after any that it learns from."""
    found: dict[Call | Expansion, Transform] = {}
    for node in (each for outer in nodes for each in nodes_in(outer)):
        if isinstance(node, Call | Expansion) and node.function in TRANSFORMS and node not in found:
            transform = TRANSFORMS[node.function](node)
            if transform.learns:
                found |= {**transforms_in(transform.input), node: transform}
    return found


def bases_in(*nodes: Node) -> dict[Expansion, Transform]:
    found = (each for each in nodes if isinstance(each, Expansion))
    return {basis: TRANSFORMS[basis.function](basis) for basis in found}


def is_linear(piece: Expression) -> bool:
    """Whether a variable's column is the variable itself, to within a shift and a scale."""
    if not isinstance(piece, BasisColumn):
        return True
    return piece.number == 1 and TRANSFORMS[piece.expansion.function] is Polynomial


def expanded(node: Expression, learned: Learned) -> Expression | Curve:
    """The expression or curve that a transform stands for. Any other node is returned as it is."""
    call, number = (node.expansion, node.number) if isinstance(node, BasisColumn) else (node, 1)
    if isinstance(call, Call | Expansion) and call.function in TRANSFORMS:
        return TRANSFORMS[call.function](call).expand(learned.get(call, ()), number)
    return node
