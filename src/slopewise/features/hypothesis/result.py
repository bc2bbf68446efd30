"""The result of testing a hypothesis."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from slopewise.errors import Note
from slopewise.features.hypothesis.compute.bootstrap import BootstrapTest, bootstrap_test
from slopewise.features.hypothesis.compute.question import hypothesis_of
from slopewise.features.hypothesis.document import hypothesis_document
from slopewise.inference.fitted import Fitted
from slopewise.inference.hypotheses import LinearTest, linear_test
from slopewise.inference.notes import notes_of
from slopewise.language.numbers import exact_p, p_value
from slopewise.numerics.lanes import Floats
from slopewise.present.document import Document
from slopewise.present.estimates import PFormat
from slopewise.present.labelled import Labelled
from slopewise.present.result import Result
from slopewise.typing import DataFrame


class HypothesisTest(Result):
    """The test of a hypothesis, from `Fit.test`. `tidy` tests each restriction alone.

    Where there are several restrictions, an estimate or a bound is an array of them.
    """

    _fit: Fitted
    _test: LinearTest

    @property
    def statistic(self) -> float:
        """t for one restriction, and F for several."""
        return self._test.statistic

    @property
    def p_value(self) -> float:
        """The p-value of the whole hypothesis."""
        return self._test.p_value

    @property
    def critical(self) -> float:
        """What the statistic must pass: in size if two-sided, and from above for `<`."""
        return self._test.critical

    @property
    def df(self) -> float | tuple[int, float]:
        """The degrees of freedom of t, or the pair of F."""
        test = self._test
        return (test.df_num, test.df_denom) if test.is_joint else test.df_denom

    @property
    def estimate(self) -> float | Labelled:
        """The left side less the right. A linear restriction's plain numbers are left out."""
        return self._for_each(self._test.estimates)

    @property
    def std_error(self) -> float | Labelled:
        """The estimate's standard error."""
        return self._for_each(self._test.std_errors)

    @property
    def interval(self) -> tuple[float | Labelled, ...]:
        """The estimate's lower and upper confidence limits. One is infinite if it is one-sided."""
        return tuple(map(self._for_each, self._test.interval))

    def glance(self) -> DataFrame:
        """The test of the whole hypothesis, as a table.

        Returns:
            One row, with the statistic, its degrees of freedom, p-value and critical value.

        Example:
            >>> fit.test("RM = 5, LSTAT = 0").glance()["distribution"].item()
            'F'
        """
        return self._table({name: [value] for name, value in self._whole().items()})

    def _csv_table(self) -> DataFrame:
        return self.glance() if self._test.is_joint else self.tidy()

    def _contents(self) -> dict[str, Any]:
        return {**self._whole(), "restrictions": self._rows()}

    def _document(self, show_p: PFormat = exact_p) -> Document:
        return hypothesis_document(self._fit.estimate, self._test, self._notes(), self.lang, show_p)

    def _exhibit(self) -> Document:
        """Beside other tables, a small p-value is written as theirs are."""
        return self._document(p_value)

    def _whole(self) -> dict[str, Any]:
        whole = {
            "hypothesis": ", ".join(self._test.labels),
            "distribution": "F" if self._test.is_joint else "t",
            "statistic": self.statistic,
            "df_num": self._test.df_num,
            "df_denom": self._test.df_denom,
            "p_value": self.p_value,
            "alpha": self._test.alpha,
            "critical": self.critical,
        }
        if isinstance(self._test, BootstrapTest):
            draws = self._test.draws
            whole |= {"distribution": "bootstrap", "draws": draws.size, "seed": draws.seed}
        return whole

    def _columns(self) -> dict[str, Any]:
        test, (low, high) = self._test, self._test.interval
        return {
            "term": list(test.labels),
            "null_value": test.values.copy(),
            "estimate": test.estimates.copy(),
            "std_error": test.std_errors.copy(),
            "statistic": test.tvalues.copy(),
            "p_value": test.pvalues,
            "conf_low": low,
            "conf_high": high,
        }

    def _for_each(self, values: Floats) -> float | Labelled:
        return Labelled(values, self._test.labels) if self._test.is_joint else float(values[0])

    def _notes(self) -> tuple[Note, ...]:
        estimate, answered = self._fit.completed, list[Note]()
        if isinstance(self._test, BootstrapTest):  # it is the remedy that the cautions advise
            answered += estimate.covariance.cautions(estimate.df_tests)
        return (*self._test.notes, *[note for note in notes_of(estimate) if note not in answered])


def hypothesis_test(
    fit: Fitted,
    text: str | Sequence[str] | None,
    terms: str | Sequence[str] | None,
    alpha: float,
    bootstrap: int | None,
    seed: int,
) -> HypothesisTest:
    hypothesis = hypothesis_of(fit.estimate, text, terms)
    if bootstrap is None:
        test = linear_test(fit.estimate, hypothesis, alpha)
    else:
        estimate, test = bootstrap_test(fit.estimate, fit.rows, hypothesis, alpha, bootstrap, seed)
        fit = replace(fit, estimate=estimate)
    return HypothesisTest(fit, test, _pandas=fit.pandas)
