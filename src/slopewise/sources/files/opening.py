"""Turn what the user named into sources. A file's first bytes say its format, not its name."""

import glob
import os
import re
from collections import Counter
from collections.abc import Sequence

from slopewise.errors import DataError, Note, OptionError
from slopewise.sources.files.formats import store as stores
from slopewise.sources.files.formats.encoding import as_utf8
from slopewise.sources.files.formats.source import CellSource
from slopewise.sources.files.formats.store import Store, open_store
from slopewise.sources.files.formats.text import open_text
from slopewise.sources.files.layout.source import EmptyFile, lay_out
from slopewise.sources.files.options import Settings

SIGNATURES = {
    "Parquet": rb"PAR1[\0-\x08\x15-\x1f]",
    "Arrow": rb"ARROW1\0",
    "Arrow stream": rb"\xff\xff\xff\xff",
    "Excel": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "SPSS": rb"\$FL[23]@",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
TEXT, JSON = "CSV", "JSON Lines"
APPLIES_TO = {
    "sep": (TEXT,),
    "sheet": ("Excel",),
    **dict.fromkeys(("header", "transpose"), (TEXT, "Excel")),
    "encoding": (TEXT, JSON, "SPSS", "Stata"),
}


def open_sources(
    paths: Sequence[str | os.PathLike[str]], settings: Settings
) -> tuple[list[CellSource], list[Note]]:
    """The files in order, and notes on those that are empty."""
    names = [name for path in paths for name in _expanded(path)]
    if not names:
        raise DataError("reader.no_files")
    _check_distinct(names)
    total = sum(os.path.getsize(name) for name in names if os.path.isfile(name))
    keep = stores.KEPT_BYTES if total <= stores.KEPT_BYTES else 0
    sources, empty = [], 0
    for name in names:
        try:
            sources.append(_open(open_store(name, keep), settings))
            keep = max(keep - sources[-1].store.size, 0)
        except EmptyFile:
            empty += 1
            if empty == len(names):
                raise
    for source in sources[1:]:
        _check_columns(sources[0], source)
    return sources, [Note("reader.empty_files", {"count": empty})] * bool(empty)


def _expanded(path: str | os.PathLike[str]) -> list[str]:
    if not isinstance(path, str | os.PathLike):
        raise DataError("reader.not_a_path", type=type(path).__name__)
    name = os.fsdecode(path)
    if re.match(r"[a-z][a-z0-9]+://", name):
        raise DataError("reader.address", file=name)
    if not os.path.lexists(name):
        name = os.path.expanduser(name)
    if os.path.isdir(name):
        raise DataError("reader.folder", file=name, pattern=_pattern_for(name))
    if os.path.lexists(name) or not re.search(r"[*?[]", name) or "\0" in name:
        return [name]
    for pattern in (name, name.replace("[", "[[]")):  # a folder's name may hold a bracket
        if found := list(filter(_is_data_file, glob.glob(pattern, recursive=True))):
            return sorted(found, key=_numbers_in_order)
    raise DataError("reader.no_match", pattern=name)


def _pattern_for(folder: str) -> str:
    """One that matches the commonest kind of file in the nearest folder that has any."""
    for inner, _, names in os.walk(folder):
        if endings := Counter(os.path.splitext(name)[1] for name in names if name[0] not in "._"):
            return os.path.join(folder, "**" * (inner != folder), "*" + endings.most_common()[0][0])
    return os.path.join(folder, "*.csv")


def _check_distinct(names: list[str]) -> None:
    """Patterns that overlap, or a link beside its file, would count rows twice."""
    seen: set[str] = set()
    for name in names if len(names) > 1 else ():
        if (path := name if "\0" in name else os.path.realpath(name)) in seen:
            raise DataError("reader.named_twice", file=name)
        seen.add(path)


def _is_data_file(path: str) -> bool:
    """Excel keeps a file named ~$... beside each workbook that is open."""
    return os.path.isfile(path) and not os.path.basename(path).startswith("~$")


def _numbers_in_order(path: str) -> tuple[str, str]:
    """A key that puts m2.csv before m10.csv."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(30), path), path


def _open(store: Store, settings: Settings) -> CellSource:
    start = store.read(0, 16)
    form = next((form for form, sign in SIGNATURES.items() if re.match(sign, start)), TEXT)
    if form == TEXT:
        store, notes = as_utf8(store, settings.encoding)
        opening = store.read(store.text_start, 1024).lstrip()
        if re.match(rb"\[\s*[{[]|<(?i:\?xml|!doctype|html|table)", opening):
            raise DataError("reader.markup", file=store.title)
        form = JSON if re.match(rb'\{\s*["}]', opening) else TEXT
    for option, forms in APPLIES_TO.items():
        if getattr(settings, option) is not None and form not in forms:
            raise OptionError("reader.inapplicable", option=option, file=store.title, form=form)
    if form == TEXT:
        return lay_out(open_text(store, settings, notes), settings)
    from slopewise.sources.files.formats import jsonl, labelled, typed, workbook  # CSV needs none

    match form:
        case "JSON Lines":
            return jsonl.JsonSource(store, notes)
        case "Excel":
            return lay_out(workbook.open_workbook(store, settings), settings)
        case "SPSS" | "Stata":
            return labelled.open_labelled(store, form, settings)
        case "Arrow stream":
            return typed.open_arrow_stream(store)
    return typed.TypedSource(store, form)


def _check_columns(first: CellSource, other: CellSource) -> None:
    for has, lacks in ((first, other), (other, first)):
        if absent := sorted(set(has.names) - set(lacks.names)):
            files = {"one": has.store.title, "other": lacks.store.title}
            raise DataError("reader.unlike_files", names=list(map(repr, absent[:5])), **files)
