"""What an SPSS or Stata file calls its columns, for tables that people read."""

from collections.abc import Iterable, Mapping

from slopewise.design.preparation import PreparedTable
from slopewise.formula.names import describe
from slopewise.formula.terms import Name, Node, columns_in
from slopewise.sources.table import Table


def distinct_labels(labels: Mapping[str, str]) -> dict[str, str]:
    """The labels that only one column has. Survey files often give several items the same one."""
    texts = [*labels.values()]
    return {name: text for name, text in labels.items() if texts.count(text) == 1}


def in_words(node: Node, labels: Mapping[str, str]) -> str | None:
    """A column or an expression with labels in place of names, or None if it has no label."""
    if labels.keys().isdisjoint(columns_in(node)):
        return None
    return describe(node, lambda name: labels.get(name, name))


def item_labels(table: Table, items: Iterable[str]) -> dict[str, str]:
    """How to print each of a table's columns, of which some may be expressions such as 6 - q3."""
    defined = table.preparation.definitions if isinstance(table, PreparedTable) else {}
    expressions = {name: node for name, node in defined.items() if describe(node) == name}
    nodes = {item: expressions.get(item, Name(item)) for item in items}
    used = (name for name in columns_in(*nodes.values()) if name in table.labels)
    labels = distinct_labels({name: table.labels[name] for name in used})
    return {item: in_words(node, labels) or item for item, node in nodes.items()}
