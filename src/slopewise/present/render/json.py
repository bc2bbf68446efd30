"""Strict JSON, which has no NaN or infinity: those are null."""

import datetime
import json
from collections.abc import Mapping
from math import isfinite
from typing import Any

from slopewise.errors import Note
from slopewise.language.catalogue import word
from slopewise.language.numbers import Number
from slopewise.present.document import Document, DocumentBlock, Figure, Notes, kind_of


def to_json(data: Any) -> str:
    """A document, or any nest of mappings, lists, arrays, numbers, dates and notes."""
    return json.dumps(_plain(data), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(data: Any) -> Any:
    match data:
        case Number():
            return _plain(data.value)
        case float():
            return data if isfinite(data) else None
        case None | str() | int():
            return data
        case Document(title, lang, blocks):
            return {"title": title, "lang": lang, "blocks": [_block(b, lang) for b in blocks]}
        case Note():
            return _plain(data._asdict())
        case Mapping():
            return {str(key): _plain(value) for key, value in data.items()}
        case list() | tuple():
            return [_plain(item) for item in data]
        case set() | frozenset():
            return _plain(sorted(data))
        case datetime.date() | datetime.time():
            return data.isoformat()
    return _plain(data.tolist()) if hasattr(data, "tolist") else str(data)


def _block(block: DocumentBlock, lang: str) -> dict[str, Any]:
    fields = dict(vars(block))
    if isinstance(block, Figure):
        del fields["draw"]
    elif isinstance(block, Notes):
        fields["items"] = [word(item, lang) for item in block.items]
    return {"type": kind_of(block), **_plain(fields)}
