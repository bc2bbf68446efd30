"""What goes wrong between passes, and on clusters, is mended or said at once."""

import os
import socket
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest
from distributed import Client
from support.cluster import local_client

import slopewise as sw
from slopewise.engines import cluster
from slopewise.engines.choose import engine_for
from slopewise.sources.files import table as file_table
from slopewise.sources.files.formats import store, typed
from slopewise.sources.files.formats.text import TextBlock
from slopewise.sources.files.partition import StreamedPartition
from slopewise.sources.open import open_table
from slopewise.sources.table import Partition

pytestmark = pytest.mark.usefixtures("streamed")


@pytest.mark.parametrize(
    ("words", "passes"),
    [
        (["fit", "y ~ x + g", "--format", "csv"], 1),
        (["fit", "y ~ x + g"], 2),
        (["fit", "y ~ x + g", "--vcov", "HC3"], 2),
        (["fit", "y ~ x + g", "--cluster", "day"], 2),
        (["fit", "y ~ scale(x) + center(z)", "--format", "csv"], 2),
        (["select", "y ~ x + z + g"], 1),
    ],
)
def test_the_number_of_passes(words, passes, folder, frame, run, monkeypatch):
    sizes, load = [], StreamedPartition.load

    def counted(partition):
        chunk = load(partition)
        sizes.append(chunk.size)
        return chunk

    monkeypatch.setattr(StreamedPartition, "load", counted)
    monkeypatch.setenv("SLOPEWISE_THREADS", "1")  # no block is then read ahead of need
    assert run(words[0], folder / "whole.csv", *words[1:]).exit_code == 0
    # The first block is enough to show that no column is confined to one cluster.
    glance = sizes[0] if "--cluster" in words else 0
    assert sum(sizes) == passes * len(frame) + glance


@pytest.mark.parametrize("remote", [False, True])
def test_a_file_that_changes_between_passes(remote, frame, tmp_path, client):
    frame.write_csv(path := tmp_path / "rows.csv")
    fit = sw.ols("y ~ x", path, client=client if remote else None)
    frame[1:].write_csv(path)
    with pytest.raises(sw.SlopewiseError, match=r"rows\.csv has changed"):
        fit.summary().to_dict()


def test_a_query_that_changes_between_passes(frame, tmp_path):
    frame.write_csv(path := tmp_path / "rows.csv")
    fit = sw.ols("y ~ x", pl.scan_csv(path))
    frame.with_columns(pl.col("y").reverse()).write_csv(path)
    with pytest.raises(sw.SlopewiseError, match="have changed"):
        fit.with_vcov("HC1")


def test_files_with_different_columns(frame, tmp_path, run):
    frame.write_csv(tmp_path / "a.csv")
    frame.rename({"x": "X"}).write_csv(tmp_path / "b.csv")
    result = run("fit", tmp_path / "*.csv", "y ~ x")
    assert result.exit_code == 1
    assert all(part in result.stderr for part in ("a.csv has 'x'", "b.csv does not"))


