"""A scale's α, and a table of its items."""

import re
from collections.abc import Mapping, Sequence

from slopewise.errors import Note
from slopewise.features.reliability.compute import ItemAnalysis
from slopewise.language.catalogue import say
from slopewise.language.numbers import fixed
from slopewise.present.document import Document, Notes, Paragraph, Tabular

_REVERSED = re.compile(r"[\d.]+ - (?!.* [-+] ).+")  # a number less just one term


def reliability_document(
    analysis: ItemAnalysis, labels: Mapping[str, str], notes: Sequence[Note], lang: str
) -> Document:
    alphas = {"alpha": fixed(analysis.alpha), "standardised": fixed(analysis.standardised_alpha)}
    verdict = say(lang, "reliability.alpha", items=len(analysis.names), n=analysis.nobs, **alphas)
    keys = ["reliability.item", "describe.mean", "describe.sd"]
    keys += ["reliability.item_total_r", "reliability.alpha_if_dropped"]
    figures = analysis.item_total_correlations, analysis.alphas_if_dropped
    rows = [
        [_item(name, labels[name], lang), fixed(mean, 2), fixed(sd, 2), fixed(r), fixed(alpha)]
        for name, mean, sd, r, alpha in zip(analysis.names, analysis.means, analysis.sds, *figures)
    ]
    table = Tabular(
        [say(lang, key) for key in keys], rows, footnotes=[say(lang, "reliability.total")]
    )
    return Document(say(lang, "reliability.title"), lang, [Paragraph(verdict), table, Notes(notes)])


def _item(name: str, label: str, lang: str) -> str:
    """An item such as 6 - q3 is marked as reversed, as a paper would print it."""
    if not _REVERSED.fullmatch(name):
        return label
    return say(lang, "reliability.reversed_item", item=label.split(" - ", 1)[-1])
