"""What a formula asks of each row, once the kinds of its columns are known."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain, product
from typing import NamedTuple, TypeAlias, get_args

from slopewise.design.kinds import kind_of, required_parts
from slopewise.design.preparation import Preparation, PreparedTable
from slopewise.design.roles import label_columns
from slopewise.design.timing import Timing
from slopewise.design.transforms.registry import Learned, bases_in
from slopewise.errors import DataError, LimitError
from slopewise.formula.limits import MAX_COLUMNS
from slopewise.formula.terms import (
    BasisColumn,
    Constant,
    Expansion,
    Expression,
    Factor,
    Formula,
    Name,
    Operation,
    Term,
    Variable,
    columns_in,
)
from slopewise.sources.table import Kind, Table
from slopewise.typing import ErrorModel, Unseen

Product: TypeAlias = tuple[Expression, ...]  # the empty product is the constant


class CellSet(NamedTuple):
    """An indicator for each combination of some factors' levels, times a numeric column."""

    carrier: Product  # the x of x:g, which is empty for g alone
    factors: tuple[int, ...]  # positions in Plan.factors


@dataclass(frozen=True, eq=False)
class Plan:
    """The *raw* columns of a model: the constant, `dense`, the response, then every cell.

    Raw columns know nothing of base levels or contrasts, so any rows can be summed before all
    the levels are known. A `Design` then picks and combines them.
    """

    formula: Formula
    kinds: Mapping[str, Kind]  # of the formula's columns, except those that only C() reads
    weights: str | None = None
    frequencies: str | None = None
    keys: tuple[str, ...] = ()  # columns of cluster or group labels: a row needs these too
    learned: Learned = field(default_factory=dict)
    preparation: Preparation = field(default_factory=Preparation)  # the subset and definitions
    unread: frozenset[Variable] = frozenset()  # instruments, where only a prediction is wanted
    timing: Timing | None = None
    errors: ErrorModel | None = None  # None where they are independent
    unseen: Unseen | None = None  # what to do at a new level; None where users have no choice

    @property
    def has_ar1_errors(self) -> bool:
        """If so, each row of a block is less a share of the one before it."""
        return self.errors == "AR1"

    @property
    def is_weighted(self) -> bool:
        """Whether the rows have weights or frequencies."""
        return self.weights is not None or self.frequencies is not None

    def _is_factor(self, variable: Variable, term: Term) -> bool:
        if kind_of(variable.node, self.kinds) == "text":
            return True
        # A true-or-false main effect in a model with an intercept is simply a column of 0 and 1.
        alone = self.formula.spans_constant and len(term.variables) == 1
        return self.is_boolean(variable) and not alone

    def is_boolean(self, variable: Variable) -> bool:
        return kind_of(variable.node, self.kinds) == "boolean"

    @cached_property
    def factors(self) -> tuple[Variable, ...]:
        found = (v for t in self.formula.all_terms for v in t.variables if self._is_factor(v, t))
        return tuple(dict.fromkeys(found))

    def factors_in(self, term: Term) -> tuple[int, ...]:
        found = (self.factors.index(v) for v in term.variables if v in self.factors)
        return tuple(sorted(found))

    def products_in(self, term: Term) -> list[Product]:
        numbers = [pieces_of(v) for v in term.variables if v not in self.factors]
        return list(product(*numbers))

    @cached_property
    def dense(self) -> tuple[Product, ...]:
        """The columns of the terms that have no factor."""
        plain = (term for term in self.formula.all_terms if not self.factors_in(term))
        return tuple(dict.fromkeys(p for term in plain for p in self.products_in(term)))

    @cached_property
    def cell_sets(self) -> tuple[CellSet, ...]:
        """The sets of cells to sum. Beside `g:h`, `g` and `h` need none, being sums of its own."""
        wanted = dict.fromkeys(
            CellSet(carrier, factors)
            for term in self.formula.all_terms
            if (factors := self.factors_in(term))
            for carrier in self.products_in(term)
        )
        return tuple(
            each
            for each in wanted
            if not any(each != other and covers(other, each) for other in wanted)
        )

    @cached_property
    def has_unit_effects(self) -> bool:
        """Whether each unit of a panel has its own effect, absorbed or as a factor."""
        if self.timing is None or (unit := self.timing.calendar.unit) is None:
            return False
        alone = [term.variables[0] for term in self.formula.terms if len(term.variables) == 1]
        factors = [columns_in(each.node) for each in alone if each in self.factors]
        return (unit,) in (*self.formula.absorbed_columns, *factors)

    @property
    def has_dense_cells(self) -> bool:
        """Whether cells are stored as whole columns, as they are once rows are transformed."""
        return bool((self.formula.absorbed or self.has_ar1_errors) and self.cell_sets)

    @cached_property
    def carriers(self) -> tuple[Product, ...]:
        return tuple(dict.fromkeys(each.carrier for each in self.cell_sets if each.carrier))

    @cached_property
    def carrier_columns(self) -> list[int]:
        """For each set of cells, the position in a block's matrix of the column that it carries."""
        after = self.response_column + 1
        return [after + self.carriers.index(s.carrier) if s.carrier else 0 for s in self.cell_sets]

    @cached_property
    def response(self) -> Expression:
        """What is fitted: the response less any offsets."""
        node = numeric(self.formula.response)
        for offset in self.formula.offsets:
            node = Operation("-", node, numeric(offset))
        return node

    @cached_property
    def products(self) -> tuple[Product, ...]:
        """The columns of a block's matrix, after the constant."""
        return (*self.dense, (self.response,), *self.carriers)

    @cached_property
    def plain_names(self) -> tuple[str | None, ...]:
        """Each product's name if kernels can read it as it is stored, and otherwise None."""
        plain: dict[Product, str] = {(Name(n),): n for n, k in self.kinds.items() if k != "date"}
        return tuple(plain.get(each) if self.reads(each) else None for each in self.products)

    def reads(self, pieces: Product) -> bool:
        """Whether a product is needed. An `unread` one is filled with zeros."""
        unread = (v for v in self.unread if v not in self.factors)
        return not any(piece in pieces for v in unread for piece in pieces_of(v))

    @property
    def _formula_read(self) -> Formula:
        return replace(self.formula, instruments=()) if self.unread else self.formula

    @cached_property
    def response_column(self) -> int:
        return 1 + len(self.dense)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns to load as values."""
        weights = [name for name in (self.weights, self.frequencies) if name is not None]
        return tuple(dict.fromkeys([*value_columns(self._formula_read), *weights]))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The columns to load as identifiers."""
        read = (v for v in self.factors if v not in self.unread)
        names = (name for v in read if (name := labelled_column(v)) is not None)
        return tuple(dict.fromkeys([*names, *self.required_labels]))

    @cached_property
    def required_labels(self) -> tuple[str, ...]:
        """The labels without which a row is left out, though they make no column."""
        return label_columns(chain(self.keys, *self.formula.absorbed_columns))

    @cached_property
    def _required(self) -> tuple[Expression, ...]:
        nodes = (v.node for v in variables_of(self.formula))
        return tuple(dict.fromkeys(part for node in nodes for part in required_parts(node)))

    @cached_property
    def calls_with_own_gaps(self) -> tuple[Expression, ...]:
        """Calls such as rowmean() and cut(), which decide for themselves which rows are missing."""
        return tuple(part for part in self._required if not isinstance(part, Name))

    @cached_property
    def optional_columns(self) -> frozenset[str]:
        """The columns that only `calls_with_own_gaps` read. A row may be fitted without them."""
        required = [part.name for part in self._required if isinstance(part, Name)]
        read = frozenset(columns_in(*self.calls_with_own_gaps))
        return read.difference(required, (self.weights, self.frequencies))

    @cached_property
    def bytes_per_row(self) -> int:
        """Roughly what making a block allocates."""
        bases = bases_in(*[variable.node for variable in variables_of(self.formula)])
        splines = [node for node, basis in bases.items() if basis.is_piecewise]
        # Kernels evaluate a spline's own columns as they read them. Only its x may be calculated.
        curves = {(BasisColumn(node, k + 1),) for node in splines for k in range(node.size)}
        derived = self.plain_names.count(None) - sum(each in curves for each in self.products)
        derived += sum(not isinstance(node.argument, Name) for node in splines)
        derived += bool(self.learned) and not splines
        differenced = len(self.products) + 3 if self.has_ar1_errors else 0
        codes = len(self.factors) + len(self.cell_sets)
        return 32 * (derived + differenced) + 8 * len(splines) + 16 * self.is_weighted + 6 * codes

    @cached_property
    def by_unseen(self) -> Mapping[Unseen, "Plan"]:
        """This plan under each choice. They are kept, since a plan works out much on first use."""
        return {choice: replace(self, unseen=choice) for choice in get_args(Unseen)}

    def for_prediction(self) -> "Plan":
        """The plan for new rows. Their response is zero, so a residual is minus the prediction."""
        formula = replace(self.formula, response=Variable(Constant(0.0), "0", "0"))
        every_row = replace(self.preparation, subset=None)
        unread = {*variables_of(formula)} - {*variables_of(replace(formula, instruments=()))}
        return Plan(
            formula,
            self.kinds,
            learned=self.learned,
            preparation=every_row,
            unread=frozenset(unread),
            timing=self.timing,
            errors=self.errors,
        )


