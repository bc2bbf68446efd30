"""slopewise predict"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import polars as pl
from click.core import ParameterSource

from slopewise import scratch
from slopewise.cli import options
from slopewise.cli.output import remark
from slopewise.design.block import make_block
from slopewise.errors import Note, OptionError
from slopewise.features.penalised.compute import point_request
from slopewise.features.penalised.result import model_of
from slopewise.features.predict.request import (
    SCALES,
    UNSEEN,
    Outcome,
    PredictionRequest,
    request_for,
)
from slopewise.features.save.api import load
from slopewise.fit import Fit, fitted_of
from slopewise.formula.names import resolve
from slopewise.inference.prediction.predictor import INTERVALS
from slopewise.language.catalogue import word
from slopewise.present.files import TABLE_FORMATS, format_of, is_stream
from slopewise.present.output import write_frames
from slopewise.sources.files.originals import Originals
from slopewise.sources.table import Partition
from slopewise.typing import Unseen

TYPED_FORMATS = ("json", "parquet", "xlsx")


@click.command("predict")
@click.argument("model", type=options.FILE)
@click.argument("file", type=options.FILE)
@click.option("--interval", type=click.Choice(INTERVALS), default=INTERVALS[0])
@options.level
@click.option("--scale", type=click.Choice(SCALES), default=SCALES[0])
@click.option("--weights", metavar="COLUMN")
@click.option("--unseen", type=click.Choice(UNSEEN), default=UNSEEN[0])
@click.option("--keep", multiple=True, metavar="COLUMN")
@click.option("--keep-all", is_flag=True)
@options.output(*TABLE_FORMATS)
@options.lang
@options.reading
def command(
    model: str,
    file: str,
    interval: str,
    level: float,
    scale: str,
    weights: str | None,
    unseen: Unseen,
    keep: tuple[str, ...],
    keep_all: bool,
    format: str | None,
    output: str | None,
    lang: str,
    **reading: Any,
) -> None:
    """
    slopewise fit examples/boston.csv "MEDV ~ RM" --save model.json
    slopewise predict model.json examples/boston.csv --interval prediction --keep RM
    """
    output = output or "-"
    format = format or _implied_format(output)
    fit, reading = load(model), options.given(reading)
    if isinstance(fit, Fit):
        request = request_for(
            fitted_of(fit), file, interval, level, scale, weights, unseen, reading
        )
    else:
        _refuse_given("interval", "level", "weights", *["scale"] * (scale != SCALES[0]))
        request = point_request(model_of(fit), file, unseen, reading)
    table: Any = request.table.source
    kept = table.names if keep_all else [resolve(name, table.names) for name in keep]
    originals = Originals(table, list(dict.fromkeys(kept)), format in TYPED_FORMATS)
    frames = _frames(request, originals)
    write_frames(_once_complete(frames) if is_stream(output) else frames, output, format)
    notes = request.notes
    if isinstance(fit, Fit) and not fitted_of(fit).estimate.can("mean_variance"):
        notes.append(Note("predict.no_intervals"))
    remark(word(note, lang) for note in notes)


def _refuse_given(*names: str) -> None:
    for name in names:
        if click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise OptionError("penalised.error.point_only", name=f"--{name}")


def _implied_format(output: str) -> str:
    if is_stream(output):
        return "text" if sys.stdout.isatty() else "csv"
    return format_of(output, TABLE_FORMATS)


def _frames(request: PredictionRequest, originals: Originals) -> Iterator[pl.DataFrame]:
    rows = request.rows

    def visit(twins: tuple[Any, Any]) -> tuple[list[pl.Series], Outcome]:
        block = make_block(rows.plan, twins[1], rows.layout)
        return _kept_columns(originals, twins[0]), request.forecast(block)

    # Neighbouring partitions share their decoded columns, so the kept columns need their own.
    copies = [rows.table.partitions(rows.plan.columns, rows.plan.labels) for _ in range(2)]
    for kept, outcome in rows.engine.map(visit, list(zip(*copies))):
        found = request.columns_of(request.noted(outcome)).items()
        own = {name: pl.Series(values, nan_to_null=True) for name, values in found}
        copied = {}
        for series in kept:
            name = series.name
            while name in own or name in copied:
                name += "_input"
            copied[name] = series
        yield pl.DataFrame(copied | own)


def _kept_columns(originals: Originals, partition: Partition) -> list[pl.Series]:
    parts, rows = partition.origin()
    return [pl.concat(pieces)[rows] for pieces in zip(*map(originals.of, parts))]


def _once_complete(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """What is printed cannot be taken back, so the frames wait on disk until all are made."""
    with scratch.folder() as folder:
        paths = []
        for place, frame in enumerate(frames):
            paths.append(Path(folder, str(place)))
            frame.write_ipc(paths[-1])
        for path in paths:
            yield pl.read_ipc(path.read_bytes())
