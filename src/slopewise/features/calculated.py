"""Which columns a formula needs as numbers, so that a labelled one can give its codes."""

from slopewise.design.kinds import calculated_with
from slopewise.formula.terms import Factor, Formula, Name


def columns_needing_numbers(formula: Formula) -> set[str]:
    """The response, the offsets, and whatever a term calculates with."""
    nodes = [variable.node for term in formula.terms for variable in term.variables]
    inner = [node.argument if isinstance(node, Factor) else node for node in nodes]
    derived = [node for node in inner if not isinstance(node, Name)]
    outcomes = [variable.node for variable in (formula.response, *formula.offsets)]
    return {name for node in (*outcomes, *derived) for name in calculated_with(node)}
