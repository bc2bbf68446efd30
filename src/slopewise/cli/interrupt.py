"""Stop promptly on Ctrl-C, and leave no draft behind.

Python raises KeyboardInterrupt only between bytecodes, so a long kernel delays it, and a compiler's
callback may swallow it. A thread therefore hears the signal too, and ends the process if need be.
"""

import os
import signal
import socket
import sys
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from slopewise import scratch

GRACE_SECONDS = 0.3  # for the command to unwind by itself
INTERRUPTED = 128 + signal.SIGINT  # the status that shells expect


@contextmanager
def stopping_promptly() -> Iterator[None]:
    """For the main thread of a process that ends with the block."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # as in a background job
        yield
        return
    interrupted = threading.Event()

    def interrupt(*_: Any) -> None:
        if not interrupted.is_set():  # a second would cut the cleaning short
            interrupted.set()
            sys.unraisablehook = lambda _: None
            raise KeyboardInterrupt

    ear, mouth = socket.socketpair()
    mouth.setblocking(False)
    signal.set_wakeup_fd(mouth.fileno())
    signal.signal(signal.SIGINT, interrupt)
    threading.Thread(target=_watch, args=(ear,), daemon=True).start()
    try:
        yield
    finally:
        if interrupted.is_set():
            _end()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.set_wakeup_fd(-1)
        mouth.close()


def _watch(ear: socket.socket) -> None:
    with ear:
        while heard := ear.recv(1):
            if heard[0] == signal.SIGINT:
                time.sleep(GRACE_SECONDS / 3)  # until the first signal has been handled
                _wake_main_thread()
                time.sleep(GRACE_SECONDS)
                _end()


def _wake_main_thread() -> None:
    """With polars loaded, a wait for input resumes after a signal. Send one that ends it."""
    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, True)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _end() -> None:
    """Remove temporary files, which all have finalisers, and wait for no other thread."""
    try:
        scratch.remove_all()
        weakref.finalize._exitfunc()  # type: ignore[attr-defined]
    finally:
        os._exit(INTERRUPTED)
