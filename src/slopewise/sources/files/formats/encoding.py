"""Bytes to text."""

import codecs
import io
from itertools import filterfalse, islice

from slopewise.errors import DataError, Note
from slopewise.sources.files.formats.store import PIECE_BYTES, Store
from slopewise.sources.files.options import spelled

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp949", "cp1252")
SAMPLE_BYTES, SAMPLE_LINES = 1 << 16, 500


def as_utf8(store: Store, stated: str | None, sample: bytes = b"") -> tuple[Store, list[Note]]:
    """The file, or a copy of it in UTF-8. Its first lines show the encoding, or `sample` does."""
    sample = sample or store.data or store.read(0, PIECE_BYTES).rpartition(b"\n")[0]
    encoding = codecs.lookup(stated or _detect(sample, store.title)).name
    if encoding.startswith("utf-8"):
        return store, []
    notes = [] if stated else [Note("reader.encoding", {"encoding": encoding})]
    try:
        texts = codecs.iterdecode(store.pieces(0, store.size), encoding)
        return store.derive(map(str.encode, texts)), notes
    except UnicodeError as error:
        raise _undecodable(store.title, encoding, error) from None


def decode(data: bytes, title: str) -> str:
    try:
        return data.decode()
    except UnicodeError as error:
        raise _undecodable(title, "utf-8", error) from None


def _detect(data: bytes, title: str) -> str:
    sample = data[:SAMPLE_BYTES]
    if b"\0" not in sample:  # which UTF-16 has. Otherwise plain ASCII says nothing
        if data.isascii():
            return "utf-8"
        lines = io.TextIOWrapper(io.BytesIO(data), "latin-1", newline="")  # byte for byte
        sample = "".join(islice(filterfalse(str.isascii, lines), SAMPLE_LINES)).encode("latin-1")
    import chardet

    encoding = chardet.detect(sample, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise DataError("reader.binary", file=title)
    return encoding


def _undecodable(title: str, encoding: str, error: UnicodeError) -> DataError:
    others = [other for other in ("utf-8", "cp949", "cp1252") if other != encoding]
    cause, option = getattr(error, "reason", str(error)), spelled("encoding", others[0])
    refusal = DataError(
        "reader.undecodable", file=title, encoding=encoding, cause=cause, option=option
    )
    refusal.choices = [{"encoding": other} for other in others]
    return refusal
