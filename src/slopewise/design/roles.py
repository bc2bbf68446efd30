"""Options that give columns a role in a model, by name or as vectors."""

from collections.abc import Iterable
from typing import Any

from slopewise.errors import OptionError


def one_or_more(value: Any) -> list[Any]:
    """An option that takes one name or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def several(role: str, value: Any) -> dict[str, Any]:
    """An option that takes one column or a list of them, as a role for each."""
    if value is None:
        return {}
    if len(getattr(value, "shape", ())) == 2 and value.shape[1] == 2:  # two columns side by side
        is_arrow, cells = hasattr(value, "num_columns"), getattr(value, "iloc", value)
        value = value.columns if is_arrow else [cells[:, 0], cells[:, 1]]
    is_list = isinstance(value, list | tuple) and len(value) > 0
    if is_list and all(hasattr(each, "__len__") for each in value):
        names = [each for each in value if isinstance(each, str)]
        if len(set(names)) == len(names):  # labels for the rows would repeat
            return {f"{role} {k}": each for k, each in enumerate(value, 1)}
        if len(value) == 2:
            raise OptionError("design.named_twice", role=role, name=value[0])
    return {role: value}
