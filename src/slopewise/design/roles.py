"""Options that give columns a role in a model, by name or as vectors."""

from collections.abc import Iterable, Sequence
from typing import Any

from slopewise.errors import OptionError
from slopewise.formula.names import Vocabulary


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


class CrossedName(str):
    """The name of such labels. A table loads their parts, and `with_crossed` combines them."""


def column_for(role: str, text: str, names: Sequence[str]) -> str:
    """The column that is meant. Clusters may also be a combination of columns."""
    vocabulary = Vocabulary(names)
    parts = [part.strip().strip("`") for part in text.replace("^", ":").split(":")]
    is_crossed = role.startswith("cluster") and len(parts) > 1 and all(parts)
    if not is_crossed or vocabulary.matches(text):
        return vocabulary.resolve(text)
    return CrossedName(":".join(map(vocabulary.resolve, parts)))


def label_columns(names: Iterable[str]) -> tuple[str, ...]:
    """The columns that a table must load for these labels."""
    parts = (name.split(":") if isinstance(name, CrossedName) else [name] for name in names)
    return tuple(dict.fromkeys(part for own in parts for part in own))
