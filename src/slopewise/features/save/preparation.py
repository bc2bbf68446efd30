"""A model's defined columns, subset and learned transforms, to and from their saved fields."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from slopewise.design.plan import Plan
from slopewise.design.preparation import Preparation
from slopewise.design.transforms.registry import Learned, transforms_in
from slopewise.features.save.schema import Damaged
from slopewise.formula.expressions import parse_expression, source_of
from slopewise.formula.names import describe, quote
from slopewise.formula.terms import Node


def preparation_fields(plan: Plan) -> dict[str, Any] | None:
    used = plan.preparation.only_for([*plan.columns, *plan.labels])
    if not used:
        return None
    names = tuple(used.kinds)
    return {
        "columns": dict(used.inputs),
        "definitions": [
            {"name": name, "expression": source_of(node, names)}
            for name, node in used.definitions.items()
        ],
        "subset": used.subset and source_of(used.subset, names),
        "transforms": {
            describe(node, quote): used.learned[node] for node in transforms_in(*used.expressions)
        },
    }


def preparation_from(fields: Mapping[str, Any] | None) -> Preparation:
    if fields is None:
        return Preparation()
    definitions, names = {}, tuple(fields["columns"])
    for each in fields["definitions"]:
        if each["name"] in names:
            raise Damaged("save.damage.defined_twice", name=each["name"])
        definitions[each["name"]] = parse_expression(each["expression"], names)
        names += (each["name"],)
    subset = fields["subset"] and parse_expression(fields["subset"], names)
    nodes = Preparation(definitions, subset).expressions
    return Preparation(
        definitions, subset, fields["columns"], learned_from(fields["transforms"], nodes)
    )


def learned_from(states: Mapping[str, Sequence[float]], nodes: Iterable[Node]) -> Learned:
    learned = {}
    for node, transform in transforms_in(*nodes).items():
        learned[node] = tuple(map(float, states[describe(node, quote)]))
        if not transform.accepts(learned[node]):
            raise Damaged("save.damage.wrong_size", field=describe(node, quote))
    return learned
