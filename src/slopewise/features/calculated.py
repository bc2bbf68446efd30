"""Which columns a formula needs as numbers, so that a labelled one can give its codes."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass

from slopewise.formula.terms import Constant, Factor, Formula, Name, Operation


def columns_needing_numbers(formula: Formula) -> set[str]:
    """The response, the offsets, and whatever a term calculates with."""
    nodes = [variable.node for term in formula.terms for variable in term.variables]
    inner = [node.argument if isinstance(node, Factor) else node for node in nodes]
    derived = [node for node in inner if not isinstance(node, Name)]
    outcomes = [variable.node for variable in (formula.response, *formula.offsets)]
    return set(calculated_with((*outcomes, *derived)))


def calculated_with(node: object) -> Iterator[str]:
    """The columns of an expression, but for those that it compares with text."""
    if isinstance(node, Name):
        yield node.name
    elif isinstance(node, tuple):
        for part in node:
            yield from calculated_with(part)
    elif is_dataclass(node) and not _compares_text(node):
        yield from calculated_with(tuple(getattr(node, field.name) for field in fields(node)))


def _compares_text(node: object) -> bool:
    sides = (node.left, node.right) if isinstance(node, Operation) else ()
    return any(isinstance(side, Constant) and isinstance(side.value, str) for side in sides)
