"""Several results as one, to print or to save."""

from typing import Any

from slopewise.errors import Note
from slopewise.present.document import Document, Figure, Tabular, kind_of
from slopewise.present.result import Result


class Collected(Result):
    """Several results as one document, from `collect`. `tidy` lists its tables and figures."""

    _page: Document
    _results: tuple[Result, ...]

    def _document(self) -> Document:
        return self._page

    def _columns(self) -> dict[str, Any]:
        exhibits = [block for block in self._page.blocks if isinstance(block, Tabular | Figure)]
        return {
            "kind": [kind_of(block) for block in exhibits],
            "caption": [str(block.caption) for block in exhibits],
        }

    def _contents(self) -> dict[str, Any]:
        return {**super()._contents(), "results": [each.to_dict() for each in self._results]}

    def _notes(self) -> list[Note]:
        notes = [note for each in self._results for note in each._notes()]
        return [note for at, note in enumerate(notes) if note not in notes[:at]]
