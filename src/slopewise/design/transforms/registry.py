"""Find the transforms in a formula, and expand them with what they have learned."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from slopewise.design.transforms.polynomials import Polynomial, Standardised
from slopewise.design.transforms.protocol import State, Transform
from slopewise.formula.terms import BasisColumn, Call, Expansion, Expression, Node, nodes_in

TRANSFORMS: dict[str, Callable[[Any], Transform]] = {
    "center": Standardised,
    "scale": Standardised,
    "poly": Polynomial,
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


def expanded(node: Expression, learned: Learned) -> Expression:
    """The plain expression that a transform stands for. Any other node is returned as it is."""
    call, number = (node.expansion, node.number) if isinstance(node, BasisColumn) else (node, 1)
    if isinstance(call, Call | Expansion) and call.function in TRANSFORMS:
        return TRANSFORMS[call.function](call).expand(learned.get(call, ()), number)
    return node
