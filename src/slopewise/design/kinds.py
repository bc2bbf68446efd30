"""What can be told of an expression before any row is read."""

from collections.abc import Iterator, Mapping

from slopewise.formula.terms import (
    Call,
    Constant,
    Expression,
    Factor,
    Missing,
    Name,
    Node,
    Operation,
    arguments_of,
)
from slopewise.sources.table import Kind

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
CONDITIONS = (*COMPARISONS, "&", "|", "%in%", "is.na")
STEP_FUNCTIONS = (*CONDITIONS, "cut", "floor", "ceiling", "round")
# With these, a missing argument need not make the result missing, or the reverse.
OWN_RULE_FOR_MISSING = ("&", "|", "%in%", "is.na", "ifelse", "rowmean", "pmin", "pmax", "cut")


def function_in(node: Node) -> str | None:
    """The name of a node's outermost function or operator."""
    if isinstance(node, Operation):
        return node.operator
    return node.function if isinstance(node, Call) else None


def kind_of(node: Node, kinds: Mapping[str, Kind]) -> Kind:
    """The kind of a node's values, given the kinds of the columns."""
    if isinstance(node, Name):
        return kinds[node.name]
    function, arguments = function_in(node), arguments_of(node)
    if function == "cut" or isinstance(node, Factor) or is_text(node):
        return "text"
    if function in CONDITIONS:
        return "boolean"
    if function in ("+", "-"):
        left, right = (kind_of(side, kinds) == "date" for side in arguments)
        return "date" if left != right and (left or function == "+") else "number"
    if function in ("ifelse", "pmin", "pmax"):
        choices = arguments[1:] if function == "ifelse" else arguments
        found = {kind_of(each, kinds) for each in choices if each != Missing()}
        if len(found) == 1:
            return found.pop()
    return "number"


def is_text(node: Node) -> bool:
    return isinstance(node, Constant) and isinstance(node.value, str)


def smooth_arguments(node: Node) -> tuple[Expression, ...]:
    """The arguments in which a node is differentiable. In the others it is a step function."""
    function = function_in(node)
    if isinstance(node, Factor) or function in STEP_FUNCTIONS:
        return ()
    return arguments_of(node)[function == "ifelse" :]


def required_parts(node: Node) -> Iterator[Expression]:
    """The columns and calls of which none may be missing if the node is to have a value."""
    if isinstance(node, Name | Call | Operation) and (
        isinstance(node, Name) or function_in(node) in OWN_RULE_FOR_MISSING
    ):
        yield node
    else:
        for argument in arguments_of(node):
            yield from required_parts(argument)


def calculated_with(node: Node) -> Iterator[str]:
    """The columns of an expression, except those that it compares with text."""
    arguments = arguments_of(node)
    if isinstance(node, Name):
        yield node.name
    elif not (function_in(node) in CONDITIONS and any(map(is_text, arguments))):
        for argument in arguments:
            yield from calculated_with(argument)
