"""Parse tokens into a tree, by Pratt's method.

The tree does not say whether + joins terms or adds numbers. That depends on where it stands.
"""

import math
from typing import NamedTuple

from slopewise.errors import FormulaError, LimitError, Note, SlopewiseError
from slopewise.formula.limits import MAX_NESTING
from slopewise.formula.names import COMPARISON, POWER, PRECEDENCE, SIGN
from slopewise.formula.tokens import Source, Token

MEMBERSHIP = ("%in%", "in", "not in")
_PREFIXES = {"-": SIGN, "+": SIGN, "!": COMPARISON}


class Tree(NamedTuple):
    """A token, or a `group`, `prefix`, `call`, `keyword` or `chain` of smaller trees.

    A chain holds all the consecutive operators of one precedence, so a long sum needs no recursion.
    """

    kind: str
    value: str
    start: int
    end: int
    parts: tuple["Tree", ...] = ()
    operators: tuple[Token, ...] = ()  # a chain's; `value` is the first of them


class Parser:
    """Reads trees from a source, one after another."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._tokens = source.tokens()
        self.next = next(self._tokens)
        self.previous = ""  # the last token's text

    def _advance(self) -> Token:
        token, self.next = self.next, next(self._tokens)
        self.previous = token.value
        return token

    def take(self, *operators: str) -> Token | None:
        """Pass over the next token if it is one of these operators."""
        is_wanted = self.next.kind == "operator" and self.next.value in operators
        return self._advance() if is_wanted else None

    def error(
        self, problem: str | Note, at: Tree | Token, kind: type[SlopewiseError] = FormulaError
    ) -> SlopewiseError:
        return self.source.error(problem, at.start, at.end, kind)

    def typed(self, at: Tree | Token) -> str:
        return self.source.text[at.start : at.end]

    def name(self, typed: str, at: Tree, hint: str = "") -> str:
        """The known name that was meant, or an error that points at the tree."""
        try:
            return self.source.vocabulary.resolve(typed)
        except FormulaError as error:
            raise self.error(f"{error} {hint}".rstrip(), at) from None

    def finish(self) -> None:
        if self.next.kind != "end":
            raise self.unexpected("an operator")

    def unexpected(self, wanted: str) -> SlopewiseError:
        token = self.next
        if token.kind == "unclosed":
            return self.error(f"This {token.value} is never closed.", token)
        if token.kind == "end":
            return self.error(f"Expected {wanted}, but the text ends.", token)
        problem = f"Expected {wanted}, but found {self.typed(token)!r}."
        if token.kind != "operator":
            problem += " If this is part of a name, put the whole name in backticks."
        elif token.value == "=":
            problem += " A formula is written y ~ x, and a comparison I(x == 1)."
        return self.error(problem, token)

    def expression(self, at_least: int = 1, depth: int = 0) -> Tree:
        """The longest expression whose operators bind at least this tightly."""
        if depth > MAX_NESTING:
            problem = f"This is nested more deeply than the limit of {MAX_NESTING}. Simplify it."
            raise self.error(problem, self.next, LimitError)
        tree = self._operand(depth)
        while (precedence := self._precedence()) >= at_least:
            parts, operators = [tree], []
            while self._precedence() == precedence:
                operators.append(self._advance())
                if precedence == POWER:  # groups to the right
                    parts.append(self.expression(POWER, depth + 1))
                else:
                    parts.append(self.expression(precedence + 1, depth))
            span = tree.start, parts[-1].end
            tree = Tree("chain", operators[0].value, *span, tuple(parts), tuple(operators))
        return tree

    def _precedence(self) -> int:
        return PRECEDENCE.get(self.next.value, 0) if self.next.kind == "operator" else 0

    def _operand(self, depth: int) -> Tree:
        token = self.next
        if self.take(*_PREFIXES):
            operand = self.expression(_PREFIXES[token.value], depth + 1)
            return Tree("prefix", token.value, token.start, operand.end, (operand,))
        if self.previous in MEMBERSHIP and token[:2] == ("operator", "("):
            return self._list(depth + 1)
        if self.take("("):
            inside = self.expression(depth=depth + 1)
            return Tree("group", "", token.start, self._close(token), (inside,))
        if token.kind in ("operator", "unclosed", "end"):
            raise self.unexpected(f"a {self.source.vocabulary.noun} or a number")
        if token.kind == "number" and math.isinf(float(token.value)):
            raise self.error("This number is too large.", token)
        self._advance()
        return self._call(token, depth + 1) if token.kind == "function" else Tree(*token)

    def _call(self, function: Token, depth: int) -> Tree:
        bracket = self._advance()
        arguments: list[Tree] = []
        is_empty = self.next[:2] == ("operator", ")")
        while not is_empty and (not arguments or self.take(",")):
            if arguments and function.value == "c" and self.next[:2] == ("operator", ")"):
                break  # Python writes a list of one as ("a",)
            argument = self.expression(depth=depth)
            if argument.kind == "word" and self.take("="):
                value = self.expression(depth=depth)
                argument = Tree("keyword", argument.value, argument.start, value.end, (value,))
            arguments.append(argument)
        return Tree("call", function.value, function.start, self._close(bracket), tuple(arguments))

    def _list(self, depth: int) -> Tree:
        """The brackets after `in`. With commas inside, they mean the same as c()."""
        call = self._call(self.next._replace(value="c"), depth)
        is_group = len(call.parts) == 1 and call.parts[0].kind != "keyword"
        return call._replace(kind="group", value="") if is_group else call

    def _close(self, opening: Token) -> int:
        if closing := self.take(")"):
            return closing.end
        if self.next.kind == "end":
            raise self.error("This bracket is never closed.", opening)
        raise self.unexpected("an operator or ')'")


def unbracketed(tree: Tree) -> Tree:
    while tree.kind == "group":
        tree = tree.parts[0]
    return tree
