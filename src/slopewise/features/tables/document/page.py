"""A thesis table under its title, with the paragraph that reports it."""

from collections.abc import Sequence

from slopewise.errors import Note
from slopewise.features.tables.document.paragraph import results_paragraph
from slopewise.features.tables.document.setting import TableSetting
from slopewise.features.tables.document.thesis import thesis_table
from slopewise.present.document import Document, DocumentBlock, Notes, Paragraph


def thesis_document(table: TableSetting, notes: Sequence[Note]) -> Document:
    responses = (table.label.variable(each.plan.formula.response) for each in table.estimates)
    is_hierarchical = len(table.models) > 1 and all(model.step for model in table.models[1:])
    title = table.say("hierarchical" if is_hierarchical else "title", y=[*dict.fromkeys(responses)])
    blocks: list[DocumentBlock] = [thesis_table(table), Notes(notes)]
    if paragraph := results_paragraph(table):
        blocks.append(Paragraph(paragraph))
    return Document(title, table.lang, blocks)
