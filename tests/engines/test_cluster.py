import operator
import os
import socket
import time

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from support.cluster import local_client

from slopewise.engines import cluster
from slopewise.engines.choose import engine_for
from slopewise.engines.cluster import DaskEngine, connect
from slopewise.engines.threads import THREADS
from slopewise.errors import DataError, OptionError
from slopewise.sources.open import open_table


@pytest.fixture(scope="module")
def client():
    with local_client() as client:
        yield client


def test_the_tree_is_that_of_the_threads(client):
    def bracket(left, right):
        return f"({left} {right})"

    with connect(client.scheduler.address) as connected:
        engine = engine_for("rows/*.csv", connected)
        for items in (range(1), range(11), range(45), range(150)):
            assert engine.reduce(str, bracket, items) == THREADS.reduce(str, bracket, items)
        assert list(engine.map(lambda item: -item, iter(range(20)))) == list(range(0, -20, -1))
    with pytest.raises(OptionError, match="not connected"):
        engine_for("rows/*.csv", connected)


def test_the_first_error_arrives_as_itself(client):
    def fail(item):
        time.sleep(0.1 if item == 0 else 0)
        raise DataError("reader.no_rows", file=f"item {item}")

    with pytest.raises(DataError, match="item 0"):
        DaskEngine(client).reduce(fail, operator.add, range(5))
    with pytest.raises(DataError, match="item 0"):
        list(DaskEngine(client).map(fail, range(5)))


def test_workers_compute_a_dask_frames_partitions(client):
    frame = dd.from_pandas(pd.DataFrame({"x": np.arange(100.0), "g": np.arange(100) % 7}), 5)
    frame = frame.shuffle("g", shuffle_method="tasks")
    frame = frame.map_partitions(lambda rows: rows.assign(pid=os.getpid()))

    def summarise(part):
        columns = part.load().columns
        return np.array([columns["x"].values.sum(), (columns["pid"].values == here).sum()])

    here = os.getpid()
    for data, given in [(frame, client), (client.persist(frame), None)]:
        engine, parts = engine_for(data, given), open_table(data).partitions(["x", "pid"])
        assert list(engine.reduce(summarise, operator.add, parts)) == [4950, 0]
        assert list(sum(engine.map(summarise, parts))) == [4950, 0]


def test_ctrl_c_cancels_the_tasks(client, monkeypatch):
    def interrupted(items, total):
        yield items[0]
        raise KeyboardInterrupt

    monkeypatch.setattr(cluster, "with_progress", interrupted)
    others = set(client.cluster.scheduler.tasks)  # the cluster is shared with earlier tests
    with pytest.raises(KeyboardInterrupt) as caught:  # whose traceback keeps the locals alive
        DaskEngine(client).reduce(time.sleep, operator.is_, [0.05] * 500)
    for _ in range(200):
        if not (left := set(client.cluster.scheduler.tasks) - others):
            break
        time.sleep(0.05)
    assert not left, caught


def test_a_worker_that_dies_changes_nothing(client, tmp_path):
    marker = tmp_path / "died"

    def fragile(item):
        if item == 9 and not marker.exists():
            marker.touch()
            os._exit(1)
        return [item]

    assert DaskEngine(client).reduce(fragile, operator.add, range(16)) == list(range(16))
    assert marker.exists()


def test_an_unreachable_scheduler(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(OptionError, match=address), connect(address):
            pass


def test_a_client_needs_rows_that_workers_can_read(client):
    assert engine_for({"x": [1]}, None) is THREADS
    with pytest.raises(OptionError, match="files or a Dask"):
        engine_for({"x": [1]}, client)
    with pytest.raises(OptionError, match="type str"):
        engine_for("rows.csv", "a name")


def test_a_dask_frame_goes_to_the_default_client_if_there_is_one(client):
    frame = dd.from_pandas(pd.DataFrame({"x": [1.0, 2.0]}), 2)
    assert engine_for(frame) is THREADS
    with Client(client.scheduler.address) as default:
        assert engine_for(frame).client is default
        assert engine_for("rows.csv") is THREADS
