"""The right side of a formula: `regressors | absorbed effects | instrumented ~ instruments`."""

from typing import NamedTuple

from slopewise.formula.names import PRECEDENCE
from slopewise.formula.syntax import Parser, Tree, unbracketed
from slopewise.formula.terms import Factor, Name
from slopewise.formula.variables import Variables

MOST_EFFECTS = 20


class Sections(NamedTuple):
    regressors: Tree
    effects: Tree | None = None
    instrumented: Tree | None = None
    instruments: Tree | None = None


def sections_of(parser: Parser) -> Sections:
    """Read all that follows the first ~."""
    within_bars = PRECEDENCE["|"] + 1
    trees = [parser.expression(within_bars)]
    while parser.take("|"):
        trees.append(parser.expression(within_bars))
    instrumented = instruments = None
    if len(trees) > 1 and parser.take("~"):
        instrumented, instruments = trees.pop(), parser.expression(within_bars)
    if len(trees) > 2 or parser.next[:2] == ("operator", "|"):
        raise parser.error("formula.sections", trees[2] if len(trees) > 2 else parser.next)
    if parser.typed(parser.next) == ",":
        raise parser.unexpected("formula.wanted.operator").then("formula.use_plus")
    parser.finish()
    return Sections(trees[0], trees[1] if len(trees) > 1 else None, instrumented, instruments)


def effects_in(variables: Variables, tree: Tree | None) -> dict[tuple[Name, ...], Tree]:
    """The columns of each absorbed effect, and where it is written. A lone 0 stands for none."""
    if tree is None or tree[:2] == ("number", "0"):
        return {}
    effects: dict[frozenset[Name], tuple[tuple[Name, ...], Tree]] = {}
    for term in _joined_by(tree, "+"):
        # fixest writes a combination with ^, which can mean nothing else here.
        names = tuple(dict.fromkeys(_name(variables, part) for part in _joined_by(term, ":", "^")))
        effects.setdefault(frozenset(names), (names, term))
    if len(effects) > MOST_EFFECTS:
        raise variables.error("formula.too_many_effects", tree, limit=MOST_EFFECTS)
    return dict(effects.values())


def _joined_by(tree: Tree, *operators: str) -> list[Tree]:
    tree = unbracketed(tree)
    if tree.kind == "chain" and all(each.value in operators for each in tree.operators):
        return [found for part in tree.parts for found in _joined_by(part, *operators)]
    return [tree]


def _name(variables: Variables, tree: Tree) -> Name:
    is_plain = tree.kind not in ("chain", "prefix") and tree[:2] != ("word", ".")
    node = variables.variable(tree) if is_plain else None
    node = node.argument if isinstance(node, Factor) else node
    if not isinstance(node, Name):
        raise variables.error("formula.not_an_effect", tree)
    return node
