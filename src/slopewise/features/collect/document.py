"""Documents one after another, with their tables and figures numbered in one series each.

Their notes come last, once each, so that the tables can be copied without them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from slopewise.language.catalogue import say, word
from slopewise.present.document import (
    Document,
    DocumentBlock,
    Figure,
    Heading,
    Notes,
    Paragraph,
    Tabular,
    kind_of,
)


def collected_document(
    title: str, parts: Sequence[tuple[str, Document]], with_notes: bool, lang: str
) -> Document:
    numbers = {"table": count(1), "figure": count(1)}

    blocks: list[DocumentBlock] = []
    noted: dict[str, list[str]] = {}  # each note, with the first exhibit of each part that has it
    for caption, document in parts:
        names = []
        for block in _captioned(_with_opening_as_note(document), caption):
            if isinstance(block, Tabular | Figure):
                kind = kind_of(block)
                names.append(say(lang, f"collect.{kind}", number=next(numbers[kind])))
                caption = say(lang, "collect.caption", name=names[-1], caption=block.caption)
                block = _with_caption(block, caption)
            if not isinstance(block, Notes):
                blocks.append(block)
        for notes in (each for each in document.blocks if with_notes and isinstance(each, Notes)):
            for item in notes.items:
                noted.setdefault(word(item, document.lang), []).extend(names[:1])
    return Document(title, lang, [*blocks, Notes(_about(*each, lang) for each in noted.items())])


def _about(note: str, names: list[str], lang: str) -> str:
    return say(lang, "collect.note", names=list(dict.fromkeys(names)), note=note) if names else note


def _with_caption(block: Tabular | Figure, caption: str) -> DocumentBlock:
    if isinstance(block, Tabular):
        return block.changed(caption=caption)
    return replace(block, caption=caption)


def _with_opening_as_note(document: Document) -> Document:
    """A line above a table would seem to belong to the table before, so it goes beneath."""
    match document.blocks:
        case (Paragraph(text), Tabular() as table, *rest):
            blocks = [table.changed(footnotes=(text, *table.footnotes)), *rest]
            return Document(document.title, document.lang, blocks)
    return document


def _captioned(document: Document, caption: str) -> Iterator[DocumentBlock]:
    """The first table takes the caption, or else the first figure, or else a heading does."""
    tables = [block for block in document.blocks if isinstance(block, Tabular)]
    figures = [block for block in document.blocks if isinstance(block, Figure)]
    first, title = [*tables, *figures, None][0], caption or document.title
    if first is None and title:
        yield Heading(title)
    for block in document.blocks:
        if isinstance(block, Tabular | Figure):
            own = caption if block is first and caption else block.caption or document.title
            yield _with_caption(block, own)
        else:
            yield block
