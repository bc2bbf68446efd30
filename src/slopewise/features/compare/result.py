"""Models side by side, to print or to export."""

from typing import Any

import numpy as np

from slopewise.errors import Note
from slopewise.features.compare.compute import NestedTest
from slopewise.features.compare.document import comparison_document
from slopewise.features.tables.compute.models import tabled_columns
from slopewise.features.tables.document.page import thesis_document
from slopewise.features.tables.document.paragraph import results_paragraph
from slopewise.features.tables.document.setting import TableSetting
from slopewise.fit import Fit
from slopewise.inference.fitted import Fitted
from slopewise.inference.notes import notes_of
from slopewise.inference.tidy import glance_columns, tidy_columns
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.present.tables import records_of
from slopewise.typing import DataFrame


class Comparison(Result):
    """Models side by side, from `compare`."""

    _setting: TableSetting
    _style: str
    _nested: tuple[NestedTest, ...]

    @property
    def _models(self) -> list[Fitted]:
        return [model.fit for model in self._setting.models]

    @property
    def _names(self) -> list[str]:
        return [str(model.name) for model in self._setting.models]

    @property
    def paragraph(self) -> str:
        """The results in a journal's wording, as the thesis style prints them under its table."""
        return str(results_paragraph(self._setting))

    @property
    def fits(self) -> tuple[Fit, ...]:
        """The models, as refitted if they were."""
        return tuple(map(Fit, self._models))

    def tidy(self, alpha: float = 0.05) -> DataFrame:
        """The coefficients of all the models.

        Args:
            alpha: intervals cover 1 − alpha.

        Returns:
            A row for each model and term that the table shows, with the columns of `Fit.tidy`.
            The thesis style adds std_estimate (β), tolerance and vif.

        Example:
            >>> sw.compare(sw.ols("MEDV ~ RM", boston), fit).tidy()["model"].to_list()
            ['(1)', '(1)', '(2)', '(2)', '(2)']
        """
        return self._table(self._columns(alpha))

    def glance(self) -> DataFrame:
        """The statistics of all the models.

        Returns:
            A row for each model, with the columns of `Fit.glance`.

        Example:
            >>> sw.compare(sw.ols("MEDV ~ RM", boston), fit).glance()["rsquared"].round(2).to_list()
            [0.48, 0.64]
        """
        return self._table(self._glance_columns())

    def tests(self) -> DataFrame:
        """The F tests between the models.

        Returns:
            A row for each pair of neighbours of which one is nested in the other.

        Example:
            >>> sw.compare(sw.ols("MEDV ~ RM", boston), fit).tests()["df_num"].to_list()
            [1]
        """
        return self._table(self._test_columns())

    def _contents(self) -> dict[str, Any]:
        return {
            "terms": self._rows(),
            "models": records_of(self._glance_columns()),
            "tests": records_of(self._test_columns()),
        }

    def _document(self) -> Document:
        if self._style == "thesis":
            return thesis_document(self._setting, self._notes())
        return comparison_document(self._setting, self._nested, self._notes())

    def _columns(self, alpha: float = 0.05) -> dict[str, Any]:
        table, with_betas = self._setting, self._style == "thesis"
        return self._stacked(
            [
                tabled_columns(each, tidy_columns(each, alpha), table.places(model), with_betas)
                for model, each in enumerate(table.estimates)
            ]
        )

    def _stacked(self, tables: list[dict[str, Any]]) -> dict[str, Any]:
        sizes = [len(next(iter(table.values()))) for table in tables]
        columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return {"model": np.repeat(self._names, sizes), **columns}

    def _glance_columns(self) -> dict[str, Any]:
        return self._stacked(
            [{"formula": [fit.formula], **glance_columns(fit.estimate)} for fit in self._models]
        )

    def _test_columns(self) -> dict[str, Any]:
        tests = self._nested
        return {
            "restricted": np.array([self._names[test.restricted] for test in tests], str),
            "full": np.array([self._names[test.full] for test in tests], str),
            "sum_sq": np.array([test.source.sum_sq for test in tests]),
            "rsquared_change": np.array([test.rsquared_change for test in tests]),
            "statistic": np.array([test.source.statistic for test in tests]),
            "df_num": np.array([test.source.df for test in tests], int),
            "df_denom": np.array([test.df_denom for test in tests] or np.zeros(0, int)),
            "p_value": np.array([test.source.p_value for test in tests]),
        }

    def _notes(self) -> list[Note]:
        """A fit's own note is given once, with the models that it is about."""
        notes, own = list(self._remarks), [notes_of(fit.completed) for fit in self._models]
        for note in (note for each in own for note in each):
            names = [name for name, each in zip(self._names, own) if note in each]
            if len(names) < len(own):
                note = Note("compare.about", {"names": names, "note": note})
            if note not in notes:
                notes.append(note)
        return notes
