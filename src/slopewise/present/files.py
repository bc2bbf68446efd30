"""The formats of files, and files that are written whole or not at all."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, get_args

from slopewise import scratch
from slopewise.errors import OptionError, SlopewiseError
from slopewise.typing import PathLike

OutputFormat = Literal[
    "text", "json", "csv", "markdown", "latex", "tabular", "html", "docx", "xlsx"
]
DOCUMENT_FORMATS = get_args(OutputFormat)
TABLE_FORMATS = ("csv", "json", "parquet", "xlsx", "text", "markdown", "latex")
PICTURE_FORMATS = ("png", "svg", "pdf")
SUFFIXES = {
    ".txt": "text",
    ".md": "markdown",
    ".tex": "latex",
    ".html": "html",
    ".htm": "html",
    **{f".{name}": name for name in ("csv", "json", "docx", "xlsx", "parquet", *PICTURE_FORMATS)},
}


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Give a temporary path to write, which becomes `path` only if the block ends without error.

    A link is written through, and a file that exists keeps its permissions. "-" and /dev/stdout
    mean standard output; they, and any other device or pipe, get the finished bytes.
    """
    given = Path(path).expanduser()
    try:
        if is_stream(given):
            with scratch.folder() as folder:
                yield (draft := folder / given.name)
                _pour(draft, None if is_stdout(given) else given)
            return
        with scratch.draft_beside(target := destination_of(given)) as draft:
            if target.exists():
                shutil.copymode(target, draft)
            yield draft
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        key = "writing.no_room" if error.errno in scratch.NO_ROOM else "writing.failed"
        raise SlopewiseError(key, file=given, reason=error.strerror or error) from error


def is_stdout(path: PathLike) -> bool:
    return os.fspath(path) in ("-", "/dev/stdout", "/dev/fd/1")


def is_stream(path: PathLike) -> bool:
    """Whether a path is a device or a pipe, which can be written but not replaced."""
    stored = os.path.isfile(path) or os.path.isdir(path)
    return is_stdout(path) or (os.path.exists(path) and not stored)


def format_of(path: PathLike, formats: Collection[str]) -> str:
    """Which of these formats a file's suffix stands for."""
    suffixes = {suffix: name for suffix, name in SUFFIXES.items() if name in formats}
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise OptionError(
            "writing.unknown_suffix", file=repr(os.fspath(path)), suffixes=list(suffixes)
        )
    return suffixes[suffix]


def destination_of(path: PathLike) -> Path:
    """The file that writing to a path would make or replace. It is an error if none can be."""
    given = Path(path).expanduser()
    target = Path(os.path.realpath(given))
    if target.is_dir():
        raise OptionError("writing.is_folder", file=given)
    if not target.parent.is_dir():
        raise OptionError("writing.no_folder", file=given, folder=target.parent)
    if target.exists() and not os.access(target, os.W_OK):
        raise OptionError("writing.read_only", file=given)
    return target


def _pour(draft: Path, device: Path | None) -> None:
    with draft.open("rb") as source:
        if device is None:
            sys.stdout.flush()
            shutil.copyfileobj(source, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with device.open("wb") as sink:
                shutil.copyfileobj(source, sink)
