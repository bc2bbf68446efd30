"""A formula's text to its terms, by R's algebra and in R's order. Nothing is evaluated."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache
from typing import TypeAlias

from slopewise.errors import FormulaError, LimitError
from slopewise.formula.limits import MAX_DEGREE, MAX_EXPANSION, MAX_TERMS
from slopewise.formula.names import (
    COMPARISON,
    PRECEDENCE,
    SUM,
    Vocabulary,
    describe,
    enclose,
    quote,
    variable_of,
)
from slopewise.formula.sections import Sections, effects_in, sections_of
from slopewise.formula.syntax import Parser, Tree, unbracketed
from slopewise.formula.terms import (
    Formula,
    Name,
    Node,
    Term,
    columns_in,
    nodes_in,
)
from slopewise.formula.tokens import Lexer
from slopewise.formula.variables import FUNCTIONS, Variables, function_of, whole_number

VariableSet: TypeAlias = frozenset[int]  # variables, numbered as the formula first names them
TermSet: TypeAlias = dict[VariableSet, None]  # a set that keeps its order

GRAMMAR = frozenset((*PRECEDENCE, *FUNCTIONS, *"~(),!"))


@lru_cache(maxsize=256)
def parse(text: str, names: tuple[str, ...], reserved: tuple[str, ...] = ()) -> Formula:
    """Read a formula over a table's column names.

    A dot leaves out the columns of the response and the offsets, and the `reserved` ones:
    those of weights, clusters and groups.
    """
    vocabulary = Vocabulary(names)
    parser = Parser(Lexer(text, vocabulary, GRAMMAR))
    if tilde := parser.take("~"):
        raise parser.error("formula.no_response", tilde)
    left = parser.expression()
    if not parser.take("~"):
        raise parser.unexpected("formula.wanted.tilde")
    model = _ExpandedFormula(parser, left, sections_of(parser), reserved)
    formula = model.formula(quote)
    if parser.source.most_name_endings and not _is_unambiguous(formula, vocabulary):
        return model.formula(enclose)
    return formula


def _is_unambiguous(formula: Formula, vocabulary: Vocabulary) -> bool:
    """Whether the formula's text parses back. With log(x) and a column of that name, it fails."""
    try:
        list(Lexer(str(formula), vocabulary, GRAMMAR).tokens())
    except (FormulaError, LimitError):
        return False
    return True


