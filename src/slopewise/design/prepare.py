"""From `define=` and `subset=`, as users give them, to a prepared table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from slopewise.design.kinds import calculated_with, kind_of
from slopewise.design.learn import learn
from slopewise.design.plan import Plan
from slopewise.design.preparation import Preparation, PreparedTable
from slopewise.design.rows import Rows
from slopewise.design.timing import shifts_in
from slopewise.design.transforms.registry import transforms_in
from slopewise.engines.engine import Engine
from slopewise.errors import LimitError, Note, OptionError
from slopewise.formula.expressions import parse_expression
from slopewise.formula.limits import MAX_OPERATIONS
from slopewise.formula.names import Vocabulary, composed, describe, resolve, variable_of
from slopewise.formula.terms import Expression, Formula, Name, Node, arguments_of, columns_in
from slopewise.sources.positioned import Extended
from slopewise.sources.table import Table

# Each name with its expression, or else texts such as "bmi = kg / m^2".
Definitions: TypeAlias = Mapping[str, str] | Sequence[str]

_ASSIGNMENT = re.compile(r"\s*(?:`(?P<quoted>[^`]+)`|(?P<bare>[^=<>!`]*[^=<>!`\s]))\s*=(?!=)")


def prepare(
    table: Table,
    engine: Engine,
    subset: str | None,
    define: Definitions | None,
    frequencies: str | None = None,
) -> Table:
    """The table with its defined columns and only the subset's rows, or as it is with neither."""
    parsed = parsed_preparation(table.names, subset, define)
    if (shifts := shifts_in(parsed.expressions)) and not isinstance(table, Extended):
        raise OptionError("time.needed", what=shifts[0].name)
    if frequencies is not None and parsed:
        frequencies = resolve(frequencies, (*table.names, *parsed.definitions))
    return prepared(table, engine, parsed.definitions, parsed.subset, frequencies)


def parsed_preparation(
    names: tuple[str, ...], subset: str | None, define: Definitions | None
) -> Preparation:
    """Before anything is known of the columns but their names."""
    if subset is not None and not isinstance(subset, str):
        raise OptionError("prepare.subset_is_text")
    definitions = {}
    for name, text in _named_texts(define):
        if composed(name) in map(composed, names):
            raise OptionError("prepare.name_taken", name=name)
        definitions[name] = parse_expression(text, names)
        names += (name,)
    condition = None if subset is None else parse_expression(subset, names)
    return Preparation(definitions, condition)


def prepared(
    table: Table,
    engine: Engine,
    definitions: Mapping[str, Expression],
    subset: Expression | None = None,
    frequencies: str | None = None,
) -> Table:
    """As `prepare`, for expressions that are parsed already."""
    nodes = Preparation(definitions, subset).expressions
    if not nodes:
        return table
    _check_depth(definitions)
    calculated = (node for node in nodes if not isinstance(node, Name))
    coded = table.with_codes([name for node in calculated for name in calculated_with(node)])
    inputs = [name for name in columns_in(*nodes) if name not in definitions]
    preparation = Preparation(definitions, None, dict(zip(inputs, coded.kinds(inputs))))
    if subset is not None and kind_of(subset, preparation.kinds) != "boolean":
        raise OptionError("prepare.not_a_condition", text=describe(subset))
    for node, transform in transforms_in(*nodes).items():
        # Each learns from all the rows that have its own input, whatever the subset.
        formula = Formula(variable_of(transform.input), ())
        plan = Plan(formula, preparation.kinds, None, frequencies, learned=preparation.learned)
        if transforms_in(*preparation.only_for([frequencies or ""]).definitions.values()):
            plan = replace(plan, frequencies=None)  # they cannot be worked out yet
        rows = learn(Rows(PreparedTable(coded, preparation), plan, engine), {node: transform})
        preparation = replace(preparation, learned=rows.plan.learned)
    return PreparedTable(table, replace(preparation, subset=subset), coded)


def with_items(table: Table, engine: Engine, texts: Sequence[str]) -> tuple[Table, list[str]]:
    """A table that has a column for each name or expression, such as 6 - q3, and their names."""
    vocabulary, names, definitions = Vocabulary(table.names), [], {}
    for text in texts:
        if not isinstance(text, str):
            raise OptionError("prepare.items_are_text")
        is_name = bool(vocabulary.matches(text))
        node = Name(vocabulary.resolve(text)) if is_name else parse_expression(text, table.names)
        names.append(describe(node))
        if not isinstance(node, Name):
            definitions[names[-1]] = node
    if repeated := [name for at, name in enumerate(names) if name in names[:at]]:
        raise OptionError("prepare.repeated_item", name=repeated[0])
    return prepared(table, engine, definitions), names


def notes_on_definitions(table: Table) -> list[Note]:
    """For a result that shows columns and has no plan."""
    return table.preparation.notes() if isinstance(table, PreparedTable) else []


def _named_texts(define: Definitions | None) -> list[tuple[str, str]]:
    if define is None:
        return []
    if isinstance(define, Mapping):
        pairs = list(define.items())
    elif isinstance(define, str | list | tuple):
        pairs = [_split(text) for text in ([define] if isinstance(define, str) else define)]
    else:
        raise OptionError("prepare.definitions_are_text")
    if not all(isinstance(part, str) and part.strip() for pair in pairs for part in pair):
        raise OptionError("prepare.definitions_are_text")
    return pairs


def _split(text: object) -> tuple[str, str]:
    if not isinstance(text, str) or not (found := _ASSIGNMENT.match(text)):
        raise OptionError("prepare.definitions_are_text")
    return found["quoted"] or found["bare"], text[found.end() :].strip()


def _check_depth(definitions: Mapping[str, Expression]) -> None:
    """Definitions that build on each other are one long piece of arithmetic."""
    depths: dict[str, int] = {}

    def depth_of(node: Node) -> int:
        own = depths.get(node.name, 0) if isinstance(node, Name) else 0
        return 1 + max(map(depth_of, arguments_of(node)), default=own)

    for name, node in definitions.items():
        depths[name] = depth_of(node)
        if depths[name] > MAX_OPERATIONS + 1:
            raise LimitError("prepare.too_deep", name=name, most=MAX_OPERATIONS)
