"""Run work on a pool of threads that lasts as long as the process.

The calling thread works too, on any of its own tasks that no one has begun. That saves a wake-up,
and means that a call finishes even if the pool is busy, as it may be for a call inside a task.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import copy_context
from functools import partial
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any

from slopewise.engines.engine import Engine, Item, Output
from slopewise.engines.progress import with_progress
from slopewise.errors import OptionError

TASKS_AHEAD_PER_THREAD = 2


def thread_count() -> int:
    """SLOPEWISE_THREADS, or else the number of CPUs that this process may use."""
    if setting := os.environ.get("SLOPEWISE_THREADS", "").strip():
        if not setting.isdecimal() or not int(setting):
            raise OptionError("engines.bad_threads", setting=repr(setting))
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Threads(Engine):
    def __init__(self, count: int | None = None) -> None:
        self.count = count

    def map(self, function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        total = len(items) if isinstance(items, Sized) else None
        if total == 1:
            return map(function, items)
        count = self.count or thread_count()
        results = map(function, items) if count == 1 else _in_parallel(function, items, count)
        return with_progress(results, total)


class _Task:
    """A call that is made by whichever thread claims it first."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self.call: Any = call
        self.result: Any = None
        self.error: BaseException | None = None
        self.claim, self.unfinished = Lock(), Lock()
        self.unfinished.acquire()

    def run(self, catch: type[BaseException]) -> None:
        if self.claim.acquire(blocking=False):
            try:
                self.result = self.call()
            except catch as error:
                self.error = error
            finally:
                self._finish()

    def cancel(self) -> None:
        if self.claim.acquire(blocking=False):
            self._finish()

    def wait(self) -> None:
        with self.unfinished:
            pass

    def take(self) -> Any:
        """Return the result and forget it, since the pool's queue may keep the task for a while."""
        self.wait()
        result, self.result = self.result, None
        if self.error:
            raise self.error
        return result

    def _finish(self) -> None:
        self.call = None
        self.unfinished.release()


def _in_parallel(
    function: Callable[[Item], Output], items: Iterable[Item], count: int
) -> Iterator[Output]:
    queue = _queue_of_pool(count - 1)
    ahead: deque[_Task] = deque()
    try:
        for call in _calls(function, items):
            ahead.append(_Task(call))
            queue.put(ahead[-1])
            if len(ahead) >= TASKS_AHEAD_PER_THREAD * count:
                yield _next_result(ahead)
        while ahead:
            yield _next_result(ahead)
    except BaseException as error:
        for task in ahead:
            task.cancel()
        if isinstance(error, Exception):  # wait for running tasks, but not after Ctrl-C
            for task in ahead:
                task.wait()
        raise


def _calls(
    function: Callable[[Item], Output], items: Iterable[Item]
) -> Iterator[Callable[[], Output]]:
    try:
        for item in items:
            # The caller's context carries settings such as numpy.errstate.
            yield partial(copy_context().run, function, item)
    except Exception as error:  # raised only after the results of the earlier items
        yield partial(_raise, error)


def _raise(error: Exception) -> Any:
    raise error


def _next_result(ahead: deque[_Task]) -> Any:
    """The first task's result. Until it is ready, this thread runs tasks that no one has begun."""
    for task in ahead:
        if not ahead[0].unfinished.locked() or task.error:
            break
        task.run(catch=Exception)  # Ctrl-C is raised at once, and other errors in order
    result = ahead[0].take()
    ahead.popleft()
    return result


_pools: dict[int, SimpleQueue[_Task]] = {}
if hasattr(os, "register_at_fork"):  # a child inherits the queues but not the threads
    os.register_at_fork(after_in_child=_pools.clear)


def _queue_of_pool(size: int) -> SimpleQueue[_Task]:
    fresh: SimpleQueue[_Task] = SimpleQueue()
    queue = _pools.setdefault(size, fresh)
    if queue is fresh:
        for _ in range(size):
            Thread(target=_serve, args=(queue,), name="slopewise", daemon=True).start()
    return queue


def _serve(queue: SimpleQueue[_Task]) -> None:
    while True:
        queue.get().run(catch=BaseException)


THREADS = Threads()
