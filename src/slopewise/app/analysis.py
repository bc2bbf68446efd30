"""The library's results for a study. Each is made when it is first asked for."""

import io
import threading
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import slopewise as sw
from slopewise import scratch
from slopewise.app.model import Model
from slopewise.app.sources import Grid, TypedSums
from slopewise.app.spelling import names_in, split
from slopewise.app.study import Scale, Study, Viewing
from slopewise.app.table import Sheet
from slopewise.app.words import words
from slopewise.typing import Lang

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from slopewise.present.result import Result

DRAWING = threading.Lock()  # matplotlib's settings are global, and each tab has its own thread
DOTS_PER_INCH = 200
OF_MODEL = ("design", "pairs", "coefficients", "anova", "terms")
OF_VARIABLES = ("description", "correlations")
TABLES = (*OF_MODEL, *OF_VARIABLES)
OPTIONAL = ("pairs", "anova", "terms", *OF_VARIABLES)  # tables that not every model has


@dataclass(frozen=True, eq=False)
class Analysis:
    study: Study
    sheet: Sheet
    lang: Lang

    @property
    def is_ready(self) -> bool:
        """Whether enough has been chosen to try a fit."""
        if isinstance(self.study.source, TypedSums):
            return None not in self.study.source.keywords.values()
        if isinstance(self.study.source, Grid) and not self.study.source.has_enough:
            return False
        has_rows = self.sheet.frame.height > 0 and not self.sheet.problems
        return has_rows and bool(self.study.model.formula)

    @cached_property
    def fit(self) -> "sw.Fit":
        if isinstance(self.study.source, TypedSums):
            return sw.from_summary(**self.study.source.keywords, lang=self.lang)
        return self._ols(self.study.model.formula)

    def fits_without_options(self) -> bool:
        """Whether a fault in the fit lies in its weights or errors, and not in its formula."""
        plain = replace(self.study, model=replace(self.study.model, options={}))
        with suppress(sw.SlopewiseError):
            return plain != self.study and replace(self, study=plain).fit is not None
        return False

    @cached_property
    def findings(self) -> "Result":
        return self.fit.report(derivation=False).section("findings")

    @cached_property
    def design(self) -> Any:
        """The result of the analysis that was chosen beyond the plain fit, if there is one."""
        model = self.study.model
        match design_of(self.study, self.sheet):
            case "blocks":
                fits = [self._ols(formula) for formula in model.steps]
                return sw.compare(fits, common_rows=True, style="thesis", lang=self.lang)
            case "means":
                return self.fit.means(groups_of(model, self.sheet))
            case "groups":
                return self.fit.slopes(model.treatment, by=model.moderator)
            case "moderation":
                return self.fit.johnson_neyman(model.treatment, by=model.moderator)
            case "mediation":
                roles = {"treatment": model.treatment, "mediators": list(model.third_variables)}
                keywords: dict[str, Any] = roles | self.study.keywords
                return sw.mediate(model.formula, self.sheet.frame, lang=self.lang, **keywords)
        return None

    @cached_property
    def variables(self) -> tuple[list[str], list[str]]:
        """The columns on the left of the formula, and those on its right."""
        left, *right = map(names_in, split(self.fit.formula, "~"))
        known = self.sheet.columns or [*left, *right[0]]  # sums have no columns
        return [n for n in left if n in known], [n for side in right for n in side if n in known]

    def document(self, name: str, view: Viewing) -> Any:
        """One of the results that can be shown or saved, or None if this model has no such one."""
        study, sheet = self.study, self.sheet
        makers: dict[str, Any] = {
            "report": lambda: self.fit.report(**point_of(study, sheet, view)),
            "findings": lambda: self.findings,
            "design": lambda: self.design,
            "pairs": lambda: self.design.pairs() if design_of(study, sheet) == "means" else None,
            "coefficients": lambda: self.fit.summary(style=view.style),
            "anova": self.fit.anova_summary,
            "terms": self._terms,
            "solution": lambda: self.fit.explain(**question_of(study, sheet, view)),
            "description": lambda: self._description(self._columns()),
            "correlations": lambda: self._correlations(self._columns()),
            "tables": lambda: sw.collect([*filter(None, self._all_tables(view))]),
        }
        with suppress(sw.SlopewiseError) if name in OPTIONAL else nullcontext():
            return makers[name]()
        return None

    def saved(self, name: str, suffix: str, view: Viewing) -> bytes:
        """A document or the plot, as the bytes of a file."""
        if name == "plot":
            design = self._design_to_draw(view.plot)  # outside the lock, since it may be slow
            with DRAWING:
                picture = io.BytesIO()
                figure = design.plot() if design else self._figure(view.plot)
                figure.savefig(picture, format=suffix, dpi=DOTS_PER_INCH)
                return picture.getvalue()
        document = self.document(name, view)
        with DRAWING, scratch.folder() as folder:
            document.save(path := folder / f"result.{suffix}")
            return path.read_bytes()

    def _all_tables(self, view: Viewing) -> Iterator[Any]:
        """In a thesis's order: the variables once, then each analysis that was kept, and this."""
        study, kept = self.study, [each for each in self.study.kept if each != self.study.model]
        analyses = [*(replace(self, study=replace(study, model=each)) for each in kept), self]
        columns = list(dict.fromkeys(name for each in analyses for name in each._columns()))
        makers: list[Any] = [
            partial(self._description, columns),
            *(partial(self._reliability, each) for each in study.scales if each.name in columns),
            partial(self._correlations, columns),
        ]
        for make in makers:
            with suppress(sw.SlopewiseError):
                yield make()
        yield from (each.document(name, view) for each in analyses for name in OF_MODEL)

    def _terms(self) -> "Result | None":
        """The test of each term, where a factor or an interaction makes it more than a t test."""
        is_plain = set(self.fit.params.keys()) <= {"const", *self.variables[1]}
        return None if is_plain else self.fit.anova_summary(type=2)

    @property
    def _shared(self) -> dict[str, Any]:
        return {"lang": self.lang, **self.study.preparation}

    def _description(self, columns: list[str]) -> "Result | None":
        if not columns:
            return None
        coded = [name for name in columns if name in self.study.model.categories]
        return sw.describe(self.sheet.frame, columns, categorical=coded, **self._shared)

    def _reliability(self, scale: Scale) -> "tuple[str, Result]":
        caption = words(self.lang, "scale.reliability", name=scale.name)
        return caption, sw.reliability(self.sheet.frame, scale.scored, **self._shared)

    def _correlations(self, columns: list[str]) -> "Result | None":
        model = self.study.model
        numbers = [
            n for n in columns if not (is_factor(n, model, self.sheet) or n in model.absorbed)
        ]
        return sw.correlate(self.sheet.frame, numbers, **self._shared) if numbers[1:] else None

    def _columns(self) -> list[str]:
        used = dict.fromkeys(name for side in self.variables for name in side)
        return [name for name in used if name in self.sheet.kinds]

    def _design_to_draw(self, kind: str) -> Any:
        """A design that has a plot of its own makes that the main one."""
        with suppress(sw.SlopewiseError):
            if kind == "main" and design_of(self.study, self.sheet) not in ("plain", "blocks"):
                return self.design
        return None

    def _figure(self, kind: Any) -> "Figure":
        if kind != "main":
            return self.fit.plot(kind)
        with suppress(sw.SlopewiseError):
            return self.fit.plot("scatter")
        return self.fit.plot("coefficients")  # every fit has this one

    def _ols(self, formula: str) -> "sw.Fit":
        return sw.ols(formula, self.sheet.frame, lang=self.lang, **self.study.keywords)


