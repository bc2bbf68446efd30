"""A model as it is chosen from lists, and the formula that it stands for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from slopewise.app.spelling import names_in, quoted, split, with_quotes

# The terms that each transform makes of a column. The first is the one that interacts.
TRANSFORMS = {
    "none": ("{}",),
    "log": ("log({})",),
    "sqrt": ("sqrt({})",),
    "square": ("{}", "I({}^2)"),
    "center": ("center({})",),
    "scale": ("scale({})",),
}
DESIGNS = ("plain", "blocks", "moderation", "mediation", "means")


@dataclass(frozen=True)
class Model:
    response: str = ""
    predictors: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()  # columns of numbers that are to be factors
    transforms: dict[str, str] = field(default_factory=dict)
    interactions: tuple[tuple[str, ...], ...] = ()
    extras: tuple[str, ...] = ()  # typed terms that no list offers, such as I(x^3)
    absorbed: tuple[str, ...] = ()
    design: str = "plain"
    blocks: dict[str, int] = field(default_factory=dict)
    focal: str = ""  # the predictor that is moderated, mediated or compared; by default the first
    moderator: str = ""
    mediators: tuple[str, ...] = ()
    options: dict[str, Any] = field(default_factory=dict)  # further keywords of `ols`
    typed: str = ""  # a formula that the lists cannot express, which then takes their place

    @property
    def formula(self) -> str:
        """Empty until there is a response and a predictor."""
        if self.typed or not (self.response and self.predictors):
            return self.typed
        return self._formula_of(self._terms(self.predictors))

    @property
    def steps(self) -> list[str]:
        """The formulas of a hierarchical model, each with one more block than the last."""
        if self.design != "blocks" or self.typed:
            return [self.formula]
        block = {name: self.block_of(name) for name in self.predictors}
        ordered = sorted(self.predictors, key=block.__getitem__)
        products = {each: self.block_of(*each) for each in self.products}
        steps = []
        for last in sorted({*block.values(), *products.values()}):
            step = replace(self, interactions=tuple(p for p in products if products[p] <= last))
            steps.append(step._formula_of(step._terms([n for n in ordered if block[n] <= last])))
        return steps

    @property
    def products(self) -> list[tuple[str, ...]]:
        """The interactions whose variables are all still predictors."""
        return [each for each in self.interactions if set(each) <= set(self.predictors)]

    def block_of(self, *names: str) -> int:
        """That of a predictor, or of an interaction, which never enters before its variables."""
        return max(self.blocks.get(name, 1) for name in (*names, ":".join(names)))

    @property
    def treatment(self) -> str:
        others = [name for name in self.predictors if name not in self.third_variables]
        return self.focal if self.focal in others else next(iter(others), "")

    @property
    def third_variables(self) -> tuple[str, ...]:
        """The moderator or the mediators, where the design has them."""
        named = {"moderation": (self.moderator,), "mediation": self.mediators}.get(self.design, ())
        return tuple(name for name in named if name and name != self.response)

    def renamed(self, names: dict[str, str]) -> Self:
        """The same choices, after columns were given new names."""

        def anew(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(anew, value))
            if isinstance(value, dict):
                return {anew(name): each for name, each in value.items()}
            return names.get(value, value)

        kept = ("design", "options", "typed")
        return replace(self, **{k: anew(v) for k, v in vars(self).items() if k not in kept})

    def with_formula(self, formula: str, columns: Sequence[str]) -> Self:
        """The lists follow a formula that they can express. Any other is kept as it was typed."""
        if not formula.strip():
            return replace(self, typed="", predictors=(), interactions=(), extras=())
        listed = self._listed(with_quotes(formula, columns), columns)
        return listed or replace(self, typed=formula.strip())

    def _listed(self, formula: str, columns: Sequence[str]) -> Self | None:
        forms = {terms[-1]: name for name, terms in TRANSFORMS.items()} | {"C({})": "category"}
        meanings = {
            form.format(quoted(column)): (column, name)
            for column in columns
            for form, name in forms.items()
        }
        if len(sides := split(formula, "~")) != 2:
            return None
        parts = split(sides[1], "|")
        written = split(parts[0], "+")
        extras = [term for term in written if term not in meanings and _is_one_call(term)]
        terms = _multiplied_out([term for term in written if term not in extras])
        variables = [sides[0], *(term[0] for term in terms if len(term) == 1)]
        if not {sides[0], *(each for term in terms for each in term)} <= meanings.keys():
            return None
        chosen = dict(map(meanings.__getitem__, variables))
        response, *predictors = chosen
        coded = [name for name, form in chosen.items() if form == "category"]
        model = replace(
            self,
            typed="",
            response=response,
            predictors=tuple(predictors),
            categories=(*(name for name in self.categories if name not in chosen), *coded),
            transforms={name: form for name, form in chosen.items() if form in TRANSFORMS},
            interactions=tuple(tuple(meanings[v][0] for v in term) for term in terms if term[1:]),
            extras=tuple(extras),
            absorbed=self.absorbed if parts[1:] else (),
        )
        same = (
            set(model._terms(model.predictors)) == {*map(":".join, terms), *extras}
            and model._variable(response)[0] == sides[0]
            and parts[1:] == split(model.formula, "|")[1:]
        )
        return model if same and predictors else None

    def _variable(self, name: str) -> list[str]:
        forms = TRANSFORMS[self.transforms.get(name, "none")]
        return [f.format(quoted(name)) for f in (["C({})"] if name in self.categories else forms)]

    def _terms(self, predictors: Sequence[str]) -> list[str]:
        names = [*predictors, *self.third_variables]
        products = [each for each in self.interactions if set(each) <= set(names)]
        if self.design == "moderation" and self.third_variables and self.treatment:
            moderated = (self.treatment, self.moderator)
            products = [*(each for each in products if set(each) != set(moderated)), moderated]
        terms = [term for name in names for term in self._variable(name)]
        later = set(self.predictors) - set(names)
        terms += [term for term in self.extras if later.isdisjoint(names_in(term))]
        terms += [":".join(self._variable(name)[0] for name in each) for each in products]
        return list(dict.fromkeys(terms))

    def _formula_of(self, terms: list[str]) -> str:
        absorbed = " | " + " + ".join(map(quoted, self.absorbed)) if self.absorbed else ""
        return f"{self._variable(self.response)[0]} ~ {' + '.join(terms)}{absorbed}"


def _is_one_call(term: str) -> bool:
    is_whole = all(len(split(term, sign)) == 1 for sign in "-*:/^%")
    return is_whole and bool(re.fullmatch(r"\w+\(.+\)", term))


def _multiplied_out(terms: list[str]) -> list[list[str]]:
    """Each term as its variables, with `a * b` written as a, b and a:b."""
    found: list[list[str]] = []
    for term in terms:
        pair = split(term, "*")
        found += [pair[:1], pair[1:], pair] if len(pair) == 2 else [split(term, ":")]
    return found
