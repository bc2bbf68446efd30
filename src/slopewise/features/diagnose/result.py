"""What the checks of a fit found, to print or to export."""

import json
from numbers import Integral
from typing import Any

import numpy as np

from slopewise.errors import Note, OptionError
from slopewise.features.diagnose.compute import Findings, diagnose
from slopewise.features.diagnose.compute.finding import Remedy
from slopewise.features.diagnose.document import diagnosis_document, sentence_of
from slopewise.inference.estimate import Estimate
from slopewise.inference.fitted import Fitted, remembered
from slopewise.inference.notes import notes_on_data
from slopewise.inference.statistics import check_probability
from slopewise.language.catalogue import say
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.present.tables import records_of
from slopewise.typing import DataFrame

MOST_LAGS = 400


class Diagnosis(Result):
    """What the checks of a fit found, from `Fit.diagnose`.

    `tidy` has a row for each check: its statistic, p-value, verdict, effect size and remedy.
    """

    _estimate: Estimate
    _findings: Findings
    _command_line: bool = False  # remedies are spelled as a command's options

    @property
    def warnings(self) -> list[str]:
        """The checks that raised an alarm."""
        return [name for name, each in self._findings.by_check.items() if each.verdict == "warning"]

    @property
    def remedies(self) -> list[dict[str, Any]]:
        """For each alarm: its `assumption`, more `options` for `ols`, and `rows` to leave out."""
        found: dict[Remedy, dict[str, Any]] = {}
        for assumption, checks in self._findings.by_assumption.items():
            for finding in checks.values():
                if (remedy := finding.remedy) and finding.verdict == "warning":
                    options = _options_of(remedy)
                    name = str(say(self.lang, f"diagnose.assumption.{assumption}"))
                    rows = [] if options else list(finding.rows)
                    found.setdefault(remedy, {"assumption": name, "options": options, "rows": rows})
        return list(found.values())

    def _document(self) -> Document:
        formula = self._estimate.plan.formula
        findings = self._findings._replace(notes=self._notes())
        return diagnosis_document(str(formula), findings, self.lang, self._command_line)

    def vif(self) -> DataFrame:
        """The variance inflation factors.

        Returns:
            A row for each term: df, the generalised VIF, and `adjusted` = GVIF^(1/(2·df)).

        Example:
            >>> fit.diagnose().vif()["vif"].round(2).to_list()
            [1.6, 1.6]
        """
        return self._table(self._vif_columns())

    def _contents(self) -> dict[str, Any]:
        """`checks` has the rows of `tidy`, and `vif` those of `vif`."""
        checks = self._rows()
        for record, finding in zip(checks, self._findings.by_check.values()):
            record["rows"] = [r if isinstance(r, int | float) else str(r) for r in finding.rows]
        return {
            "formula": str(self._estimate.plan.formula),
            "alpha": self._findings.alpha,
            "checks": checks,
            "vif": records_of(self._vif_columns()),
            "condition_indices": self._findings.condition_indices,
        }

    def _notes(self) -> list[Note]:
        return [*self._findings.notes, *notes_on_data(self._estimate)]

    def _columns(self) -> dict[str, Any]:
        found, groups = self._findings.by_check.values(), self._findings.by_assumption

        def numbers(*names: str) -> dict[str, Any]:
            return {name: np.array([getattr(f, name) for f in found], float) for name in names}

        return {
            "check": list(self._findings.by_check),
            **numbers("statistic", "p_value"),
            "verdict": [each.verdict for each in found],
            **numbers("df", "df_denominator", "effect"),
            "remedy": [str(each.remedy or "") for each in found],
            "rows": [", ".join(map(str, each.rows)) for each in found],
            "assumption": [name for name, checks in groups.items() for _ in checks],
            "finding": [str(sentence_of(each, self.lang)) for each in found],
        }

    def _vif_columns(self) -> dict[str, Any]:
        terms = self._findings.inflation
        return {
            "term": list(terms),
            "df": np.array([each.df for each in terms.values()], int),
            "vif": np.array([each.gvif for each in terms.values()], float),
            "adjusted": np.sqrt([each.per_column for each in terms.values()]),
        }


def _options_of(remedy: Remedy) -> dict[str, Any]:
    if remedy.formula:
        return {"formula": remedy.formula}
    cleared = dict.fromkeys(("vcov", "lags", "cluster") if remedy.replaces else ())
    return cleared | json.loads(remedy.options)


def diagnosis_of(fit: Fitted, alpha: float, order: int) -> Diagnosis:
    check_probability("alpha", alpha)
    most = max(min(int(fit.estimate.df_resid) - 1, MOST_LAGS), 1)
    if isinstance(order, bool) or not isinstance(order, Integral) or not 1 <= order <= most:
        raise OptionError("diagnose.error.bad_order", order=repr(order), most=most)
    return Diagnosis(fit.estimate, findings_of(fit, alpha, int(order)), _pandas=fit.pandas)


@remembered
def findings_of(fit: Fitted, alpha: float, order: int = 1) -> Findings:
    return diagnose(fit.completed, fit.rows, alpha, order)
