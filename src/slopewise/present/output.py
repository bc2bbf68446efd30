"""Documents and data tables, as text or in a file. The path "-" is standard output."""

from __future__ import annotations

import os
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from slopewise.errors import OptionError, check_choice
from slopewise.present.document import Document, Figure, Tabular
from slopewise.present.files import (
    DOCUMENT_FORMATS,
    TABLE_FORMATS,
    atomic_path,
    format_of,
    is_stdout,
    is_stream,
)
from slopewise.present.render.text import to_text
from slopewise.typing import PathLike

if TYPE_CHECKING:
    import polars as pl


_MOVED_AT_ONCE = 1 << 20
_BINARY = ("docx", "xlsx", "parquet")

# Each renderer is imported when its format is asked for, so that printing loads only text.


def render(document: Document, format: str, *, fragment: bool = False) -> str:
    """A document as text. With `fragment`, HTML and LaTeX are fit to paste into another page."""
    check_choice("format", format, DOCUMENT_FORMATS)
    match format:
        case "text":
            return to_text(document) + "\n"
        case "markdown":
            from slopewise.present.render.markdown import to_markdown

            return to_markdown(document)
        case "latex":
            from slopewise.present.render.latex import to_latex

            return to_latex(document, fragment=fragment)
        case "tabular":
            from slopewise.present.render.latex import to_tabular

            for table in (block for block in document.blocks if isinstance(block, Tabular)):
                return to_tabular(table)
            raise OptionError("writing.no_tabular")
        case "html":
            from slopewise.present.render.html import to_html, to_html_fragment

            return to_html_fragment(document) if fragment else to_html(document)
        case "csv":
            from slopewise.present.render.sheets import to_csv

            return to_csv(document)
        case "json":
            from slopewise.present.render.json import to_json

            return to_json(document)
    raise OptionError("writing.not_text", format=format)


def save(document: Document, path: PathLike, format: str | None = None) -> None:
    """Write a document in the format of its suffix. LaTeX's figures go beside it, as PDF."""
    format = _chosen(path, format, DOCUMENT_FORMATS, default="text")
    if format == "xlsx":
        from slopewise.present.render.sheets import sheets_of, write_workbook

        with atomic_path(path) as draft:
            write_workbook(sheets_of(document), draft)
    elif format == "docx":
        from slopewise.present.render.word import to_word

        with atomic_path(path) as draft:
            draft.write_bytes(to_word(document))
    elif format == "latex" and not is_stream(path):
        _save_latex(document, Path(path))
    else:
        _write_text([_for_path(document, path, format)], path, format)


def write_frames(
    frames: Iterable[pl.DataFrame], path: PathLike | None = None, format: str | None = None
) -> None:
    """Write frames with the same columns as one table, to a file or else to standard output.

    Only one frame is held at a time. Text, Markdown and LaTeX repeat the header every 10,000 rows.
    """
    from slopewise.present.render import frames as writers

    path = path or "-"
    format = _chosen(path, format, TABLE_FORMATS, default="csv")
    if format in _BINARY:
        with atomic_path(path) as draft:
            (writers.write_xlsx if format == "xlsx" else writers.write_parquet)(frames, draft)
    elif format in ("csv", "json"):
        pieces = writers.csv_pieces if format == "csv" else writers.json_pieces
        _write_text(pieces(frames), path, format)
    else:
        texts = (_for_path(page, path, format, fragment=True) for page in writers.pages(frames))
        _write_text(("\n" * bool(i) + text for i, text in enumerate(texts)), path, format)


def _chosen(path: PathLike, format: str | None, formats: tuple[str, ...], default: str) -> str:
    if format is None:
        return default if is_stream(path) else format_of(path, formats)
    check_choice("format", format, formats)
    if format in _BINARY and is_stdout(path) and sys.stdout.isatty():
        raise OptionError("writing.not_for_terminal", format=format)
    return format


def _for_path(document: Document, path: PathLike, format: str, fragment: bool = False) -> str:
    if format == "text" and is_stdout(path):
        return to_text(document, encoding=sys.stdout.encoding or "utf-8") + "\n"
    return render(document, format, fragment=fragment)


def _write_text(pieces: Iterable[str], path: PathLike, format: str) -> None:
    """Every format is UTF-8, but for plain text on standard output, which suits the console."""
    if not is_stdout(path):
        with atomic_path(path) as draft, draft.open("w+b") as file:
            needs_mark = format == "csv"
            for piece in pieces:
                if needs_mark and not piece.isascii():
                    _mark_as_utf8(file)
                    needs_mark = False
                file.write(piece.encode())
    elif format == "text" or not hasattr(sys.stdout, "buffer"):
        sys.stdout.writelines(pieces)
    else:
        sys.stdout.flush()
        sys.stdout.buffer.writelines(piece.encode() for piece in pieces)
        sys.stdout.buffer.flush()


def _mark_as_utf8(file: BinaryIO) -> None:
    """Put the mark before all that is written. Without it, Excel garbles a CSV file's Hangul."""
    end = file.tell()
    for start in reversed(range(0, end, _MOVED_AT_ONCE)):
        file.seek(start)
        moved = file.read(min(_MOVED_AT_ONCE, end - start))
        file.seek(start + len(BOM_UTF8))
        file.write(moved)
    file.seek(0)
    file.write(BOM_UTF8)
    file.seek(0, os.SEEK_END)


def _save_latex(document: Document, path: Path) -> None:
    from slopewise.present.plots.style import figure_bytes
    from slopewise.present.render.latex import to_latex

    figures = [block for block in document.blocks if isinstance(block, Figure)]
    stem = re.sub(r"[^\w-]", "-", path.stem)
    names = [f"{stem}-figure-{i}.pdf" for i in range(1, len(figures) + 1)]
    with ExitStack() as drafts:  # No file appears until all are ready.
        latex = drafts.enter_context(atomic_path(path))
        latex.write_text(to_latex(document, fragment=False, figures=names), encoding="utf-8")
        for figure, name in zip(figures, names):
            picture = drafts.enter_context(atomic_path(path.with_name(name)))
            picture.write_bytes(figure_bytes(figure.draw(), "pdf"))
