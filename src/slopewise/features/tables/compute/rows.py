"""The coefficients of several models, matched up as the rows of one table."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from slopewise.design.coding import CONSTANT_NAME
from slopewise.errors import OptionError, some
from slopewise.formula.names import composed
from slopewise.formula.terms import Expansion, Factor, Term, Variable
from slopewise.inference.estimate import Estimate


class NamePart(NamedTuple):
    """What stands between the colons of a coefficient's name."""

    variable: Variable
    suffix: str | None = None  # a factor's level, or the number of a column of a basis

    @property
    def name(self) -> str:
        return self.variable.label + ("" if self.suffix is None else f"[{self.suffix}]")

    @property
    def is_level(self) -> bool:
        return self.suffix is not None and not isinstance(self.variable.node, Expansion)

    @property
    def is_sum_coded(self) -> bool:
        return isinstance(self.variable.node, Factor) and self.variable.node.coding == "sum"


class CoefficientRow(NamedTuple):
    """A coefficient, in each model that has it. The constant has no parts and no term."""

    parts: tuple[NamePart, ...]
    term: Term | None
    places: dict[int, int]  # by model, among its coefficients
    names: set[str]  # all that `keep`, `drop` and `labels` know this one coefficient by

    @property
    def term_key(self) -> frozenset[str]:
        """The same for a:b and b:a."""
        return frozenset(each.label for each in self.term.variables) if self.term else frozenset()

    @property
    def is_of_spline(self) -> bool:
        nodes = (part.variable.node for part in self.parts)
        return any(isinstance(node, Expansion) and node.function != "poly" for node in nodes)

    @property
    def is_dummy(self) -> bool:
        return bool(self.parts) and all(part.is_level for part in self.parts)


def rows_of(estimates: Sequence[Estimate]) -> list[CoefficientRow]:
    """A row for each coefficient, in order of appearance, but with each term's rows together."""
    rows: dict[frozenset[str], CoefficientRow] = {}
    for model, estimate in enumerate(estimates):
        for j, term, parts in _coefficients(estimate):
            key = frozenset(part.name for part in parts)
            row = rows.setdefault(key, CoefficientRow(parts, term, {}, set()))
            row.places[model] = j
            row.names.add(estimate.names[j])
            row.names.update(() if parts else (CONSTANT_NAME, "Intercept", "(Intercept)"))
    terms: dict[frozenset[str], list[CoefficientRow]] = {frozenset(): []}
    for row in rows.values():
        terms.setdefault(row.term_key, []).append(row)
    return [row for own in terms.values() for row in own]


def _coefficients(estimate: Estimate) -> Iterator[tuple[int, Term | None, tuple[NamePart, ...]]]:
    if estimate.plan.formula.intercept:
        yield 0, None, ()
    for term, span in estimate.spans.items():
        choices = product(*[[None, *_parts(estimate, each)] for each in term.variables])
        chosen = (tuple(filter(None, choice)) for choice in choices)
        by_name = {":".join(part.name for part in parts): parts for parts in chosen}
        for j in span:
            name = estimate.names[j]
            while name and name not in by_name:  # A repeated name was given underscores.
                name = name[:-1]
            yield j, term, by_name[name]


def _parts(estimate: Estimate, variable: Variable) -> list[NamePart]:
    indices: Sequence[object] = _levels(estimate, variable)
    if isinstance(variable.node, Expansion):
        indices = range(1, variable.node.size + 1)
    return [NamePart(variable), *(NamePart(variable, str(index)) for index in indices)]


def _levels(estimate: Estimate, variable: Variable) -> list[str]:
    factors = estimate.plan.factors
    return estimate.layout[factors.index(variable)].names if variable in factors else []


def references_of(estimate: Estimate) -> dict[str, NamePart]:
    """Each factor's reference level, by the factor's label. That is the level with no column."""
    used: dict[tuple[Term | None, Variable], set[str | None]] = {}
    for _, term, parts in _coefficients(estimate):
        for part in parts:
            if part.is_level and not part.is_sum_coded:
                used.setdefault((term, part.variable), set()).add(part.suffix)
    return {
        variable.label: NamePart(variable, level)
        for (_, variable), levels in used.items()
        for level in _levels(estimate, variable)
        if level not in levels
    }


def chosen_rows(
    rows: Sequence[CoefficientRow], keep: Sequence[str] | None, drop: Sequence[str]
) -> list[CoefficientRow]:
    """The rows that `keep` names, in its order, less those that `drop` names."""
    everything = range(len(rows))
    kept = everything if keep is None else [i for name in keep for i in _named(rows, "keep", name)]
    dropped = {i for name in drop for i in _named(rows, "drop", name)}
    return [rows[i] for i in dict.fromkeys(kept) if i not in dropped]


def _named(rows: Sequence[CoefficientRow], option: str, name: str) -> list[int]:
    """A name is a coefficient's or a term's. Failing that, a * in it stands for any text."""
    literal = re.escape(composed(name))
    for pattern in (literal, literal.replace(r"\*", ".*")):
        matches = re.compile(pattern, re.DOTALL).fullmatch
        if found := [i for i, row in enumerate(rows) if any(map(matches, _spellings(row)))]:
            return found
    terms = dict.fromkeys(row.term.label if row.term else CONSTANT_NAME for row in rows)
    raise OptionError("tables.error.no_such_term", option=option, name=name, terms=some([*terms]))


def _spellings(row: CoefficientRow) -> Iterator[str]:
    yield from map(composed, row.names)
    if row.term is not None:
        yield from map(composed, spellings_of(row.term))


def spellings_of(term: Term) -> list[str]:
    """A term's names: as it is printed and as it is typed, and also as b:a for a:b."""
    return [
        name for each in (term, Term(term.variables[::-1])) for name in (each.label, each.source)
    ]
