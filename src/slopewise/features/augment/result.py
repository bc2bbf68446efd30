"""Tables with a row for each row that was fitted."""

from typing import Any

from slopewise.errors import check_choice
from slopewise.inference.fitted import Fitted, remembered
from slopewise.inference.residuals import RowValues, row_values
from slopewise.present.tables import table_of, vector_of


def residuals_of(fit: Fitted) -> Any:
    return vector_of("resid", _row_values(fit).residuals, _index(fit))


def fitted_values_of(fit: Fitted) -> Any:
    return vector_of("fitted", _row_values(fit).fitted, _index(fit))


def augmented_table(fit: Fitted, dfbetas: bool) -> Any:
    from slopewise.features.augment.compute import augmented

    check_choice("dfbetas", dfbetas, (False, True))
    columns = augmented(fit.estimate, fit.rows, dfbetas)
    index = fit.rows.table.index
    if index is not None:
        index = index if len(index) == len(columns["row"]) else index[columns["row"] - 1]
        columns["row"] = index.to_flat_index().array.copy()
    else:
        columns["row"] = fit.rows.table.source_positions(columns["row"] - 1) + 1
    return table_of(columns, fit.pandas, index)


@remembered
def _row_values(fit: Fitted) -> RowValues:
    return row_values(fit.estimate, fit.rows)


def _index(fit: Fitted) -> Any:
    index, kept = fit.rows.table.index, _row_values(fit).kept
    return index if index is None or kept.all() else index[kept]
