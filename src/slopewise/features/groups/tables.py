"""A batch of fits with their keys, as tables."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from slopewise.errors import Note
from slopewise.features.groups.keys import FitKeys
from slopewise.inference.batch.estimates import Batch, Status
from slopewise.present.tables import table_of

STATUSES = [status.label for status in Status]


@dataclass(frozen=True, eq=False)
class KeyedBatch:
    batch: Batch
    formula: str
    fit_keys: FitKeys
    remarks: tuple[Note, ...]

    @property
    def terms(self) -> tuple[str, ...]:
        return self.batch.terms

    def __len__(self) -> int:
        return len(self.batch.nobs)

    def tidy(self, alpha: float = 0.05) -> Any:
        numbers, size = self.batch.tidy_columns(alpha), len(self.terms)
        columns = {
            "term": self.fit_keys.text(self.terms, np.tile(np.arange(size), len(self))),
            **{name: values.T.flatten() for name, values in numbers.items()},
        }
        return self._table(np.repeat(np.arange(len(self)), size), columns)

    def glance(self) -> Any:
        columns = {name: values.copy() for name, values in self.batch.glance_columns().items()}
        columns["vcov"] = self.fit_keys.text(
            [self.batch.covariance.kind], np.zeros(len(self), np.int64)
        )
        return self._table(np.arange(len(self)), columns)

    def _table(self, fits: Any, columns: dict[str, Any]) -> Any:
        keys = self.fit_keys
        columns["status"] = keys.text(STATUSES, self.batch.status[fits])
        named = {
            f"{name}_key" if name in columns else name: values
            for name, values in keys.columns(fits).items()
        }
        index = None if keys.index is None else keys.index[fits]
        return table_of(named | columns, keys.pandas, index)
