"""The library's results for a study. Each is made when it is first asked for."""

import io
import threading
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import slopewise as sw
from slopewise import scratch
from slopewise.app.sources import Grid, Sums
from slopewise.app.spelling import names_in, split
from slopewise.app.study import Study, Viewing
from slopewise.app.table import Sheet
from slopewise.typing import Lang

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from slopewise.present.result import Result

DRAWING = threading.Lock()  # matplotlib's settings are global, and each tab has its own thread
DOTS_PER_INCH = 200
OPTIONAL = ("anova", "terms", "description", "correlations")  # tables that not every model has
TABLES = ("coefficients", "design", *OPTIONAL)


@dataclass(frozen=True, eq=False)
class Analysis:
    study: Study
    sheet: Sheet
    lang: Lang

    @property
    def is_ready(self) -> bool:
        """Whether enough has been chosen to try a fit."""
        if isinstance(self.study.source, Sums):
            return None not in self.study.source.keywords.values()
        if isinstance(self.study.source, Grid) and not self.study.source.has_enough:
            return False
        has_rows = self.sheet.frame.height > 0 and not self.sheet.problems
        return has_rows and bool(self.study.model.formula)

    @cached_property
    def fit(self) -> "sw.Fit":
        if isinstance(self.study.source, Sums):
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
    def design(self) -> "Result | None":
        """The comparison of blocks, the moderation or the mediation, once it is fully chosen."""
        model = self.study.model
        match design_of(self.study, self.sheet):
            case "blocks":
                fits = [self._ols(formula) for formula in model.steps]
                return sw.compare(fits, common_rows=True, style="thesis", lang=self.lang)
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
        makers: dict[str, Any] = {
            "report": self.fit.report,
            "findings": lambda: self.findings,
            "design": lambda: self.design,
            "coefficients": lambda: self.fit.summary(style=view.style),
            "anova": self.fit.anova_summary,
            "terms": self._terms,
            "solution": lambda: self.fit.explain(**view.asked),
            "description": self._description,
            "correlations": self._correlations,
            "tables": lambda: sw.collect([*filter(None, (self.document(n, view) for n in TABLES))]),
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

    def _terms(self) -> "Result | None":
        """The test of each term, where a factor or an interaction makes it more than a t test."""
        is_plain = set(self.fit.params.keys()) <= {"const", *self.variables[1]}
        return None if is_plain else self.fit.anova_summary(type=2)

    def _description(self) -> "Result | None":
        if not (columns := self._columns()):
            return None
        coded = [name for name in columns if name in self.study.model.categories]
        shared: dict[str, Any] = {"lang": self.lang, **self.study.preparation}
        return sw.describe(self.sheet.frame, columns, categorical=coded, **shared)

    def _correlations(self) -> "Result | None":
        factors = (*self.study.model.categories, *self.study.model.absorbed)
        numbers = [n for n in self._columns() if self.sheet.is_number(n) and n not in factors]
        shared: dict[str, Any] = {"lang": self.lang, **self.study.preparation}
        return sw.correlate(self.sheet.frame, numbers, **shared) if numbers[1:] else None

    def _columns(self) -> list[str]:
        used = dict.fromkeys(name for side in self.variables for name in side)
        return [name for name in used if name in self.sheet.kinds]

    def _design_to_draw(self, kind: str) -> Any:
        """A moderation or a mediation has a plot of its own, which is then the main one."""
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
    if not (model.third_variables and model.treatment):
        return "plain"
    pair = (model.treatment, model.moderator)
    is_factor = any(name in model.categories or not sheet.is_number(name) for name in pair)
    return "groups" if model.design == "moderation" and is_factor else model.design
