"""Correlate the columns of a table."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, Unpack

import numpy as np

from slopewise.arguments import public
from slopewise.design.column_labels import item_labels
from slopewise.errors import FEW, DataError, Note, OptionError, check_choice, some
from slopewise.features.correlate.compute.coefficients import Correlations, check_enough
from slopewise.features.correlate.compute.variables import CorrelatedColumns, correlations_of
from slopewise.features.correlate.result import Correlation
from slopewise.features.inputs import open_data
from slopewise.formula.names import Vocabulary
from slopewise.inference.notes import notes_on_plan, notes_on_rows
from slopewise.inference.statistics import check_probability
from slopewise.moments.whole import Moments
from slopewise.sources.frames import array_table
from slopewise.sources.open import is_paths
from slopewise.sources.table import Table
from slopewise.typing import DaskClient, DataLike, DataOptions, Lang, VectorLike

METHODS = ("pearson", "spearman")
MISSING = ("listwise", "pairwise")


@public
def correlate(
    data: DataLike | VectorLike,
    columns: Sequence[str] | VectorLike | None = None,
    method: Literal["pearson", "spearman"] = "pearson",
    *,
    given: str | Sequence[str] | None = None,
    missing: Literal["listwise", "pairwise"] = "listwise",
    weights: str | None = None,
    frequencies: str | None = None,
    alpha: float = 0.05,
    lang: Lang | None = None,
    client: DaskClient | None = None,
    **reading: Unpack[DataOptions],
) -> Correlation:
    """Correlate each pair of columns, with a test and an interval.

    Args:
        data: anything that `ols` takes, or a 2-D array, whose columns are named x1, x2, ... Two
            vectors will do as well: `correlate(x, y)`.
        columns: a list of names; by default, every column of numbers that has no other role.
        method: "pearson", or "spearman" for ranks, which holds the columns in memory.
        given: a column or a list of them to control for, which makes the correlations partial.
        missing: "listwise" uses complete rows. "pairwise" uses all the rows that each pair has, and
            may hold the columns in memory.
        weights: a column of analytic weights, for Pearson's correlation.
        frequencies: a column of how many times each row counts.
        alpha: intervals cover 1 − alpha.
        lang: the language of the tables and notes.
        client: a dask.distributed Client whose workers read the data.
        reading: `subset`, a condition on the rows; `define`, a dict from new columns' names to
            their expressions; and options for a file, as `read` takes them.

    Returns:
        The coefficients, as a matrix and as a row for each pair.

    Example:
        >>> print(sw.correlate(boston, ["MEDV", "RM"]).matrix["MEDV", "RM"].round(3))
        0.695
    """
    check_choice("method", method, METHODS)
    check_choice("missing", missing, MISSING)
    check_probability("alpha", alpha)
    if weights is not None and method == "spearman":
        raise OptionError("correlate.error.weighted_ranks")
    source: object = data
    if _is_vector(data) and _is_vector(columns):
        source, columns = array_table(data, columns), None
    elif isinstance(data, np.ndarray) and data.ndim == 2:
        source = {f"x{j}": column for j, column in enumerate(data.T, 1)}
    table, engine = open_data(
        source, reading, client, frequencies if isinstance(frequencies, str) else None
    )
    if columns is not None:  # named columns are wanted as numbers, even if they have value labels
        table = table.with_codes(table.names)
    variables, skipped = _variables(table, columns, given, weights, frequencies)
    rows, pairwise = variables.rows_in(table, engine), missing == "pairwise"
    coefficients, moments = correlations_of(variables, rows, method == "spearman", pairwise)
    check_enough(coefficients, moments)
    result = Correlations(variables.names, coefficients, method, variables.given, alpha)
    notes = [
        *table.notes,
        *notes_on_plan(rows.plan),
        *moments.census.notes,
        *_on_data(variables, skipped, moments, pairwise),
    ]
    labels = item_labels(table, [*variables.names, *variables.given])
    notes += _on_undefined(result)
    return Correlation(result, labels, _remarks=notes, _pandas=table.index is not None)


def _is_vector(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return not is_paths(data)
    return len(getattr(data, "shape", ())) == 1 and not getattr(data.dtype, "names", None)


def _variables(
    table: Table, columns: Any, given: Any, weights: Any, frequencies: Any
) -> tuple[CorrelatedColumns, list[str]]:
    """What was asked for, by exact names, and the columns that the default passed over."""
    vocabulary = Vocabulary(table.names)

    def exact(option: str, value: Any) -> tuple[str, ...]:
        names = [] if value is None else [value] if np.ndim(value) == 0 else list(value)
        if not all(isinstance(name, str) for name in names):
            raise OptionError("correlate.error.not_names", option=option)
        return tuple(dict.fromkeys(map(vocabulary.resolve, names)))

    controls, names, skipped = exact("given", given), exact("columns", columns), []
    weighting = exact("weights", weights), exact("frequencies", frequencies)
    if max(map(len, weighting)) > 1:
        raise OptionError("correlate.error.not_one_name")
    if columns is None:
        reserved = {*controls, *weighting[0], *weighting[1], *table.row_names}
        free = [name for name in table.names if name not in reserved]
        kinds = dict(zip(free, table.kinds(free)))
        names = tuple(name for name in free if kinds[name] in ("number", "boolean"))
        skipped = [name for name in free if kinds[name] not in ("number", "boolean")]
    for name, kind in zip(names, table.kinds(names)):
        if kind == "text":
            raise DataError("correlate.error.text", name=name)
        if name in controls:
            raise OptionError("correlate.error.also_given", name=name)
    if len(names) < 2:
        raise DataError(
            "correlate.error.too_few_columns",
            count=len(names),
            table=table.title,
            columns=some(list(table.names), FEW),
        )
    return CorrelatedColumns(
        names, controls, *(each[0] if each else None for each in weighting)
    ), skipped


def _on_data(
    variables: CorrelatedColumns, skipped: list[str], moments: Moments, pairwise: bool
) -> Iterator[Note]:
    if skipped:
        yield Note("correlate.skipped", {"names": some(skipped, FEW)})
    for role, name in (("weights", variables.weights), ("frequencies", variables.frequencies)):
        if name is not None:
            yield Note(f"summary.{role}", {"name": name})
    rows_could_differ = len(variables.names) > 2 and moments.census.gaps.keys() & variables.names
    for note in notes_on_rows(moments.census):
        if note.code != "fit.missing" or not rows_could_differ:
            yield note
        elif pairwise:
            yield Note("correlate.pairwise", note.values)
        else:
            yield from (note, Note("correlate.listwise"))


def _on_undefined(result: Correlations) -> Iterator[Note]:
    r, unexplained, _, df = result.coefficients
    flat = np.isnan(r.diagonal())
    if flat.any():
        names = some(np.array(result.names)[flat].tolist(), FEW)
        yield Note(f"correlate.{'explained' if result.given else 'constant'}", {"names": names})
    pairs = np.outer(~flat, ~flat) & ~np.eye(len(flat), dtype=bool)
    if (unexplained[pairs] == 0).any():
        yield Note("correlate.perfect")
    if (df[pairs] < 2).any() or np.isnan(r[pairs]).any():
        yield Note("correlate.few")
