import io
import itertools
import multiprocessing
import operator
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from slopewise.engines import progress
from slopewise.engines.threads import THREADS, Threads, thread_count
from slopewise.errors import DataError, OptionError


def bracket(left, right):
    return f"({left}{right})"


@pytest.mark.parametrize("count", [1, 2, 5])
def test_the_order_does_not_depend_on_the_threads(count):
    def unevenly(item):
        time.sleep(item % 3 / 1000)
        return item

    engine = Threads(count)
    assert list(engine.map(unevenly, iter(range(40)))) == list(range(40))
    assert engine.reduce(unevenly, bracket, range(7)) == "(((01)(23))((45)6))"
    assert list(engine.map(unevenly, [])) == []


def meet(count):
    """Succeeds only if that many tasks run at once."""
    barrier = threading.Barrier(count, timeout=20)
    assert sorted(Threads(count).map(lambda _: barrier.wait(), range(count))) == list(range(count))


def test_tasks_run_at_once_and_one_item_runs_inline():
    meet(3)
    assert list(THREADS.map(lambda _: threading.get_ident(), [0])) == [threading.get_ident()]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_has_its_own_pool():
    meet(2)
    child = multiprocessing.get_context("fork").Process(target=meet, args=(2,))
    child.start()
    child.join()
    assert child.exitcode == 0


def test_look_ahead_is_bounded():
    items = itertools.count()
    results = Threads(2).map(abs, items)
    assert [next(results) for _ in range(3)] == [0, 1, 2]
    assert next(items) <= 7


def test_the_first_error_in_order_is_raised_and_the_rest_cancelled():
    begun = []

    def fail(item):
        begun.append(item)
        time.sleep(0.02 if item == 1 else 0)
        if item:
            raise DataError("reader.no_rows", file=f"item {item}")

    def items():
        yield from range(3)
        raise DataError("reader.no_rows", file="the items")

    for source in (range(1000), items()):
        with pytest.raises(DataError, match="item 1"):
            list(Threads(3).map(fail, source))
    assert max(begun) < 8
    with pytest.raises(DataError, match="the items"):
        list(Threads(3).map(abs, items()))


def test_calls_from_many_threads_and_from_inside_tasks():
    engine = Threads(2)

    def nested(size):
        return engine.reduce(lambda n: sum(engine.map(abs, range(n))), operator.add, range(size))

    with ThreadPoolExecutor(4) as users:
        totals = list(users.map(nested, range(1, 30)))
    assert totals == [n * (n - 1) * (n - 2) // 6 for n in range(1, 30)]


def test_tasks_see_the_callers_floating_point_settings():
    barrier = threading.Barrier(2, timeout=20)

    def setting(_):
        barrier.wait()
        return np.geterr()["divide"]

    with np.errstate(divide="ignore"):
        assert list(Threads(2).map(setting, range(2))) == ["ignore", "ignore"]


def test_ctrl_c_does_not_wait_for_running_tasks():
    barrier, release, finished = threading.Barrier(2, timeout=20), threading.Event(), []

    def work(item):
        barrier.wait()
        if threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)
        release.wait(20)
        finished.append(item)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(Threads(2).map(work, range(100)))
        assert not finished
    finally:
        release.set()
        signal.signal(signal.SIGINT, previous)


def test_the_environment_sets_the_thread_count(monkeypatch):
    monkeypatch.setenv("SLOPEWISE_THREADS", "3")
    assert thread_count() == 3
    monkeypatch.setenv("SLOPEWISE_THREADS", "0")
    with pytest.raises(OptionError, match="SLOPEWISE_THREADS"):
        thread_count()


@pytest.mark.parametrize("total", [4, None])
@pytest.mark.parametrize(
    ("terminal", "step", "shown"), [(True, 0.6, True), (True, 0.1, False), (False, 0.6, False)]
)
def test_the_bar_needs_a_terminal_and_a_long_wait(monkeypatch, total, terminal, step, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr(progress, "monotonic", itertools.count(0, step).__next__)
    assert list(progress.with_progress("abcd", total)) == list("abcd")
    text = stream.getvalue()
    assert bool(text) == ("0:01" in text) == text.endswith(" \r") == shown
    assert ("50%" in text) == (shown and total == 4)
    assert "\n" not in text
