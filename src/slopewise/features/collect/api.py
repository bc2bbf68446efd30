"""Gather results into one document."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from slopewise.arguments import asked_language, chosen_language, public
from slopewise.errors import OptionError, check_choice
from slopewise.features.collect.document import collected_document
from slopewise.features.collect.result import Collected
from slopewise.present.document import Document, Figure
from slopewise.present.result import Result
from slopewise.typing import Lang, SupportsSavefig

Exhibit: TypeAlias = Result | SupportsSavefig


@public
def collect(
    results: Mapping[str, Exhibit] | Sequence[Exhibit | tuple[str, Exhibit]],
    *,
    title: str = "",
    notes: bool = True,
    lang: Lang | None = None,
) -> Collected:
    """Gather results and plots into one document, and number its tables and figures.

    Args:
        results: a dict from captions to results or plots. In a list, each keeps its own title,
            unless it is paired with a caption.
        title: the title of the whole document.
        notes: False leaves out the results' notes, which come last. They are still in `notes`.
        lang: the language of "Table 1"; by default that of the first result.

    Returns:
        The document, to save in any format.

    Example:
        >>> tables = {"Variables": sw.describe(boston, ["MEDV", "RM"]), "Prices": sw.compare(fit)}
        >>> sw.collect(tables, title="Results").save("tables.docx")
    """
    check_choice("notes", notes, (True, False))
    given = [*results.items()] if isinstance(results, Mapping) else results
    captioned = [*map(_with_caption, given)] if isinstance(given, Sequence) else []
    if not captioned or not all(isinstance(text, str) for text in (title, *dict(captioned))):
        raise OptionError("collect.error.not_results")
    own = [each for _, each in captioned if isinstance(each, Result)]
    lang = chosen_language(asked_language() or (own[0].lang if own else None))
    parts = [(caption, _document_of(each, lang)) for caption, each in captioned]
    document = collected_document(title, parts, notes, lang)
    return Collected(document, tuple(own), lang=lang, _pandas=any(each._pandas for each in own))


def _with_caption(given: Any) -> tuple[str, Exhibit]:
    return given if isinstance(given, tuple) and len(given) == 2 else ("", given)


def _document_of(exhibit: Any, lang: str) -> Document:
    if isinstance(exhibit, Result):
        return exhibit._exhibit()
    if not hasattr(exhibit, "savefig"):
        raise OptionError("collect.error.not_a_result", kind=type(exhibit).__name__)
    return Document("", lang, [Figure(lambda: exhibit)])
