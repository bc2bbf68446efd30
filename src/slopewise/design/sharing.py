"""Several computations that read the same rows, made to read them together.

    findings, sample = together(lambda: diagnose(...), lambda: sample_of(...))

Each computation is written as if it were alone. It runs until it asks for a pass, and is paused
there. When all are paused, one pass serves them, and they go on. So the rows are read as often as
the longest of them needs. Each has a thread only so that it can be paused: one runs at a time.
"""

from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar, copy_context
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple


class PassJob(NamedTuple):
    """What a computation asks of a pass. The last two fields are as `Rows` describes them."""

    function: Callable[[Any], Any]
    merge: Callable[[Any, Any], Any]
    room: int
    in_order: bool


class PassRequest(NamedTuple):
    reduction: PassJob
    rows: Hashable  # equal for the requests that one pass can serve
    make_pass: Callable[[PassJob], Any]


class _Abandoned(BaseException):
    """Unwinds a paused computation, once another has failed."""


class _Computation:
    def __init__(self, compute: Callable[[], Any]) -> None:
        self.request: PassRequest | None = None  # what it is paused for
        self.result: Any = None
        self._error: BaseException | None = None
        self._answers, self._pauses = SimpleQueue[Any](), SimpleQueue[None]()
        run = partial(copy_context().run, self._run, compute)
        Thread(target=run, name="slopewise", daemon=True).start()

    def resume(self, answer: Any = None) -> None:
        """Let it run until it next asks for a pass, or ends."""
        self._answers.put(answer)
        self._pauses.get()
        if self._error:
            raise self._error

    def abandon(self) -> None:
        self._answers.put(_Abandoned)

    def ask(self, request: PassRequest) -> Any:
        self.request = request
        self._pauses.put(None)
        return self._answer()

    def _answer(self) -> Any:
        if (answer := self._answers.get()) is _Abandoned:
            raise _Abandoned
        self.request = None
        return answer

    def _run(self, compute: Callable[[], Any]) -> None:
        _running.set(self)
        try:
            self._answer()
            self.result = compute()
        except BaseException as error:
            self._error = error
        self._pauses.put(None)


_running = ContextVar[_Computation | None]("running", default=None)


def served(request: PassRequest) -> Any:
    """The result of a pass, which is shared with other computations inside `together`."""
    running = _running.get()
    return running.ask(request) if running else request.make_pass(request.reduction)


def together(*computations: Callable[[], Any]) -> list[Any]:
    """The result of each computation. The first error ends them all."""
    started = [_Computation(compute) for compute in computations]
    try:
        for each in started:
            each.resume()
        while paused := {each: each.request for each in started if each.request}:
            first = next(iter(paused.values()))
            alike = {each: own.reduction for each, own in paused.items() if own.rows == first.rows}
            answers = served(first._replace(reduction=_joint([*alike.values()])))
            for each, answer in zip(alike, answers):
                each.resume(answer)
    finally:
        for each in started:
            each.abandon()
    return [each.result for each in started]


def _joint(reductions: Sequence[PassJob]) -> PassJob:
    functions, merges, rooms, orders = zip(*reductions)
    return PassJob(partial(_each, functions), partial(_merged, merges), max(rooms), any(orders))


def _each(functions: Sequence[Callable[[Any], Any]], block: Any) -> list[Any]:
    return [function(block) for function in functions]


def _merged(merges: Sequence[Callable[[Any, Any], Any]], left: Any, right: Any) -> list[Any]:
    return [merge(a, b) for merge, a, b in zip(merges, left, right)]
