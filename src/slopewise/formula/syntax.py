"""Parse tokens into a tree, by Pratt's method.

The tree does not say whether + joins terms or adds numbers. That depends on where it stands.
"""

import math
from typing import NamedTuple

from slopewise.errors import FormulaError, LimitError, Note, SlopewiseError
from slopewise.formula.limits import MAX_NESTING
from slopewise.formula.names import COMPARISON, POWER, PRECEDENCE, SIGN
from slopewise.formula.tokens import Lexer, Token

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

    def __init__(self, source: Lexer) -> None:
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
        self,
        code: str,
        at: Tree | Token,
        kind: type[SlopewiseError] = FormulaError,
        /,
        **values: object,
    ) -> SlopewiseError:
        return self.source.pointing(kind(code, **values), at.start, at.end)

    def typed(self, at: Tree | Token) -> str:
        return self.source.text[at.start : at.end]

    def name(self, typed: str, at: Tree) -> str:
        """The known name that was meant, or an error that points at the tree."""
        try:
            return self.source.vocabulary.resolve(typed)
        except FormulaError as error:
            raise self.source.pointing(error, at.start, at.end) from None

    def finish(self) -> None:
        if self.next.kind != "end":
            raise self.unexpected("formula.wanted.operator")

    def unexpected(self, wanted: str) -> SlopewiseError:
        token = self.next
        if token.kind == "unclosed":
            return self.error("formula.unclosed_quote", token, mark=token.value)
        if token.kind == "end":
            return self.error("formula.ends_early", token, wanted=Note(wanted))
        error = self.error(
            "formula.unexpected", token, wanted=Note(wanted), found=repr(self.typed(token))
        )
        if token.kind != "operator":
            return error.then("formula.use_backticks")
        return error.then("formula.not_equals") if token.value == "=" else error

    def expression(self, at_least: int = 1, depth: int = 0) -> Tree:
        """The longest expression whose operators bind at least this tightly."""
        if depth > MAX_NESTING:
            raise self.error("formula.too_deep", self.next, LimitError, limit=MAX_NESTING)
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
            raise self.unexpected(f"formula.{self.source.vocabulary.noun}.or_number")
        if token.kind == "number" and math.isinf(float(token.value)):
            raise self.error("formula.huge_number", token)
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
            raise self.error("formula.unclosed_bracket", opening)
        raise self.unexpected("formula.wanted.closing")


def unbracketed(tree: Tree) -> Tree:
    while tree.kind == "group":
        tree = tree.parts[0]
    return tree
