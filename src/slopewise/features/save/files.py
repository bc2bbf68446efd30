"""A model's fields as a file of strict JSON, sealed with a checksum."""

import hashlib
import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from slopewise.errors import DataError, OptionError, SlopewiseError
from slopewise.estimators.penalised.model import PenalisedModel
from slopewise.features.save.decode import model_from
from slopewise.features.save.encode import StoredModel, fields_of
from slopewise.features.save.migrate import from_version_1
from slopewise.features.save.penalised import penalised_fields, penalised_from
from slopewise.features.save.schema import (
    FILE,
    FILE_1,
    FORMAT,
    PENALISED_FILE,
    VERSION,
    Damaged,
    check,
)
from slopewise.present.files import atomic_path
from slopewise.typing import PathLike

FIRST_BYTES = 4096


def write_model(model: StoredModel | PenalisedModel, path: PathLike) -> None:
    _check_path(path)
    own = fields_of(model) if isinstance(model, StoredModel) else penalised_fields(model)
    fields = _strict({"format": FORMAT, "version": VERSION, **own})
    text = _laid_out({**fields, "sha256": checksum(fields)})
    with atomic_path(path) as draft:
        draft.write_bytes(f"{text}\n".encode(errors="backslashreplace"))


def read_model(path: PathLike) -> StoredModel | PenalisedModel:
    _check_path(path)
    name = os.fspath(path)
    try:
        fields = _read(name)
        is_old, is_penalised = fields["version"] == 1, "penalised" in fields
        check(fields, PENALISED_FILE if is_penalised else FILE_1 if is_old else FILE)
        if fields.pop("sha256") != checksum(fields):
            raise Damaged("save.damage.edited")
        try:
            if is_penalised:
                return penalised_from(fields)
            return model_from(from_version_1(fields) if is_old else fields)
        except Damaged:
            raise
        except (SlopewiseError, ValueError, LookupError, TypeError) as error:
            raise Damaged("save.damage.inconsistent", reason=str(error)) from error
    except Damaged as damage:
        raise DataError("save.error.damaged", name=name, damage=damage.note) from None


def checksum(fields: dict[str, Any]) -> str:
    """A hash of the content alone, so that spacing and the order of keys may change."""
    text = json.dumps(fields, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _read(name: str) -> dict[str, Any]:
    foreign = DataError("save.error.foreign", name=name)
    try:
        with Path(name).expanduser().open("rb") as file:
            content = file.read(FIRST_BYTES)
            if b"{" not in content:  # it may be a data file, and very large
                raise foreign
            content += file.read()
        fields = json.loads(content)
    except OSError as error:
        raise DataError("save.error.unreadable", name=name, reason=error.strerror) from None
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() not in content:
            raise foreign from None
        raise Damaged("save.damage.not_json", reason=str(error)) from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise foreign
    check(fields, {"version": int})
    if fields["version"] > VERSION:
        raise DataError("save.error.newer", name=name, version=fields["version"], ours=VERSION)
    return fields


def _check_path(path: Any) -> None:
    if not isinstance(path, str | os.PathLike):
        raise OptionError("save.error.not_a_path", kind=type(path).__name__)


def _strict(value: Any) -> Any:
    """The same value in JSON's own types. A number that is not finite becomes text."""
    if isinstance(value, np.ndarray):
        return value.tolist() if np.isfinite(value).all() else _strict(value.tolist())
    if isinstance(value, dict):
        return {key: _strict(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _laid_out(value: Any, margin: str = "\n") -> str:
    """A line for each field, and for each row of a matrix."""
    inner = margin + "  "
    if isinstance(value, dict) and value:
        lines = (f"{_laid_out(key)}: {_laid_out(each, inner)}" for key, each in value.items())
        return "{" + inner + f",{inner}".join(lines) + margin + "}"
    if isinstance(value, list) and value and isinstance(value[0], list | dict):
        return "[" + inner + f",{inner}".join(_laid_out(v, inner) for v in value) + margin + "]"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)
