"""Run work on a dask.distributed cluster, whose workers read their own rows."""

import logging
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import Any
from uuid import uuid4

from slopewise.engines.engine import Engine, Item, Output, merge_tree
from slopewise.engines.progress import with_progress
from slopewise.engines.threads import THREADS
from slopewise.errors import DataError, Note, OptionError, SlopewiseError, require
from slopewise.sources.dask_frame import ComputedPartition, DaskPartition, WantedColumns
from slopewise.sources.table import Unsettled, Wrapper

CONNECT_SECONDS = 3
WATCH_SECONDS = 0.5
DESERTED_SECONDS = 15  # time enough for a worker that died to be started again
TASKS_PER_THREAD = 4
MOST_ITEMS_PER_TASK = 16
LARGE_FUNCTION_BYTES = 1 << 20


class DaskEngine(Engine):
    """Workers get tasks and never data, so a result lost with a worker can be computed again.

    A fit may outlive its client. Its later passes are then made in this process.
    """

    def __init__(self, client: Any) -> None:
        self.client = client

    def map(self, function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        listed = list(items)
        if not self._is_running:
            return THREADS.map(function, _readable_here(listed))
        return with_progress(self._results(function, listed), len(listed))

    def reduce(
        self,
        function: Callable[[Item], Output],
        merge: Callable[[Output, Output], Output],
        items: Iterable[Item],
    ) -> Output:
        listed = list(items)
        while self._is_running:
            try:
                return self._reduced(function, merge, listed)
            except Unsettled as doubt:
                doubt.settle()
        return THREADS.reduce(function, merge, _readable_here(listed))

    def _reduced(
        self,
        function: Callable[[Item], Output],
        merge: Callable[[Output, Output], Output],
        listed: list[Any],
    ) -> Output:
        with self._pending() as futures:
            visit: Callable[[Any], Output] = function
            if not _are_of_dask(listed):
                visit, listed = partial(_reduce_bundle, function, merge), self._bundles(listed)
            futures.extend(self._submit_each(visit, listed))
            # To spare the workers' memory, merges have priority and results are released early.
            futures.append(merge_tree(partial(self._submit, merge, priority=1), futures))
            for _ in with_progress(listed, len(listed)):
                self._wait(futures[0])
                if (done := futures.popleft()) is not futures[-1]:  # the last is the result
                    done.release()
            return self._wait(futures[0]).result()

    def _bundles(self, items: list[Item]) -> list[list[Item]]:
        """Group neighbouring items into tasks. A bundle of 2ᵏ is a whole subtree of the merge,
        so bundling does not change the result."""
        length, fewest = MOST_ITEMS_PER_TASK, self._enough_tasks()
        while length > 1 and len(items) < length * fewest:
            length //= 2
        return [items[start : start + length] for start in range(0, len(items), length)]

    def _results(self, function: Callable[[Item], Output], items: list[Item]) -> Iterator[Output]:
        done = 0
        while done < len(items):
            try:
                for result in self._in_order(function, items[done:]):
                    done += 1
                    yield result
            except Unsettled as doubt:
                doubt.settle()

    def _in_order(self, function: Callable[[Item], Output], items: list[Item]) -> Iterator[Output]:
        with self._pending() as futures:
            ahead = self._enough_tasks()
            for future in self._submit_each(function, items):
                futures.append(future)
                if len(futures) >= ahead:
                    yield self._wait(futures[0]).result()
                    futures.popleft().release()
            while futures:
                yield self._wait(futures[0]).result()
                futures.popleft().release()

    def _enough_tasks(self) -> int:
        return TASKS_PER_THREAD * max(sum(self.client.nthreads().values()), 1)

    def _wait(self, future: Any) -> Any:
        """Wait until the future succeeds. Unlike Dask, give up if there are no workers left."""
        is_adaptive = getattr(self.client.cluster, "_adaptive", None) is not None
        last_had_workers = monotonic()
        while not future.done():
            try:
                future.exception(timeout=WATCH_SECONDS)
            except TimeoutError:
                if is_adaptive or self.client.nthreads():
                    last_had_workers = monotonic()
                elif monotonic() - last_had_workers > DESERTED_SECONDS:
                    raise SlopewiseError("engines.deserted", seconds=DESERTED_SECONDS) from None
        if future.status in ("error", "cancelled"):
            future.result()
        return future

    def _submit(self, function: Callable[..., Any], *futures: Any, priority: int = 0) -> Any:
        return self.client.submit(function, *futures, key=_key(), priority=priority)

    def _submit_each(self, function: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
        function, *shared = self._shared(function)
        if not _are_of_dask(items):
            yield from (self._submit(partial(function, item), *shared) for item in items)
            return
        # One graph for a whole Dask frame, so that steps shared by its partitions run only once.
        tasks = [_task_with_rows(function, item, shared) for item in items]
        futures = deque(self.client.compute(tasks))
        try:
            while futures:
                yield futures.popleft()
        finally:
            futures.clear()

    def _shared(self, function: Callable[[Any], Any]) -> tuple[Any, ...]:
        """The function for tasks to call, followed by any futures that it takes after the item.

        A function that carries much, such as absorbed effects, is sent once and not in each task.
        """
        from distributed.protocol import pickle

        if len(pickled := pickle.dumps(function)) < LARGE_FUNCTION_BYTES:
            return (function,)
        with warnings.catch_warnings():  # `scatter` would lose it if its worker died
            warnings.filterwarnings("ignore", "Sending large graph")
            return _call_shared, self._submit(partial(pickle.loads, pickled))

    @contextmanager
    def _pending(self) -> Iterator[deque[Any]]:
        """Futures that are cancelled if an error or Ctrl-C leaves them behind."""
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        futures: deque[Any] = deque()
        try:
            yield futures
        except KilledWorker as error:
            raise SlopewiseError("engines.workers_died") from error
        except Exception as error:
            is_lost = isinstance(error, CancelledError | CommClosedError)
            if isinstance(error, SlopewiseError) or (self._is_running and not is_lost):
                raise
            raise SlopewiseError("engines.stopped") from error
        finally:
            for future in futures:
                future.release()  # the scheduler drops every task that no one wants

    @property
    def _is_running(self) -> bool:
        return self.client.status == "running"


def _call_shared(item: Item, function: Callable[[Item], Output]) -> Output:
    return function(item)


def _reduce_bundle(
    function: Callable[[Item], Output],
    merge: Callable[[Output, Output], Output],
    bundle: list[Item],
) -> Output:
    return merge_tree(merge, map(function, bundle))


def _source(item: Any) -> Any:
    return _source(item.partition) if isinstance(item, Wrapper) else item


def _with_source(item: Any, source: Any) -> Any:
    if isinstance(item, Wrapper):
        return replace(item, partition=_with_source(item.partition, source))
    return source


def _are_of_dask(items: list[Any]) -> bool:
    return all(isinstance(_source(item), DaskPartition) for item in items)


def _readable_here(items: list[Any]) -> list[Any]:
    from distributed import futures_of

    if _are_of_dask(items) and futures_of(_source(items[0]).recipe):
        raise DataError("engines.client_closed")
    return items


def _task_with_rows(function: Callable[..., Any], item: Any, shared: list[Any]) -> Any:
    """A Dask task, which runs on the worker that has computed the partition's rows."""
    from dask import delayed

    partition, wrappers = _source(item), _with_source(item, None)
    call = partial(_call_with_rows, function, wrappers, partition.request, partition.number)
    return delayed(call, name=_key())(partition.recipe, *shared, dask_key_name=_key())


def _call_with_rows(
    function: Callable[..., Any],
    wrappers: Any,
    request: WantedColumns,
    number: int,
    frame: Any,
    *shared: Any,
) -> Any:
    return function(_with_source(wrappers, ComputedPartition(request, number, frame)), *shared)


def _key() -> str:
    """A new name for a task, so that a second pass reads the rows and reuses no result."""
    return f"slopewise-{uuid4().hex}"


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`, closed on leaving."""
    distributed = require("distributed", "dask", Note("engines.on_a_cluster"))
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OptionError("engines.no_scheduler", address=repr(address)) from error
    try:
        _wait_for_a_worker(client, address)
        yield client
    finally:
        logging.disable(logging.ERROR)  # Dask logs a traceback if the scheduler has gone
        client.close()
        logging.disable(logging.NOTSET)


def _wait_for_a_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError as error:
        raise OptionError("engines.no_workers", address=address) from error
