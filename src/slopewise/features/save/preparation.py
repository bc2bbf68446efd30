"""A model's defined columns, subset and learned transforms, to and from their saved fields."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from slopewise.design.plan import Plan
from slopewise.design.preparation import Preparation
from slopewise.design.transforms.registry import Learned, transforms_in
from slopewise.features.save.schema import Damaged
from slopewise.formula.expressions import parse_expression, source_of
from slopewise.formula.names import describe, quote
from slopewise.formula.terms import Expression, Name, Node


def preparation_fields(plan: Plan) -> dict[str, Any] | None:
    used = plan.preparation.only_for([*plan.columns, *plan.labels])
    return fields_of_preparation(used) if used else None


def fields_of_preparation(used: Preparation, also: Sequence[Node] = ()) -> dict[str, Any]:
    names, nodes = tuple(used.kinds), [*used.expressions, *also]
    return {
        "columns": dict(used.inputs),
        "definitions": [
            {"name": name, "expression": source_of(node, names)}
            for name, node in used.definitions.items()
        ],
        "subset": used.subset and source_of(used.subset, names),
        "transforms": {describe(node, quote): used.learned[node] for node in transforms_in(*nodes)},
    }


def preparation_from(
    fields: Mapping[str, Any] | None,
    shifts: Sequence[Name] = (),
    lagged: Sequence[str] = (),
    also: Sequence[Node] = (),
) -> Preparation:
    """`lagged` are the columns that the model's shifts are written with. `also` has further
    expressions whose transforms were saved here."""
    if fields is None:
        return Preparation()
    definitions, names = {}, tuple(fields["columns"])
    shifted = {each.name for each in shifts}

    def parsed(text: str) -> Expression:
        known = dict.fromkeys((*names, *lagged))
        return parse_expression(text, tuple(name for name in known if name not in shifted))

    for each in fields["definitions"]:
        if each["name"] in names:
            raise Damaged("save.damage.defined_twice", name=each["name"])
        definitions[each["name"]] = parsed(each["expression"])
        names += (each["name"],)
    subset = fields["subset"] and parsed(fields["subset"])
    nodes = [*Preparation(definitions, subset).expressions, *also]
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
