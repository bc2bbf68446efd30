"""What every plot of a fit starts from."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from slopewise.arguments import names_in
from slopewise.design.rows import Rows
from slopewise.errors import FormulaError, ModelError, Note, OptionError, some
from slopewise.features.plots.compute.curves import Surface
from slopewise.features.plots.compute.sample import PlottedRows, Variate, sample_of
from slopewise.formula.hypothesis import parse_hypothesis
from slopewise.formula.names import Vocabulary, enclose
from slopewise.formula.terms import columns_in
from slopewise.inference.estimate import Estimate
from slopewise.language.catalogue import say
from slopewise.language.numbers import significant

Terms: TypeAlias = str | Sequence[str] | None

MOST_HELD_LISTED = 5


@dataclass(frozen=True, eq=False)
class Subject:
    """A fit to draw. Its rows are read once, and only for a plot that shows them."""

    estimate: Estimate
    rows: Callable[[], Rows]
    lang: str
    _samples: list[PlottedRows] = field(default_factory=list)

    def say(self, key: str, /, **values: Any) -> str:
        return say(self.lang, f"plots.{key}", **values)

    @property
    def response(self) -> str:
        return self.estimate.plan.formula.response.label

    @property
    def sample(self) -> PlottedRows:
        return self._samples[0] if self._samples else self.sample_with(())

    def sample_with(self, added: Sequence[int]) -> PlottedRows:
        """A sample that has the added-variable residuals of these columns."""
        for each in self._samples:
            if each.added == tuple(added):
                return each
        self._samples.append(sample := sample_of(self.estimate, self.rows(), added))
        return sample

    @cached_property
    def surface(self) -> Surface:
        return Surface(self.estimate, self.sample)

    @property
    def slopes(self) -> list[int]:
        """The columns that were estimated, less the intercept."""
        kept: list[int] = self.estimate.kept.tolist()
        return kept[1:] if self.estimate.plan.formula.intercept else kept

    @cached_property
    def strengths(self) -> dict[str, float]:
        """For each predictor that was not dropped, the largest |t| among its coefficients."""
        estimate, found = self.estimate, dict[str, float]()
        sizes = np.nan_to_num(np.abs(estimate.tvalues))
        for term, span in estimate.spans.items():
            for name in term.columns if np.isfinite(estimate.params[span]).any() else ():
                found[name] = max(found.get(name, 0.0), sizes[span].max(initial=0.0))
        return found

    @cached_property
    def predictors(self) -> list[Variate]:
        """The predictors that the fitted values depend on."""
        offsets = columns_in(*[each.node for each in self.estimate.plan.formula.offsets])
        found = self.sample.predictors.values()
        return [each for each in found if each.name in self.strengths or each.name in offsets]

    def row_name(self, position: int) -> str:
        if self.rows().order_varies:
            return "?"
        return str(self.rows().table.name_of_row(position)).removesuffix(" 00:00:00")

    def columns(self, term: Terms) -> list[int]:
        """The estimated columns that some names stand for: coefficients, or whole terms."""
        estimate, found = self.estimate, []
        spans = {each.label: span for each, span in estimate.spans.items()}
        for name in _listed(term):
            if name in spans:
                columns = list(spans[name])
            else:
                text = enclose(name) if name in estimate.names else name
                columns = [_only_column(text, estimate.names)]
            kept = [j for j in columns if j not in estimate.dropped]
            if not kept:
                raise ModelError("plots.error.dropped", name=name)
            found += kept
        return list(dict.fromkeys(found))

    def variates(self, term: Terms) -> list[Variate]:
        """The predictors of some names. A term such as log(x) stands for the column it reads."""
        predictors, found = self.sample.predictors, list[str]()
        reads = {each.label: each.columns for each in self.estimate.spans}
        for name in _listed(term):
            names = reads.get(name) or Vocabulary(tuple(predictors)).matches(name)
            if not names:
                listed = some(predictors) or Note("plots.error.none")
                raise OptionError(
                    "plots.error.no_such_predictor", name=repr(name), predictors=listed
                )
            found += names
        return [predictors[name] for name in dict.fromkeys(found)]

    def held(self, varying: Collection[str]) -> str:
        """A sentence on where the other predictors are held, if there are any."""
        others = [each.name for each in self.predictors if each.name not in varying]
        if len(others) > MOST_HELD_LISTED:
            return self.say("held_many")
        values = {name: self.surface.typical[name] for name in others}
        return self.say("held", values=self.settings(values)) if values else ""

    def settings(self, values: Mapping[str, float]) -> list[str]:
        """A text such as `x = 3` for each value."""
        predictors = self.sample.predictors
        return [f"{name} = {value_text(predictors[name], at)}" for name, at in values.items()]

    def sampled(self, sample: PlottedRows | None = None) -> str:
        """A sentence that says so, if not every row is shown."""
        sample = sample or self.sample
        shown = int(sample.points.drawn.sum())
        return "" if sample.is_whole else self.say("sampled", shown=shown, total=sample.total)


def value_text(variate: Variate, value: float) -> str:
    """A predictor's value as its user would write it."""
    if variate.levels:
        return variate.levels[int(value)]
    if variate.kind == "date":
        moment = datetime(1970, 1, 1) + timedelta(seconds=round(86400 * value))
        return str(moment).removesuffix(" 00:00:00")
    return significant(value, 6, trim=True)


def _listed(term: Terms) -> list[str]:
    return names_in(term, OptionError("plots.error.bad_term", term=repr(term)))


def _only_column(text: str, names: tuple[str, ...]) -> int:
    """A coefficient may be spelled in any way that a hypothesis may spell it."""
    try:
        (column,) = np.flatnonzero(parse_hypothesis(text, names).matrix)
    except (FormulaError, ValueError):
        listed = some(names)
        raise OptionError(
            "plots.error.no_such_coefficient", name=repr(text), names=listed
        ) from None
    return int(column)
