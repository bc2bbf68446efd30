"""The columns that a formula calculates with: which must be numbers, and which may hide codes."""

from slopewise.design.kinds import calculated_with, required_parts
from slopewise.design.plan import variables_of
from slopewise.design.rows import Rows
from slopewise.errors import Note
from slopewise.formula.terms import Call, Expression, Factor, Formula, Name, arguments_of, nodes_in


def columns_needing_numbers(formula: Formula) -> set[str]:
    """The response, the offsets, and whatever a term calculates with."""
    nodes = [variable.node for term in formula.terms for variable in term.variables]
    inner = [node.argument if isinstance(node, Factor) else node for node in nodes]
    derived = [node for node in inner if not isinstance(node, Name)]
    outcomes = [variable.node for variable in (formula.response, *formula.offsets)]
    return {name for node in (*outcomes, *derived) for name in calculated_with(node)}


def notes_on_items(rows: Rows) -> list[Note]:
    """Likely codes for missing among the items of a rowmean(), whose mean would hide them."""
    plan = rows.plan
    defined = plan.preparation.definitions_for(plan.columns)
    nodes = [*(each.node for each in variables_of(plan.formula)), *defined.values()]
    calls = (each for node in nodes for each in nodes_in(node) if isinstance(each, Call))
    items = [item for call in calls if call.function == "rowmean" for item in arguments_of(call)]
    if not items:
        return []
    from slopewise.inference.missing_codes import notes_on_codes, usual_codes_in

    def sources(node: Expression) -> list[str]:
        """The columns behind an item, but not through an ifelse(), which may deal with a code."""
        names = [part.name for part in required_parts(node) if isinstance(part, Name)]
        return [own for n in names for own in (sources(defined[n]) if n in defined else [n])]

    names = list(dict.fromkeys(name for item in items for name in sources(item)))
    table = rows.table.with_codes(names)
    names = [name for name, kind in zip(names, table.kinds(names)) if kind == "number"]
    return [*notes_on_codes(*usual_codes_in(table, names, rows.engine))] if names else []
