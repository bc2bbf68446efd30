"""Documents one after another, with their tables and figures numbered in one series each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from slopewise.language.catalogue import say, word
from slopewise.present.document import Block, Document, Figure, Heading, Notes, Table


def collected_document(
    title: str, parts: Sequence[tuple[str, Document]], with_notes: bool, lang: str
) -> Document:
    numbers = {"table": count(1), "figure": count(1)}

    def numbered(kind: str, caption: str) -> str:
        return say(lang, f"collect.{kind}", number=next(numbers[kind]), caption=caption)

    blocks: list[Block] = []
    for caption, document in parts:
        for block in _captioned(document, caption):
            match block:
                case Table():
                    blocks.append(block.with_caption(numbered("table", block.caption)))
                case Figure():
                    blocks.append(replace(block, caption=numbered("figure", block.caption)))
                case Notes(items):
                    blocks.append(Notes(word(item, document.lang) for item in items if with_notes))
                case _:
                    blocks.append(block)
    return Document(title, lang, blocks)


def _captioned(document: Document, caption: str) -> Iterator[Block]:
    """The first table takes the caption, or else the first figure, or else a heading does."""
    tables = [block for block in document.blocks if isinstance(block, Table)]
    figures = [block for block in document.blocks if isinstance(block, Figure)]
    first, title = [*tables, *figures, None][0], caption or document.title
    if first is None and title:
        yield Heading(title)
    for block in document.blocks:
        if isinstance(block, Table | Figure):
            own = caption if block is first and caption else block.caption or title
            yield (
                block.with_caption(own) if isinstance(block, Table) else replace(block, caption=own)
            )
        else:
            yield block
