"""Read one expression on its own: a defined column, a subset's condition or a scale's item."""

from functools import lru_cache

from slopewise.formula.names import Vocabulary, describe, enclose, quote
from slopewise.formula.parse import GRAMMAR
from slopewise.formula.syntax import Parser
from slopewise.formula.terms import Expression
from slopewise.formula.tokens import Lexer
from slopewise.formula.variables import Variables


@lru_cache(maxsize=256)
def parse_expression(text: str, names: tuple[str, ...]) -> Expression:
    """Operators are arithmetic and logic here, as they are inside I()."""
    parser = Parser(Lexer(text, Vocabulary(names), GRAMMAR))
    tree = parser.expression()
    if sign := parser.take("="):
        raise parser.error("prepare.single_equals", sign)
    parser.finish()
    return Variables(parser).column(tree)


def source_of(node: Expression, names: tuple[str, ...]) -> str:
    """Text that parses back to the node, even among names that look like expressions."""
    return describe(node, quote if all(quote(name) == name for name in names) else enclose)