def plan_for(
    formula: Formula,
    table: Table,
    weights: str | None = None,
    frequencies: str | None = None,
    keys: tuple[str, ...] = (),
) -> Plan:
    names = value_columns(formula)
    for name in (weights, frequencies):
        if name is not None and table.kinds([name])[0] in ("text", "date"):
            raise DataError("design.text_weights", name=name)
    plan = _checked_plan(formula, table.kinds(names), weights, frequencies, *keys)
    if isinstance(table, PreparedTable):
        return replace(plan, preparation=table.preparation)
    return plan


@lru_cache(maxsize=128, typed=True)
def _checked_plan(
    formula: Formula,
    kinds: tuple[Kind, ...],
    weights: str | None,
    frequencies: str | None,
    *keys: str,
) -> Plan:
    plan = Plan(formula, dict(zip(value_columns(formula), kinds)), weights, frequencies, keys)
    response = formula.response.node
    if isinstance(response, Name) and plan.kinds[response.name] == "text":
        raise DataError("design.text_response", name=response.name, source=formula.response.source)
    check_width(sum(math.prod(map(_width, term.variables)) for term in formula.all_terms))
    return plan


def _width(variable: Variable) -> int:
    return variable.node.size if isinstance(variable.node, Expansion) else 1


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise LimitError("design.too_many_columns", count=columns, limit=MAX_COLUMNS)


def variables_of(formula: Formula) -> Iterable[Variable]:
    yield formula.response
    yield from formula.offsets
    for term in formula.all_terms:
        yield from term.variables


@lru_cache(maxsize=128)
def value_columns(formula: Formula) -> tuple[str, ...]:
    return columns_in(*[v.node for v in variables_of(formula) if labelled_column(v) is None])


def labelled_column(variable: Variable) -> str | None:
    """The x of a plain C(x)."""
    node = variable.node
    is_plain = isinstance(node, Factor) and isinstance(node.argument, Name)
    return columns_in(node)[0] if is_plain else None


def numeric(variable: Variable) -> Expression:
    if isinstance(variable.node, Expansion | Factor):
        raise DataError("design.several_columns", source=variable.source)
    return variable.node


def pieces_of(variable: Variable) -> list[Expression]:
    """The columns of a numeric variable."""
    node = variable.node
    if isinstance(node, Expansion):
        return [BasisColumn(node, number + 1) for number in range(node.size)]
    return [numeric(variable)]


def covers(fine: CellSet, coarse: CellSet) -> bool:
    return fine.carrier == coarse.carrier and set(coarse.factors) <= set(fine.factors)
