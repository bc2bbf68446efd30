"""Bytes to text."""

import codecs
from collections.abc import Iterator

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.store import PIECE_BYTES, Store
from slopewise.sources.files.options import spelled

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949", "cp1252")
SAMPLE_BYTES = 1 << 16


def as_text(store: Store, stated: str | None, keep: int) -> tuple[Store, str, tuple[Note, ...]]:
    """The file, in an encoding in which any run of lines can be decoded by itself."""
    encoding = codecs.lookup(stated or _detect(store)).name
    plain = stated or encoding.startswith("utf-8")
    notes = () if plain else (Note("reader.encoding", {"encoding": encoding}),)
    if encoding == "utf-8-sig":
        return store, "utf-8", notes
    if "\n".encode(encoding) == b"\n":
        return store, encoding, notes
    return store.derive(_as_utf8(store, encoding), keep), "utf-8", notes


def decode(data: bytes, encoding: str, title: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeError as error:
        raise _undecodable(title, encoding, error) from None


def _detect(store: Store) -> str:
    sample = _sample(store)
    if not sample:
        return "utf-8"
    import chardet

    encoding = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise DataError("reader.binary", file=store.title)
    return encoding


def _sample(store: Store) -> bytes:
    """The lines that say something about the encoding. Plain ASCII says nothing."""
    head = store.read(0, SAMPLE_BYTES)
    if b"\0" in head:
        return head
    if store.data is None:
        middle = range(0, store.size, max(store.size // 16, PIECE_BYTES))
        starts = [*middle, max(store.size - SAMPLE_BYTES, 0)]
        pieces = [store.read(start, start + SAMPLE_BYTES) for start in starts]
        lines = head.splitlines(True)[:1]
        telling = (piece for piece in pieces if not piece.isascii())
        lines += [line for piece in telling for line in piece.splitlines(True)[1:-1]]
    else:
        lines = [] if store.data.isascii() else store.data.splitlines(True)
    return b"".join([line for line in lines if not line.isascii()][:500])


def _as_utf8(store: Store, encoding: str) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(store.pieces(0, store.size), encoding):
            yield text.encode()
    except UnicodeError as error:
        raise _undecodable(store.title, encoding, error) from None


def _undecodable(title: str, encoding: str, error: UnicodeError) -> DataError:
    others = [other for other in ("utf-8", "cp949", "cp1252") if other != encoding]
    cause, option = getattr(error, "reason", str(error)), spelled("encoding", others[0])
    refusal = DataError(
        "reader.undecodable", file=title, encoding=encoding, cause=cause, option=option
    )
    refusal.choices = [{"encoding": other} for other in others]
    return refusal
