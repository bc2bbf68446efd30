"""A file's bytes: kept in memory if they are few, and otherwise read again when they are needed."""

import contextlib
import gzip
import io
import os
import sys
import weakref
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO, Any

from slopewise import scratch
from slopewise.arguments import chosen_language
from slopewise.errors import DataError
from slopewise.language.catalogue import say

KEPT_BYTES = 32 << 20
PIECE_BYTES = 1 << 20
GZIP = b"\x1f\x8b"


class Store:
    """Bytes at an absolute path, or in memory, or both."""

    def __init__(self, title: str, path: str = "", data: bytes | None = None) -> None:
        self.title, self.path, self.data = title, path, data
        self.stamp = _stamp(path) if path else (len(data or b""), 0)
        self.size = self.stamp[0]
        self.origin: Store | None = None  # the file of which this is an unpacked copy

    def read(self, start: int, stop: int) -> bytes:
        if self.data is not None:
            return self.data[start:stop]
        with self.unchanged(), open(self.path, "rb") as file:
            file.seek(start)
            return file.read(stop - start)

    @property
    def text_start(self) -> int:
        return len(BOM_UTF8) if self.read(0, 3) == BOM_UTF8 else 0

    def pieces(self, start: int, stop: int) -> Iterator[bytes]:
        for at in range(start, stop, PIECE_BYTES):
            yield self.read(at, min(at + PIECE_BYTES, stop))

    def line_at(self, offset: int) -> int:
        line, previous = 1, b""
        for piece in self.pieces(0, offset):
            line += piece.count(b"\n") + piece.count(b"\r") - (previous + piece).count(b"\r\n")
            previous = piece[-1:]
        return line

    def open(self) -> IO[bytes]:
        return open(self.path, "rb") if self.data is None else io.BytesIO(self.data)

    @contextlib.contextmanager
    def unchanged(self) -> Iterator[None]:
        """Check the file before and after reading it. A change explains any other failure."""
        self._check()
        try:
            yield
        except OSError as error:
            raise _unreadable(self.title, error) from None
        finally:
            self._check()

    def _check(self) -> None:
        if self.data is not None:
            return
        if self.origin:
            self.origin._check()
        try:
            if _stamp(self.path) == self.stamp:
                return
        except OSError:
            raise DataError("reader.moved", file=self.title, path=self.path) from None
        raise DataError("reader.changed", file=self.title)

    def derive(self, pieces: Iterable[bytes]) -> "Store":
        """A store for these bytes in another form."""
        derived = spool(self.title, pieces, 0 if self.data is None else KEPT_BYTES)
        derived.origin = self if self.data is None else None
        return derived

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "data": None} if self.path else self.__dict__


def open_store(name: str, keep: int) -> Store:
    """A file, or standard input for "-", unpacked. It stays in memory if within `keep` bytes."""
    title = say(chosen_language(), "sources.standard_input") if name == "-" else name
    try:
        store = _standard_input(title, keep) if name == "-" else _file(name, keep)
        if store.read(0, 2) == GZIP:
            with store.open() as file, gzip.GzipFile(fileobj=file) as unpacked:
                store = store.derive(_pieces(unpacked))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise DataError("reader.damaged", file=title, form="gzip", cause=str(error)) from None
    except (OSError, ValueError) as error:
        raise _unreadable(title, error) from None
    return store


def spool(title: str, pieces: Iterable[bytes], keep: int) -> Store:
    """Collect a stream: in memory, or past `keep` bytes in a file that lasts as long as needed."""
    pieces, held = iter(pieces), bytearray()
    for piece in pieces:
        held += piece
        if len(held) > keep:
            break
    else:
        return Store(title, data=bytes(held))
    descriptor, path = scratch.file()
    try:
        with open(descriptor, "wb") as file:
            file.writelines(chain([held], pieces))
        store = Store(title, path)
    except BaseException as error:
        scratch.remove(path)
        if isinstance(error, OSError) and error.errno in scratch.NO_ROOM:
            where = {"file": title, "folder": os.path.dirname(path), "cause": error.strerror}
            raise DataError("reader.no_room", **where) from None
        raise
    weakref.finalize(store, scratch.remove, path)
    return store


def _standard_input(title: str, keep: int) -> Store:
    if sys.stdin is None or sys.stdin.isatty():
        raise DataError("reader.nothing_piped")
    return spool(title, _pieces(getattr(sys.stdin, "buffer", sys.stdin)), keep)


def _file(name: str, keep: int) -> Store:
    with open(name, "rb") as file:
        if not os.path.isfile(name):  # a pipe can be read only once
            return spool(name, _pieces(file), keep)
        store = Store(name, os.path.abspath(name))
        if store.size <= keep:
            with store.unchanged():
                data = file.read()
            store.data = data
        return store


def _pieces(file: Any) -> Iterator[bytes]:
    while piece := file.read(PIECE_BYTES):
        yield piece.encode() if isinstance(piece, str) else piece


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def _unreadable(title: str, error: Exception) -> DataError:
    if isinstance(error, FileNotFoundError):
        return DataError("reader.no_such_file", file=title)
    cause = getattr(error, "strerror", None) or str(error)
    return DataError("reader.unreadable", file=title, cause=cause)
