"""Descriptive statistics, to read, to print or to export."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from slopewise.features.describe.compute import Described, Descriptives, LevelCount
from slopewise.features.describe.document import description_document
from slopewise.present.document import Document
from slopewise.present.result import Result
from slopewise.present.tables import records_of
from slopewise.sources.keys import labels_of
from slopewise.typing import DataFrame


class Description(Result):
    """What `describe` gives. `tidy()` has a row for each numeric column in each group."""

    _described: Described
    _labels: Mapping[str, str]

    def counts(self) -> DataFrame:
        """Count the levels of the categorical columns.

        Returns:
            A row for each level, with its `nobs` and its `percent` of the values that are not
            missing. Missing values have a row with no level.

        Example:
            >>> sw.describe(boston, categorical="CHAS").counts()["nobs"].to_list()
            [471, 35]
        """
        return self._table(self._columns_of(self._described.levels, LevelCount._fields))

    def _csv_table(self) -> DataFrame:
        return self.tidy() if self._described.numbers else self.counts()

    def _columns(self) -> dict[str, Any]:
        return self._columns_of(self._described.numbers, Descriptives._fields)

    def _contents(self) -> dict[str, Any]:
        counts = self._columns_of(self._described.levels, LevelCount._fields)
        return {"rows": self._rows(), "counts": records_of(counts)}

    def _columns_of(self, entries: Sequence[Any], fields: Sequence[str]) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        for name, key in self._described.groups.items():
            labels, is_taken = labels_of(key), name in ("column", *fields)
            columns[f"{name}_key" if is_taken else name] = [labels[g] for _, g, _ in entries]
        columns["column"] = [name for name, _, _ in entries]
        for at, field in enumerate(fields):
            values = [figures[at] for _, _, figures in entries]
            columns[field] = values if field == "level" else np.array(values)
        return columns

    def _document(self) -> Document:
        return description_document(self._described, self._labels, self._remarks, self.lang)