def test_an_unreachable_scheduler(folder, run, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        result = run("fit", folder / "whole.csv", "y ~ x", "--scheduler", address)
    assert result.exit_code == 1
    assert f"No Dask scheduler answered at '{address}'" in result.stderr


def test_workers_read_even_a_small_file_themselves(folder, frame, client, monkeypatch):
    monkeypatch.setattr(store, "KEPT_BYTES", 1 << 20)
    table = open_table(folder / "whole.csv")
    table.partitions(["y", "x"], ["firm"])  # which samples the rows
    monkeypatch.setattr(TextBlock, "parse", lambda *_: pytest.fail("The client read a block."))
    fit = sw.ols("y ~ x", table, cluster="firm", client=client)
    np.testing.assert_allclose(fit.bse, sw.ols("y ~ x", frame, cluster="firm").bse, rtol=1e-10)


@pytest.mark.parametrize("in_order", [False, True])
def test_a_doubt_that_a_worker_meets_is_settled_by_all_the_rows(in_order, tmp_path, client):
    cells = [str(900 + i % 7) for i in range(20_000)]
    cells[7_654], cells[16_543] = "1.200", "0,5"
    (path := tmp_path / "rows.csv").write_text("x;y\n" + "".join(f"1;{cell}\n" for cell in cells))
    engine, total = engine_for(table := open_table(path), client), sum(map(int, cells[:7_654]))
    parts = table.partitions(["y"])
    if in_order:
        values = np.concatenate(list(engine.map(lambda p: p.load().columns["y"].values, parts)))
    else:
        values = engine.reduce(lambda p: p.load().columns["y"].values, np.append, parts)
    assert (len(values), values[:7_655].sum(), values[16_543]) == (20_000, total + 1200, 0.5)
    assert "decimal_comma" in repr(table.notes)


@pytest.mark.parametrize("writer", ["write_csv", "write_parquet"])
def test_workers_prove_a_total(writer, frame, tmp_path, client):
    rows = frame.select("g", "y", "z")
    total = rows.select(pl.lit("Total").alias("g"), pl.exclude("g").sum())
    getattr(pl.concat([rows, total]), writer)(tmp_path / "rows")
    assert sw.ols("y ~ z", tmp_path / "rows", client=client).nobs == len(rows)


def test_a_fit_outlives_its_client(folder, frame, client):
    with Client(client.scheduler.address, set_as_default=False) as brief:
        fit = sw.ols("y ~ x", folder / "whole.csv", client=brief)
        held = sw.ols("y ~ x", brief.persist(dd.from_pandas(frame.to_pandas(), 2)))
    expected = sw.ols("y ~ x", frame, vcov="HC1")
    np.testing.assert_allclose(fit.with_vcov("HC1").bse, expected.bse, rtol=1e-10)
    np.testing.assert_allclose(fit.resid, expected.resid, atol=1e-10)
    with pytest.raises(sw.SlopewiseError, match="persisted on a cluster"):
        held.with_vcov("HC1")


@pytest.fixture
def deserted():
    with local_client(0) as client:
        yield client


def test_a_cluster_with_no_workers(folder, deserted, monkeypatch):
    monkeypatch.setattr(cluster, "DESERTED_SECONDS", 0.1)
    with pytest.raises(sw.SlopewiseError, match="no workers"):
        sw.ols("y ~ x", folder / "whole.csv", client=deserted)


def test_a_client_that_closes_during_a_fit(folder, deserted, monkeypatch):
    closing, wait = threading.Thread(target=deserted.close), cluster.DaskEngine._wait
    monkeypatch.setattr(cluster.DaskEngine, "_wait", lambda *given: closing.start() or wait(*given))
    with pytest.raises(sw.SlopewiseError, match="cluster stopped"):
        sw.ols("y ~ x", folder / "whole.csv", client=deserted)
    closing.join()


def test_a_worker_that_is_killed_during_a_fit(folder, client, tmp_path):
    @dataclass
    class Fatal(Partition):
        partition: Partition
        marker: Path

        def load(self):
            if not self.marker.exists():
                self.marker.touch()
                os._exit(1)
            return self.partition.load()

        def locate(self, row):
            return self.partition.locate(row)

    table = open_table(folder / "part*.csv")
    whole = table.partitions
    table.partitions = lambda *request: [*whole(*request)[:-1], Fatal(whole(*request)[-1], died)]
    died = tmp_path / "died"
    fit = sw.ols("y ~ x + g", table, cluster="day", client=client)
    expected = sw.ols("y ~ x + g", folder / "part*.csv", cluster="day")
    assert died.exists()
    np.testing.assert_allclose(fit.bse, expected.bse, rtol=1e-13)


def test_kept_columns_are_decoded_once(frame, run, tmp_path, monkeypatch):
    sw.ols("y ~ x", frame).save(tmp_path / "model.json")
    frame.write_parquet(tmp_path / "new.parquet")
    reads, parse = [], typed.TypedBlock.parse
    monkeypatch.setattr(file_table, "PART_CELLS", 100)
    monkeypatch.setattr(
        typed.TypedBlock, "parse", lambda *call: reads.append(tuple(call[1])) or parse(*call)
    )
    printed = run("predict", tmp_path / "model.json", tmp_path / "new.parquet", "--keep", "z")
    assert pl.read_csv(printed.stdout.encode())["z"].equals(frame["z"])
    assert sorted(reads) == [("x",), ("z",)]


FORKED = """
import multiprocessing, sys, slopewise as sw
def count(_):
    try:
        return sw.ols("y ~ z", sys.argv[1]).nobs
    except sw.SlopewiseError as error:
        return "spawn" in str(error)
def forked():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.map(count, [0])[0]
import polars
print(forked(), count(0), forked())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")
def test_a_forked_worker_reads_a_file_or_says_why_it_cannot(folder, frame):
    command = [sys.executable, "-c", FORKED, folder / "whole.csv"]
    before, own, after = subprocess.check_output(command, text=True, timeout=120).split()
    assert before == own == str(len(frame))
    assert after in (own, "True")


@pytest.mark.parametrize("option", ["-o", "--save"])
def test_the_input_is_not_written_over(option, frame, run, tmp_path):
    frame.write_csv(path := tmp_path / "rows.csv")
    assert "would replace" in run("fit", path, "y ~ x", option, f"{tmp_path}/./rows.csv").stderr
    assert path.read_text() == frame.write_csv()


def test_a_pattern_that_the_shell_expanded(folder, run):
    assert "Put quotes" in run("fit", *folder.glob("part*.csv"), "y ~ x").stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk(folder, monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    command = [sys.executable, "-m", "slopewise", "fit", folder / "whole.csv", "y ~ x"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=60)
    assert done.stderr.startswith("Error: ")
    assert done.stderr.count("No space left") == 1
