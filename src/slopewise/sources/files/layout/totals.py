"""Find the rows that summarise others, wherever they stand in a file of any size."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.formats.source import CellBlock, CellSource
from slopewise.sources.files.layout.labels import has_telling_word, labels_among
from slopewise.sources.files.layout.proof import Judge, wholes_above_parts
from slopewise.sources.files.layout.tally import LABELLED, TRIED_ROWS, Tally, on_trial
from slopewise.sources.files.options import Settings
from slopewise.sources.files.spelling import shortened
from slopewise.typing import ReadOptions


def summaries_in(source: CellSource, settings: Settings, held_bytes: float) -> list[int]:
    """The keys of the rows to leave out. The first `held_bytes` of text are parsed only once."""
    if settings.totals == "keep" or (settings.keeps_rows and not settings.totals):
        return []
    if not (tally := Tally(source, settings, held_bytes)).marks:
        return []
    blocks = source.cut(len({*tally.searched, *tally.marks}), None)
    keys = _proven(source, tally, blocks, settings)
    names, values = tally.first_rows()
    for row, count in wholes_above_parts(values):
        if names[row] and blocks[0].start + row not in keys:
            source.note(Note("reader.whole_kept", {"label": shortened(names[row]), "count": count}))
            break
    return keys


def _proven(
    source: CellSource, tally: Tally, blocks: Sequence[CellBlock], settings: Settings
) -> list[int]:
    ends = tally.large_ends(blocks)
    worded = _worded(source, blocks, [tally.names[j] for j in tally.searched])
    in_full: set[str] = set()
    while worded or len(ends) or tally.has_label:
        found = list(source.map(partial(tally.labelled, tally.searched, in_full), worded))
        if not (any(map(len, found)) or len(ends) or tally.has_label):
            break
        # Short labels, such as SD, may stand in the other blocks too.
        fields = {0, *tally.keys, *(j for each in found for j in each["field"].unique())}
        others = partial(tally.labelled, [j for j in tally.searched if j in fields], in_full)
        found += source.map(others, [block for block in blocks if block not in worded])
        rows = _judged(source, tally, blocks, on_trial([*found, ends], in_full), settings)
        is_sampled = pl.len().over("family") >= TRIED_ROWS
        suspects = set(rows.filter(is_sampled, pl.col("goes") | pl.col("unclear"))["family"])
        if suspects <= in_full:
            return _settled(rows, source, blocks, settings)
        in_full |= suspects
    return []


def _judged(
    source: CellSource,
    tally: Tally,
    blocks: Sequence[CellBlock],
    labelled: pl.DataFrame,
    settings: Settings,
) -> pl.DataFrame:
    """The labelled rows, each with whether it `goes`, and whether it is `unclear`."""
    meanings = labels_among(labelled["label"])
    has_median = any(own.statistic == "median" for own in meanings.values())
    each = source.map(partial(tally.pieces, labelled, has_median), blocks)
    pieces = pl.concat([labelled.select(*LABELLED).clear(), *each], how="diagonal_relaxed")
    pieces = pieces.sort("start").with_columns(goes=False, unclear=False)
    if 0 < pieces["label"].count() < len(pieces):
        judge = Judge(pieces, {j: tally.numbers(j) for j in tally.marks})
        proven, unclear = judge.verdicts(tally.valued())
        if settings.totals == "drop":
            is_total = pieces["label"].is_in(_sums(pieces["label"], "sure", "plain"))
            proven, unclear = (
                proven | unclear | is_total.fill_null(False).to_numpy(),
                unclear & False,
            )
        pieces = pieces.with_columns(goes=proven, unclear=unclear)
    return pieces.drop_nulls("label")


def _sums(cells: pl.Series, *strengths: str) -> list[str]:
    """The cells that say just Total, or the like."""
    sums = {
        c: m for c, m in labels_among(cells).items() if (m.statistic, m.form) == ("sum", "whole")
    }
    return [cell for cell, meaning in sums.items() if meaning.strength in strengths]


def _worded(source: CellSource, blocks: Sequence[CellBlock], names: list[str]) -> list[CellBlock]:
    """The blocks that may hold a label in one of these columns."""
    if source.worded is not None:
        return [block for block in blocks if block.start in source.worded]
    return list(compress(blocks, source.map(partial(_has_word, names), blocks))) if names else []


def _has_word(names: list[str], block: CellBlock) -> bool:
    return any(map(has_telling_word, block.words(names)))


def _settled(
    labelled: pl.DataFrame, source: CellSource, blocks: Sequence[CellBlock], settings: Settings
) -> list[int]:
    if len(unclear := labelled.filter("unclear")):
        key, label = unclear.select("start", "label").row(0)
        block = next(block for block in blocks if key < block.stop)
        answers: dict[str, ReadOptions] = {"drop": {"totals": "drop"}, "keep": {"totals": "keep"}}
        said = {"label": shortened(label), "where": block.place_of(key - block.start)}
        raise settings.question("reader.total_unclear", answers, **said)
    left_out = labelled.filter("goes")
    names = left_out["label"].replace("", None).drop_nulls()
    notes = [Note("reader.sum_row")] * (len(names) < len(left_out))
    if len(names):
        shown = [f"“{shortened(name)}”" for name in names.unique(maintain_order=True)[:5]]
        shown[4:] = ["…"] * (len(shown) > 4)
        notes.append(Note("reader.summary_rows", {"count": len(names), "labels": shown}))
    # All and World are often levels, so they are pointed out only where they stand alone.
    kept = labelled.filter(~pl.col("goes"))["label"]
    is_alone = kept.is_in(labelled.filter(pl.col("label").is_unique())["label"].implode())
    told = {*_sums(kept, "sure", "plain"), *_sums(kept.filter(is_alone), "loose")}
    notes += [Note("reader.total_kept", {"label": shortened(label)}) for label in sorted(told)]
    source.note(*notes)
    return left_out["start"].to_list()
