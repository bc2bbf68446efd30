"""Stop at once on Ctrl-C, and leave no temporary file behind.

Python hears a signal only in the main thread, and not during a kernel or a read by polars. So the
command runs in another thread, while the main one does nothing but wait.
"""

import os
import signal
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from slopewise import scratch

Returned = TypeVar("Returned")

INTERRUPTED = 128 + signal.SIGINT  # the status that shells expect
LISTEN_SECONDS = 0.05  # a signal does not end a wait on every system, so the waits are short


def interruptibly(command: Callable[[], Returned], last_words: Callable[[], None]) -> Returned:
    """What the command returns or raises. Ctrl-C ends the whole process instead."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _clean_and_die)
    try:
        outcome = ThreadPoolExecutor(1).submit(command)
        while not outcome.done():
            wait([outcome], LISTEN_SECONDS)
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second one would cut the cleaning short
        try:
            last_words()
        finally:
            scratch.remove_all()
            os._exit(INTERRUPTED)
    return outcome.result()


def _clean_and_die(number: int, frame: object) -> None:
    """Closing the terminal, or `kill`, ends the process as it always would, but tidily."""
    scratch.remove_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
