"""The base of every result: it prints, shows in a notebook, and converts to every format."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from slopewise.arguments import public_methods
from slopewise.errors import Note
from slopewise.language.catalogue import word
from slopewise.present.document import Document
from slopewise.present.files import PathLike
from slopewise.present.output import render, save
from slopewise.present.render.text import WIDTH, to_text
from slopewise.present.tables import records_of, table_of


@public_methods
@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result(ABC):
    """A feature writes `document` and `_columns`, and the rest follows.

    Its own dataclass needs `repr=False`, to keep the one here.
    """

    lang: str
    _pandas: bool = False  # tables come back as pandas

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        public_methods(cls)

    @abstractmethod
    def document(self) -> Document:
        """What there is to show."""

    @abstractmethod
    def _columns(self) -> Mapping[str, Any]:
        """The columns of `tidy`."""

    def _notes(self) -> Sequence[Note]:
        return ()

    def _contents(self) -> dict[str, Any]:
        """All of `to_dict` but the notes."""
        return {"rows": records_of(self._columns())}

    def _table(self, columns: Mapping[str, Any]) -> Any:
        return table_of(columns, self._pandas)

    @property
    def notes(self) -> list[str]:
        """What to know about this result, as sentences."""
        return [str(word(note, self.lang)) for note in self._notes()]

    def tidy(self) -> Any:
        """The result's main table."""
        return self._table(self._columns())

    def to_dict(self) -> dict[str, Any]:
        """The tables and notes, in Python's own types."""
        return {**self._contents(), "notes": self.notes}

    def to_json(self) -> str:
        """`to_dict` as strict JSON, with null for an undefined number."""
        from slopewise.present.render.json import to_json

        return to_json(self.to_dict())

    def to_text(self, width: int = WIDTH, encoding: str = "utf-8") -> str:
        """Aligned text, with prose folded at `width`, in the characters that `encoding` has."""
        return to_text(self.document(), width, encoding)

    def to_markdown(self) -> str:
        """GitHub's Markdown, with maths between dollar signs and figures embedded."""
        return render(self.document(), "markdown")

    def to_latex(self, *, fragment: bool = True) -> str:
        """LaTeX to paste into a paper, or a whole document. Only `save` can add the figures."""
        return render(self.document(), "latex", fragment=fragment)

    def to_html(self, *, fragment: bool = False) -> str:
        """A self-contained page, or a fragment to put in another."""
        return render(self.document(), "html", fragment=fragment)

    def save(self, path: PathLike, format: str | None = None) -> None:
        """Write a .html, .md, .tex, .docx, .txt, .xlsx, .csv or .json file."""
        save(self.document(), path, format)

    def __str__(self) -> str:
        # Respelled for the console, so that print() cannot fail on one that lacks β̂.
        return self.to_text(encoding=getattr(sys.stdout, "encoding", None) or "utf-8")

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.to_html(fragment=True)
