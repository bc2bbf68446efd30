"""Documents one after another, with their tables and figures numbered in one series each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from slopewise.language.catalogue import say, word
from slopewise.present.document import Block, Document, Figure, Heading, Notes, Paragraph, Table


def collected_document(
    title: str, parts: Sequence[tuple[str, Document]], with_notes: bool, lang: str
) -> Document:
    numbers = {"table": count(1), "figure": count(1)}

    blocks: list[Block] = []
    for caption, document in parts:
        for block in _captioned(_with_opening_as_note(document), caption):
            if isinstance(block, Table | Figure):
                kind = type(block).__name__.lower()
                values = {"number": next(numbers[kind]), "caption": block.caption}
                block = _with_caption(block, say(lang, f"collect.{kind}", **values))
            elif isinstance(block, Notes):
                block = Notes(word(item, document.lang) for item in block.items if with_notes)
            blocks.append(block)
    return Document(title, lang, blocks)


def _with_caption(block: Table | Figure, caption: str) -> Block:
    if isinstance(block, Table):
        return block.changed(caption=caption)
    return replace(block, caption=caption)


def _with_opening_as_note(document: Document) -> Document:
    """A line above a table would seem to belong to the table before, so it goes beneath."""
    match document.blocks:
        case (Paragraph(text), Table() as table, *rest):
            blocks = [table.changed(footnotes=(text, *table.footnotes)), *rest]
            return Document(document.title, document.lang, blocks)
    return document


def _captioned(document: Document, caption: str) -> Iterator[Block]:
    """The first table takes the caption, or else the first figure, or else a heading does."""
    tables = [block for block in document.blocks if isinstance(block, Table)]
    figures = [block for block in document.blocks if isinstance(block, Figure)]
    first, title = [*tables, *figures, None][0], caption or document.title
    if first is None and title:
        yield Heading(title)
    for block in document.blocks:
        if isinstance(block, Table | Figure):
            own = caption if block is first and caption else block.caption or document.title
            yield _with_caption(block, own)
        else:
            yield block
