"""Find the rows that summarise others, wherever they stand in a file of any size."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import polars as pl

from slopewise.errors import Note
from slopewise.sources.files.formats.source import CellBlock, CellSource
from slopewise.sources.files.layout.labels import has_telling_word, labels_among
from slopewise.sources.files.layout.proof import Judge
from slopewise.sources.files.layout.tally import Tally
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
    ends = {(blocks[i].start, i): name for i, name in tally.large_ends().items()}
    worded = _worded(source, blocks, [tally.names[j] for j in tally.searched])
    if not (worded or ends or tally.has_label):
        return []
    labels = pl.concat(source.map(tally.labels_in, [*worded, *source.ends()])).unique()
    if labels.is_empty() and not ends:
        return []
    has_median = any(own.statistic == "median" for own in labels_among(labels["label"]).values())
    each = source.map(
        partial(tally.pieces, labels=labels, ends=ends, has_median=has_median), blocks
    )
    pieces = pl.concat(each, how="diagonal_relaxed").sort("start")
    if pieces["label"].null_count() in (0, len(pieces)):
        return []
    judge = Judge(pieces, {j: tally.numbers(j) for j in tally.marks})
    proven, unclear = judge.verdicts(tally.valued())
    labelled = pieces.with_columns(proven=proven, unclear=unclear).drop_nulls("label")
    return _settled(labelled, source, blocks, settings)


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
    meanings = labels_among(labelled["label"])
    sums = {c: m for c, m in meanings.items() if m.statistic == "sum" and m.form == "whole"}
    totals = [cell for cell, meaning in sums.items() if meaning.strength != "loose"]
    goes = pl.col("proven")
    if settings.totals == "drop":
        goes |= pl.col("unclear") | pl.col("label").is_in(totals)
    elif len(unclear := labelled.filter("unclear")):
        key, label = unclear.select("start", "label").row(0)
        block = next(block for block in blocks if key < block.stop)
        answers: dict[str, ReadOptions] = {"drop": {"totals": "drop"}, "keep": {"totals": "keep"}}
        said = {"label": shortened(label), "where": block.place_of(key - block.start)}
        raise settings.question("reader.total_unclear", answers, **said)
    left_out = labelled.filter(goes)
    names = left_out["label"].replace("", None).drop_nulls()
    notes = [Note("reader.sum_row")] * (len(names) < len(left_out))
    if len(names):
        shown = [f"“{shortened(name)}”" for name in names.unique(maintain_order=True)[:5]]
        shown[4:] = ["…"] * (len(shown) > 4)
        notes.append(Note("reader.summary_rows", {"count": len(names), "labels": shown}))
    # All and World are often levels, so they are pointed out only where they stand alone.
    is_told = pl.col("label").is_in(totals) | pl.col("label").is_unique()
    is_kept = pl.col("label").is_in(list(sums)) & is_told & ~goes
    kept = labelled.filter(is_kept)["label"].unique(maintain_order=True)
    notes += [Note("reader.total_kept", {"label": shortened(label)}) for label in kept]
    source.note(*notes)
    return left_out["start"].to_list()
