"""How much of a text file's start has to be studied to know its layout."""

import re

from slopewise.errors import DataError
from slopewise.sources.files.options import Settings
from slopewise.sources.files.store import Store

HEAD_BYTES, LONGEST_HEAD = 1 << 16, 16 << 20
HEAD_LINES, BARE_LINES = 40, 6
_BARE = b"0123456789.+-eE\r\n"
_NAME = re.compile(rb'("?)[A-Za-z_\x80-\xff][^",;|\t\r]*\1\r?')


def is_short(size: int) -> bool:
    """Whether a file's head and its tail would meet."""
    return size <= 3 * HEAD_BYTES


def head_of(store: Store, start: int, stop: int, options: Settings) -> tuple[bytes, bool]:
    """The lines to study, and whether the file looks like bare numbers under their names."""
    if options.transpose:
        return store.read(start, stop), False
    if store.data is not None and not options.header and (top := _bare_top(store, start, stop)):
        return top, True
    return _first_lines(store, start, stop, options.header or 0), False


def _first_lines(store: Store, start: int, stop: int, header_line: int) -> bytes:
    """The first lines, or all of a short file."""
    size = HEAD_BYTES
    while start + 3 * size < stop:
        lines = store.read(start, start + size).splitlines(True)[:-1]
        is_enough = sum(map(bool, map(bytes.strip, lines))) >= HEAD_LINES + header_line
        if is_enough or (lines and size >= LONGEST_HEAD):
            return b"".join(lines)
        if size >= 4 * LONGEST_HEAD:
            raise DataError(f"{store.title} has no line breaks, so it is not a table.")
        size *= 4
    return store.read(start, stop)


def _bare_top(store: Store, start: int, stop: int) -> bytes:
    """A few lines say it all, if head and tail hold only digits under a row of names."""
    names, *rows = store.read(start, min(start + HEAD_BYTES, stop)).split(b"\n", HEAD_LINES)
    sep = b"," if b"," in names else b"\t"
    width = names.count(sep) + 1
    if len(rows) < HEAD_LINES or width < 2 or not all(map(_NAME.fullmatch, names.split(sep))):
        return b""
    top = [row.rstrip(b"\r").split(sep) for row in rows[:BARE_LINES]]
    below = start + len(names)
    middle = min(below + 2 * HEAD_BYTES, stop)
    ends = store.read(below, middle) + store.read(max(stop - HEAD_BYTES, middle), stop)
    if ends.translate(None, _BARE + sep) or any(len(row) != width or not all(row) for row in top):
        return b""
    if ends[len(ends.rstrip(b"\r\n" + sep)) :].count(b"\n") > 1:
        return b""  # blank rows would hide the foot of the table from so short a tail
    return b"\n".join([names, *rows[:BARE_LINES], b""])
