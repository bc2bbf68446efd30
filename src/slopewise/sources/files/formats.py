"""Turn what the user named into sources. A file's first bytes say its format, not its name."""

import glob
import os
import re
from collections.abc import Sequence

from slopewise.errors import DataError, Note, OptionError
from slopewise.sources.files import store as stores
from slopewise.sources.files.delimited import open_text
from slopewise.sources.files.encoding import as_text
from slopewise.sources.files.layout import EmptyFile
from slopewise.sources.files.options import Settings
from slopewise.sources.files.source import Source
from slopewise.sources.files.store import Store, open_store

SIGNATURES = {
    "Parquet": rb"PAR1[\0-\x08\x15-\x1f]",
    "Arrow": rb"ARROW1\0",
    "an Arrow stream": rb"\xff\xff\xff\xff",
    "a workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "SPSS": rb"\$FL[23]@",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
TEXT, JSON = "text", "JSON Lines"
_LAID_OUT = (TEXT, "a workbook")
APPLIES_TO = {
    "sep": (TEXT,),
    "sheet": ("a workbook",),
    "header": _LAID_OUT,
    "transpose": _LAID_OUT,
    "totals": _LAID_OUT,
    "encoding": (TEXT, JSON, "SPSS", "Stata"),
}


def open_sources(
    paths: Sequence[str | os.PathLike[str]], options: Settings
) -> tuple[list[Source], list[Note]]:
    """The files in order, and notes on those that are empty."""
    names = [name for path in paths for name in _expanded(path)]
    if not names:
        raise DataError("The list of files is empty. Name at least one file.")
    total = sum(os.path.getsize(name) for name in names if os.path.isfile(name))
    keep = stores.KEPT_BYTES if total <= stores.KEPT_BYTES else 0
    sources, empty = [], []
    for name in names:
        try:
            sources.append(_open(open_store(name, keep), options, keep))
            keep = max(keep - sources[-1].store.size, 0)
        except EmptyFile:
            empty.append(name)
            if len(empty) == len(names):
                raise
    for source in sources[1:]:
        _check_columns(sources[0], source)
    return sources, [Note("reader.empty_files", {"count": len(empty)})] * bool(empty)


def _expanded(path: str | os.PathLike[str]) -> list[str]:
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"A file's path cannot be of type {type(path).__name__}. Pass a string.")
    name = os.fsdecode(path)
    if re.match(r"[a-z][a-z0-9]+://", name):
        raise DataError(f"{name} is an address, not a file. Download it, and name the copy.")
    if not os.path.lexists(name):
        name = os.path.expanduser(name)
    if os.path.lexists(name) or not re.search(r"[*?[]", name) or "\0" in name:
        return [name]
    patterns = (name, name.replace("[", "[[]"))  # a folder's name may hold a bracket
    for pattern in patterns:
        if found := sorted(filter(os.path.isfile, glob.glob(pattern, recursive=True))):
            return found
    raise DataError(f"No file matches {name}. Check the pattern and the folder.")


def _open(store: Store, options: Settings, keep: int) -> Source:
    start = store.read(0, 16)
    form = next((form for form, sign in SIGNATURES.items() if re.match(sign, start)), TEXT)
    if form == TEXT:
        store, encoding, notes = as_text(store, options.encoding, keep)
        opening = store.read(0, 1024).removeprefix(b"\xef\xbb\xbf").lstrip()
        if re.match(rb"\[\s*[{[]|<(?i:\?xml|!doctype|html|table)", opening):
            raise DataError(
                f"{store.title} is a JSON array, HTML or XML, which is not read. "
                "Save it as CSV, xlsx or JSON Lines."
            )
        form = JSON if re.match(rb'\{\s*["}]', opening) else TEXT
    for option, forms in APPLIES_TO.items():
        if getattr(options, option) is not None and form not in forms:
            raise OptionError(
                f"{option} (--{option}) does not apply to {store.title}, which is {form}. "
                "Remove it."
            )
    if form == TEXT:
        return open_text(store, encoding, options, notes)
    from slopewise.sources.files import jsonl, labelled, typed, workbook  # CSV starts sooner

    match form:
        case "JSON Lines":
            return jsonl.JsonSource(store, encoding, notes)
        case "a workbook":
            return workbook.open_workbook(store, options)
        case "SPSS" | "Stata":
            return labelled.open_labelled(store, form, options)
        case "an Arrow stream":
            return typed.open_arrow_stream(store)
    return typed.TypedSource(store, form)


def _check_columns(first: Source, other: Source) -> None:
    for has, lacks in ((first, other), (other, first)):
        if absent := sorted(set(has.names) - set(lacks.names)):
            raise DataError(
                f"The files have different columns: {has.store.title} has "
                f"{', '.join(map(repr, absent[:5]))}, and {lacks.store.title} does not. "
                "Give every file the same columns, or leave one out."
            )
