"""Measure the reliability of a scale."""

from collections.abc import Iterator, Sequence
from typing import Unpack

import numpy as np

from slopewise.arguments import public
from slopewise.design.column_labels import item_labels
from slopewise.design.plan import plan_for
from slopewise.design.prepare import notes_on_definitions, with_items
from slopewise.design.roles import one_or_more
from slopewise.design.rows import Rows
from slopewise.errors import FEW, DataError, Note, OptionError, some
from slopewise.features.inputs import open_data
from slopewise.features.reliability.compute import ItemAnalysis, code_counts, item_analysis
from slopewise.features.reliability.result import Reliability
from slopewise.formula.names import formula_of, resolve
from slopewise.inference.missing_codes import notes_on_codes
from slopewise.inference.notes import notes_on_rows
from slopewise.moments.whole import moments_of_rows
from slopewise.typing import DaskClient, DataLike, DataOptions, Lang


@public
def reliability(
    data: DataLike,
    items: Sequence[str],
    *,
    frequencies: str | None = None,
    lang: Lang | None = None,
    client: DaskClient | None = None,
    **reading: Unpack[DataOptions],
) -> Reliability:
    """Give Cronbach's α of a scale's items, from the rows that have them all.

    Args:
        data: anything that `ols` takes.
        items: two or more names or expressions. Reverse an item as in "6 - q3".
        frequencies: a column of how many times each row counts.
        lang: the language of the table and notes.
        client: a dask.distributed Client whose workers read the data.
        reading: `subset`, a condition on the rows; `define`, a dict from new columns' names to
            their expressions; and options for a file, as `read` takes them.

    Returns:
        The scale's `alpha`, and a row for each item in `tidy()`.

    Example:
        >>> survey = {"q1": [1, 2, 4, 5], "q2": [2, 2, 5, 4], "q3": [5, 3, 2, 1]}
        >>> round(sw.reliability(survey, ["q1", "q2", "6 - q3"]).alpha, 3)
        0.946
    """
    if not isinstance(frequencies, str | None):
        raise OptionError("prepare.items_are_text")
    opened, engine = open_data(data, reading, client, frequencies)
    table, names = with_items(opened, engine, one_or_more(items))
    if len(names) < 2:
        raise OptionError("reliability.too_few_items")
    table = table.with_codes(names)
    for name, kind in zip(names, table.kinds(names)):
        if kind not in ("number", "boolean"):
            raise DataError("reliability.not_numbers", name=name)
    counted = None if frequencies is None else resolve(frequencies, table.names)
    plan = plan_for(formula_of(names[-1], names[:-1]), table, None, counted)
    rows = Rows(table, plan, engine)
    moments = moments_of_rows(rows)
    notes = [*table.notes, *notes_on_definitions(opened), *moments.census.notes]
    if moments.nobs < 2:
        raise DataError("reliability.too_few_rows", count=moments.nobs)
    analysis = item_analysis(tuple(names), moments)
    notes += [Note("summary.frequencies", {"name": counted})] * (counted is not None)
    notes += [*notes_on_rows(moments.census), *_cautions(analysis)]
    notes += notes_on_codes(code_counts(analysis.names, moments, rows), moments.kept)
    labels = item_labels(table, names)
    return Reliability(analysis, labels, _remarks=notes, _pandas=table.index is not None)


def _cautions(analysis: ItemAnalysis) -> Iterator[Note]:
    names = np.array(analysis.names)
    flagged = {"constant": analysis.sds == 0, "reversed": analysis.item_total_correlations < 0}
    for key, flags in flagged.items():
        if flags.any():
            yield Note(f"reliability.{key}", {"names": some(names[flags].tolist(), FEW)})
    if np.isnan(analysis.alpha):
        yield Note("reliability.constant_total")