def design_of(study: Study, sheet: Sheet) -> str:
    """The design in effect. It is plain until fully chosen, and "groups" with a factor."""
    model = study.model
    if model.design == "blocks":
        return "blocks" if len(model.steps) > 1 else "plain"
    if model.design == "means":
        return "means" if groups_of(model, sheet) else "plain"
    if not (model.third_variables and model.treatment):
        return "plain"
    has_factor = any(is_factor(name, model, sheet) for name in (model.treatment, model.moderator))
    return "groups" if model.design == "moderation" and has_factor else model.design


def is_factor(name: str, model: Model, sheet: Sheet) -> bool:
    return name in model.categories or not sheet.is_number(name)


def groups_of(model: Model, sheet: Sheet) -> str:
    """The factor whose means are compared: the one that was chosen, or else the first."""
    factors = [name for name in model.predictors if is_factor(name, model, sheet)]
    return model.focal if model.focal in factors else next(iter(factors), "")


def point_of(study: Study, sheet: Sheet, view: Viewing) -> dict[str, Any]:
    """The `at=` of `explain` and `report`: what was typed under Predict, for this model."""
    right = ["x"] if isinstance(study.source, TypedSums) else split(study.model.formula, "~")[1:]
    if len(right) != 1 or split(right[0], "|")[1:]:  # absorbed effects allow no prediction there
        return {}
    names = view.at if "." in names_in(right[0]) else names_in(right[0])
    typed = {name: sheet.value_of(name, view.at.get(name, "")) for name in names}
    at = {name: value for name, value in typed.items() if value is not None}
    return {"at": at} if at else {}


def question_of(study: Study, sheet: Sheet, view: Viewing) -> dict[str, Any]:
    """The keywords of `explain`. Only the working of the whole fit has a prediction."""
    return view.asked | ({} if view.topic else point_of(study, sheet, view))
