"""The base of every result: it prints, shows in a notebook, and converts to every format."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, field
from typing import Any

from slopewise.arguments import Public, chosen_language
from slopewise.errors import Note
from slopewise.language.catalogue import word
from slopewise.present.document import Document
from slopewise.present.files import OutputFormat
from slopewise.present.output import render, save
from slopewise.present.render.text import WIDTH, to_text
from slopewise.present.tables import records_of, table_of
from slopewise.typing import DataFrame, PathLike


class Result(Public, ABC):
    """What every result does: it prints, shows itself in a notebook, and converts to any format."""

    # A feature writes `_document` and `_columns`, and the rest follows. The names of its own fields
    # start with an underscore.
    _: KW_ONLY
    lang: str = field(default_factory=chosen_language)  # that of the call which makes it
    _pandas: bool = False  # tables come back as pandas
    _remarks: Sequence[Note] = ()  # the notes, unless `_notes` works them out

    @abstractmethod
    def _document(self) -> Document:
        """What there is to show."""

    @abstractmethod
    def _columns(self) -> Mapping[str, Any]:
        """The columns of `tidy`."""

    def _exhibit(self) -> Document:
        """What a paper would print of it, for `collect`."""
        return self._document()

    def _csv_table(self) -> DataFrame:
        """The table that a command writes as CSV."""
        return self.tidy()

    def _notes(self) -> Sequence[Note]:
        return self._remarks

    def _contents(self) -> dict[str, Any]:
        """All of `to_dict` but the notes."""
        return {"rows": self._rows()}

    def _rows(self) -> list[dict[str, Any]]:
        return records_of(self._columns())

    def _table(self, columns: Mapping[str, Any]) -> DataFrame:
        return table_of(columns, self._pandas)

    @property
    def notes(self) -> list[str]:
        """What to know about this result, as sentences."""
        return [str(word(note, self.lang)) for note in self._notes()]

    def tidy(self) -> DataFrame:
        """The result's numbers as a table.

        Returns:
            The rows that the result's own description names.

        Example:
            >>> fit.summary().tidy().shape
            (3, 7)
        """
        return self._table(self._columns())

    def to_dict(self) -> dict[str, Any]:
        """The result as data.

        Returns:
            Its tables and notes, in Python's own types.

        Example:
            >>> fit.summary().to_dict()["model"]["nobs"]
            506
        """
        return {**self._contents(), "notes": self.notes}

    def to_json(self) -> str:
        """The contents of `to_dict`, for another program.

        Returns:
            Strict JSON, with null for an undefined number.

        Example:
            >>> text = fit.summary().to_json()
        """
        from slopewise.present.render.json import to_json

        return to_json(self.to_dict())

    def to_text(self, width: int = WIDTH, encoding: str = "utf-8") -> str:
        """The result as it prints.

        Args:
            width: the column at which prose is folded.
            encoding: symbols that this encoding lacks are spelled in characters that it has.

        Returns:
            Aligned text.

        Example:
            >>> fit.summary().to_text(encoding="ascii").isascii()
            True
        """
        return to_text(self._document(), width, encoding)

    def to_markdown(self) -> str:
        """The result for a README or a notebook.

        Returns:
            GitHub's Markdown, with maths between dollar signs and figures embedded.

        Example:
            >>> text = fit.summary().to_markdown()
        """
        return render(self._document(), "markdown")

    def to_latex(self, *, fragment: bool = True) -> str:
        """The result for a paper. Only `save` can add the figures.

        Args:
            fragment: True gives a part to paste into a paper, and False a whole document.

        Returns:
            LaTeX.

        Example:
            >>> text = fit.summary().to_latex(fragment=False)
        """
        return render(self._document(), "latex", fragment=fragment)

    def to_tabular(self) -> str:
        """The first table alone, to input into a paper's own table float.

        Returns:
            A LaTeX tabular with the rules of booktabs, and no title, caption or notes.

        Example:
            >>> sw.compare(fit).to_tabular().splitlines()[1]
            '\\\\toprule'
        """
        return render(self._document(), "tabular")

    def to_html(self, *, fragment: bool = False) -> str:
        """The result for a browser.

        Args:
            fragment: True gives a part to put in another page, and False a whole page.

        Returns:
            HTML that needs no other file.

        Example:
            >>> page = fit.summary().to_html()
        """
        return render(self._document(), "html", fragment=fragment)

    def save(self, path: PathLike, format: OutputFormat | None = None) -> None:
        """Write the result to a file.

        Args:
            path: a .txt, .md, .tex, .html, .docx, .xlsx, .csv or .json file.
            format: the format, where the suffix does not tell it. "tabular" writes `to_tabular`.

        Example:
            >>> fit.summary().save("summary.xlsx")
        """
        save(self._document(), path, format)

    def __str__(self) -> str:
        # Respelled for the console, so that print() cannot fail on one that lacks β̂.
        return self.to_text(encoding=getattr(sys.stdout, "encoding", None) or "utf-8")

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.to_html(fragment=True)
