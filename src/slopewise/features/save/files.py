"""A model's fields as a file of strict JSON, sealed with a checksum."""

import hashlib
import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from slopewise.errors import DataError, OptionError, SlopewiseError
from slopewise.features.save.decode import model_from
from slopewise.features.save.encode import StoredModel, fields_of
from slopewise.features.save.migrate import from_version_1
from slopewise.features.save.schema import FILE, FILE_1, FORMAT, VERSION, Damaged, check
from slopewise.present.files import PathLike, atomic_path

FIRST_BYTES = 4096


def write_model(model: StoredModel, path: PathLike) -> None:
    _check_path(path)
    fields = _strict({"format": FORMAT, "version": VERSION, **fields_of(model)})
    text = _laid_out({**fields, "sha256": checksum(fields)})
    with atomic_path(path) as draft:
        draft.write_bytes(f"{text}\n".encode(errors="backslashreplace"))


def read_model(path: PathLike) -> StoredModel:
    _check_path(path)
    name = os.fspath(path)
    try:
        fields = _read(name)
        is_old = fields["version"] == 1
        check(fields, FILE_1 if is_old else FILE)
        if fields.pop("sha256") != checksum(fields):
            raise Damaged("it has been edited, as its checksum does not match")
        try:
            return model_from(from_version_1(fields) if is_old else fields)
        except (SlopewiseError, ValueError, LookupError, TypeError) as error:
            raise Damaged(f"its fields do not agree ({error})") from error
    except Damaged as damage:
        raise DataError(
            f"The model in {name} is damaged: {damage}. Restore a copy, or fit and save it again."
        ) from None


def checksum(fields: dict[str, Any]) -> str:
    """Of the content, so that spacing, line endings and the order of keys may change."""
    text = json.dumps(fields, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def _read(name: str) -> dict[str, Any]:
    foreign = DataError(
        f"{name} is not a saved slopewise model. Make one with fit.save(path), or with "
        "slopewise fit FILE FORMULA --save MODEL."
    )
    try:
        with Path(name).expanduser().open("rb") as file:
            content = file.read(FIRST_BYTES)
            if b"{" not in content:  # it may be a data file, and very large
                raise foreign
            content += file.read()
        fields = json.loads(content)
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror}. Check the file's name.") from None
    except (ValueError, RecursionError) as error:
        if FORMAT.encode() not in content:
            raise foreign from None
        raise Damaged(f"it is cut short or is not valid JSON ({error})") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise foreign
    check(fields, {"version": int})
    if fields["version"] > VERSION:
        raise DataError(
            f"{name} is a model of format version {fields['version']}, which is newer than this "
            f"slopewise reads ({VERSION}). Upgrade slopewise."
        )
    return fields


def _check_path(path: Any) -> None:
    if not isinstance(path, str | os.PathLike):
        raise OptionError(
            f'The path cannot be a {type(path).__name__}. Give a name, as "model.json".'
        )


def _strict(value: Any) -> Any:
    """In JSON's own types."""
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
