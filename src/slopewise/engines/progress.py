"""A progress bar on standard error, for a person who has been kept waiting."""

import sys
from collections.abc import Iterable, Iterator
from threading import Lock
from time import monotonic
from typing import TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 1.0
REDRAW_SECONDS = 0.1

_line = Lock()  # several passes may be running, but only one of them may draw a bar


def with_progress(results: Iterable[T], total: int | None) -> Iterator[T]:
    """Pass results through, and show how many have come once that has taken over a second."""
    start = monotonic()
    due = start + PATIENCE_SECONDS
    bar = None
    try:
        for done, result in enumerate(results, 1):
            if (now := monotonic()) >= due and done != total:
                due = now + REDRAW_SECONDS
                if bar is None and _is_watched():
                    bar = _Bar(total)
                    if not _line.acquire(blocking=False):
                        bar = None
                if bar:
                    bar.draw(done, now - start)
            yield result
    finally:
        if bar:
            _line.release()
            bar.erase()


def _is_watched() -> bool:
    stream = sys.stderr
    in_notebook = type(stream).__module__.startswith("ipykernel")
    return in_notebook or (stream is not None and stream.isatty())


class _Bar:
    """One line, redrawn after a carriage return, which terminals and notebooks both understand."""

    def __init__(self, total: int | None) -> None:
        from rich.console import Console

        self.total = total
        self.console = Console(stderr=True, force_jupyter=False)
        self.width = min(self.console.width - 1, 60)

    def draw(self, done: int, seconds: float) -> None:
        from rich.progress_bar import ProgressBar

        share = f"{done / self.total:4.0%} " if self.total else ""
        figures = f"{share}{seconds // 60:.0f}:{int(seconds) % 60:02} "
        with self.console.capture() as bar:
            width = max(self.width - len(figures), 1)
            self.console.print(ProgressBar(self.total, done, width), end="")
        self._write(f"\r{figures}{bar.get()}")

    def erase(self) -> None:
        self._write(f"\r{' ' * self.width}\r")

    def _write(self, text: str) -> None:
        self.console.file.write(text)
        self.console.file.flush()