class _ExpandedFormula:
    """The two sides of a formula, with the right one multiplied out."""

    def __init__(
        self, parser: Parser, left: Tree, sections: Sections, reserved: tuple[str, ...]
    ) -> None:
        right = sections.regressors
        self.parser, self.error, self.reserved = parser, parser.error, reserved
        self.variables = Variables(parser)
        self.numbers: dict[Node, int] = {}
        self.places: list[Tree] = []  # where each variable is first named
        self.intercept = True
        self.terms_formed = 0
        self.response = self.variables.column(left)
        self.offsets = self._offsets(right)
        self.effects = effects_in(self.variables, sections.effects)
        self.later_columns = self._columns_of_later_parts(sections)
        self.products = sorted(self._expand(right, adds=True), key=len)
        self.instrumented, self.instruments = self._instrument_part(sections)
        if not (self.products or self.instrumented or self.intercept):
            raise self.error("formula.no_terms", right)
        self._refuse_response_on_right()

    def formula(self, spell: Callable[[str], str]) -> Formula:
        variables = [variable_of(node, spell) for node in self.numbers]

        def terms(products: Iterable[VariableSet]) -> tuple[Term, ...]:
            return tuple(Term(tuple(variables[i] for i in sorted(each))) for each in products)

        return Formula(
            variable_of(self.response, spell),
            terms([*self.products, *self.instrumented]),
            self.intercept and not self.effects,
            tuple(variable_of(node, spell) for node in self.offsets),
            tuple(Term(tuple(variable_of(name, spell) for name in each)) for each in self.effects),
            terms(self.instrumented),
            terms(self.instruments),
        )

    def _columns_of_later_parts(self, sections: Sections) -> set[str]:
        """The columns that the later parts of the formula name, which a dot leaves out."""
        matches = self.parser.source.vocabulary.matches
        trees = [tree for tree in (sections.instrumented, sections.instruments) if tree]
        named = {name for tree in trees for word in _words_in(tree) for name in matches(word)}
        return named | {name.name for effect in self.effects for name in effect}

    def _instrument_part(self, sections: Sections) -> tuple[list[VariableSet], list[VariableSet]]:
        """The instrumented terms, and the instruments that are not already regressors."""
        if sections.instrumented is None or sections.instruments is None:
            return [], []
        intercept, sides = self.intercept, []
        for tree in (sections.instrumented, sections.instruments):
            if _has_dot(tree) or self._offsets(tree):
                raise self.error("formula.misplaced_regressor", tree)
            sides.append(sorted(self._expand(tree, adds=True), key=len))
        self.intercept = intercept  # only the regressors' part decides it
        instrumented, instruments = sides
        if not instrumented:
            raise self.error("formula.no_instrumented", tree)
        if set(instrumented) & {*self.products, *instruments}:
            raise self.error("formula.instrumented_twice", sections.instrumented)
        if not (instruments := [each for each in instruments if each not in self.products]):
            raise self.error("formula.no_instrument", sections.instruments)
        return instrumented, instruments

    def _offsets(self, tree: Tree) -> dict[Node, Tree]:
        """The offsets in a tree. They are found first, because a dot leaves their columns out."""
        if function_of(tree) == "offset":
            return {self.variables.column(self.variables.arguments(tree, "x")["x"]): tree}
        parts = () if tree.kind == "call" else tree.parts
        return {node: at for part in parts for node, at in self._offsets(part).items()}

    def _refuse_response_on_right(self) -> None:
        # A response made of several columns may share some: I(after - before) ~ before.
        columns = columns_in(self.response)
        response = Name(columns[0]) if len(columns) == 1 else self.response
        used = frozenset().union(*self.products, *self.instrumented, *self.instruments)
        places = {node: self.places[i] for node, i in self.numbers.items() if i in used}
        places |= {name: at for effect, at in self.effects.items() for name in effect}
        for node, place in (places | self.offsets).items():
            if response in nodes_in(node):
                raise self.error("formula.response_on_right", place, name=repr(describe(response)))

    def _expand(self, tree: Tree, adds: bool) -> TermSet:
        """A tree's terms. `adds` is false after a minus sign, where 1 removes the intercept."""
        inner = unbracketed(tree)
        if inner[:2] == ("word", "."):
            return self._collect(self._other_columns, inner)
        if inner.kind == "number" and float(inner.value) in (0, 1):
            self.intercept = adds == bool(float(inner.value))
            return {}
        if function_of(inner) == "offset":
            if not adds:
                raise self.error("formula.subtracted_offset", inner)
            return {}
        if inner.kind == "prefix" and inner.value != "!":
            return self._sum([("+", inner)], inner, adds)
        if inner.kind == "chain":
            precedence = PRECEDENCE[inner.value]
            if precedence < COMPARISON or (precedence == COMPARISON and tree.kind != "group"):
                raise self.error(
                    "formula.only_in_arithmetic", inner.operators[0], operator=inner.value
                )
            if precedence == SUM:
                signs = ("+", *(operator.value for operator in inner.operators))
                return self._sum(zip(signs, inner.parts), inner, adds)
            if precedence > SUM and inner.value != "^":
                return self._multiply(inner, adds)
            if inner.value == "^" and _is_set_of_terms(inner.parts[0]):
                return self._cross(inner, adds)
        return {self._product(self.variables.variable(inner), inner): None}

    def _product(self, node: Node, place: Tree) -> VariableSet:
        number = self.numbers.setdefault(node, len(self.numbers))
        if number == len(self.places):
            self.places.append(place)
        return frozenset((number,))

    @cached_property
    def _other_columns(self) -> list[VariableSet]:
        vocabulary = self.parser.source.vocabulary
        taken = {*columns_in(self.response, *self.offsets), *map(vocabulary.resolve, self.reserved)}
        taken |= self.later_columns
        others = [name for name in vocabulary.names if name not in taken]
        nowhere = Tree("word", ".", 0, 0)
        return [self._product(Name(vocabulary.resolve(name)), nowhere) for name in others]

    def _sum(self, signed: Iterable[tuple[str, Tree]], tree: Tree, adds: bool) -> TermSet:
        total: TermSet = {}
        for sign, part in signed:
            is_plus = sign == "+"
            while part.kind == "prefix" and part.value != "!":
                is_plus, part = is_plus == (part.value == "+"), part.parts[0]
            products = self._expand(part, adds == is_plus)
            if is_plus:
                self._collect(products, tree, into=total)
            else:
                for product in products:
                    total.pop(product, None)
        return total

    def _multiply(self, chain: Tree, adds: bool) -> TermSet:
        left = self._operand(chain.parts[0], adds)
        for operator, part in zip(chain.operators, chain.parts[1:]):
            right = self._operand(part, adds)
            match operator.value:
                case ":":
                    left = self._pairs(left, right, chain)
                case "*":
                    left = self._collect(left | right | self._pairs(left, right, chain), chain)
                case "/":
                    nested = self._pairs([frozenset().union(*left)], right, chain)
                    left = self._collect(left | nested, chain)
                case "%in%":
                    left = self._pairs(left, [frozenset().union(*right)], chain)
        return left

    def _operand(self, tree: Tree, adds: bool) -> TermSet:
        if products := self._expand(tree, adds):
            return products
        raise self.error("formula.nothing_to_interact", tree)

    def _cross(self, power: Tree, adds: bool) -> TermSet:
        """(a + b + c)^2: every interaction up to that degree."""
        base, exponent = power.parts
        terms, degree = self._expand(base, adds), whole_number(exponent)
        if not degree or (len(terms) < 2 and not _has_dot(base)):
            raise self.error("formula.bad_crossing", power)
        crossed = terms
        for _ in range(min(degree, len(terms)) - 1):
            crossed = self._pairs(terms, crossed, power)
        return crossed

    def _pairs(
        self, left: Collection[VariableSet], right: Collection[VariableSet], at: Tree
    ) -> TermSet:
        return self._collect((first | second for first in left for second in right), at)

    def _collect(
        self, products: Iterable[VariableSet], at: Tree, into: TermSet | None = None
    ) -> TermSet:
        """Gather terms without repeats, and stop as soon as they pass a limit."""
        gathered = {} if into is None else into
        for product in products:
            gathered[product] = None
            self.terms_formed += 1
            if len(gathered) > MAX_TERMS:
                key, limit = "formula.too_many_terms", MAX_TERMS
            elif len(product) > MAX_DEGREE:
                key, limit = "formula.too_many_in_term", MAX_DEGREE
            elif self.terms_formed > MAX_EXPANSION:
                key, limit = "formula.too_many_steps", MAX_EXPANSION
            else:
                continue
            raise self.error(key, at, LimitError, limit=limit).then("formula.use_fewer")
        return gathered


def _is_set_of_terms(tree: Tree) -> bool:
    """Whether the base of a power is a set of terms to cross, and not one variable to raise."""
    tree = unbracketed(tree)
    if tree[:2] == ("chain", "^"):
        return _is_set_of_terms(tree.parts[0])
    return tree.kind == "chain" or tree[:2] == ("word", ".")


def _has_dot(tree: Tree) -> bool:
    return tree[:2] == ("word", ".") or any(map(_has_dot, tree.parts))


def _words_in(tree: Tree) -> list[str]:
    own = [tree.value] if tree.kind in ("word", "name") else []
    return own + [word for part in tree.parts for word in _words_in(part)]
