"""Models side by side, as journals print them, with the tests between them."""

import math
from collections.abc import Sequence

from slopewise.errors import Note
from slopewise.features.compare.compute import NestedTest
from slopewise.features.tables.document.foot import without_undefined
from slopewise.features.tables.document.paper import paper_table
from slopewise.features.tables.document.setting import TableSetting
from slopewise.language.catalogue import say
from slopewise.language.numbers import column, count, degrees
from slopewise.present.document import Document, DocumentBlock, Notes, Tabular


def comparison_document(
    table: TableSetting, tests: Sequence[NestedTest], notes: Sequence[Note]
) -> Document:
    blocks: list[DocumentBlock] = [paper_table(table)]
    if tests:
        blocks.append(_tests(table, tests))
    return Document(say(table.lang, "compare.title"), table.lang, [*blocks, Notes(notes)])


def _tests(table: TableSetting, tests: Sequence[NestedTest]) -> Tabular:
    names, estimates, lang = [model.name for model in table.models], table.estimates, table.lang
    keys = ["compare.restricted", "compare.full", "anova.sum_sq", "compare.change"]
    keys += ["summary.f", "compare.df_num", "compare.df_denom", "anova.p"]
    rows = [
        without_undefined(
            [
                *(names[test.restricted], names[test.full]),
                *(sum_sq, table.bounded(test.rsquared_change)),
                *(table.statistic(test.source.statistic), count(test.source.df)),
                *(degrees(test.df_denom), table.p(test.source.p_value)),
            ]
        )
        for test, sum_sq in zip(tests, column(test.source.sum_sq for test in tests))
    ]
    filled = [j for j in range(len(keys)) if any(row[j] for row in rows)]
    is_wald = any(
        estimates[test.full].covariance.is_robust or math.isnan(test.source.sum_sq)
        for test in tests
    )
    return Tabular(
        [say(lang, keys[j]) for j in filled],
        [[row[j] for j in filled] for row in rows],
        caption=say(lang, "compare.tests"),
        footnotes=[say(lang, "compare.wald" if is_wald else "compare.classical")],
    )
