"""Read-only arrays that can be indexed by term name as well as by position."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.names import composed

Names = Sequence[str] | None


class UnknownTerm(SlopewiseError, KeyError):
    """No term has this name."""


class Labelled(np.ndarray):
    """A NumPy array whose axes may have names. Arithmetic on it gives plain arrays.

    A lone name is looked up along the first axis that has it, so `cov["RM"][1]`,
    `interval["RM"]` and `fits.params["RM"]` all mean what they seem to.
    """

    axes: tuple[Names, ...] = ()

    def __new__(cls, values: Any, *axes: Names) -> "Labelled":
        array = np.asarray(values).view(cls)
        array.axes = axes
        array.flags.writeable = False
        return array

    def __reduce__(self) -> Any:
        return Labelled, (np.asarray(self), *self.axes)

    def __copy__(self) -> "Labelled":
        return self.copy()

    def __deepcopy__(self, memo: Any) -> "Labelled":
        return self.copy()

    def copy(self, order: Any = "C") -> "Labelled":
        """A copy that keeps the names and can be written to."""
        array = np.array(self, order=order).view(Labelled)
        array.axes = self.axes
        return array

    def sort(self, *options: Any, **keywords: Any) -> None:
        """`np.sort` sorts a copy in place, and the names would be left on the wrong values."""
        super().sort(*options, **keywords)
        self.axes = ()

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __iter__(self) -> Iterator[Any]:
        return iter(np.asarray(self))

    def __contains__(self, key: Any) -> bool:
        if not isinstance(key, str):
            return key in np.asarray(self)
        try:
            self[key]
        except UnknownTerm:
            return False
        return True

    def __getitem__(self, key: Any) -> Any:
        axes = self.axes or (None,) * self.ndim
        if _is_named(key):
            wanted = key if isinstance(key, str) else key[0]
            named = [axis for axis, names in enumerate(axes) if names]
            axis = next((a for a in named if wanted in (axes[a] or ())), named[0] if named else 0)
            key = (*[slice(None)] * axis, key)
        keys = key if isinstance(key, tuple) else (key,)
        if not any(map(_is_named, keys)):
            places = keys
        elif len(keys) > self.ndim:
            raise UnknownTerm("model.too_many_keys", key=repr(key))
        else:
            places = tuple(_place(k, names) if _is_named(k) else k for k, names in zip(keys, axes))
            if all(isinstance(each, list) for each in places):  # a block, as pandas's .loc gives
                places = np.ix_(*places)
        result = np.asarray(self)[places]
        if self.ndim == np.ndim(result) == len(places) == 1 and axes[0]:
            return Labelled(result, self.index[places].tolist())
        # One row or column of a table keeps the other axis's names.
        left = [n for k, n in zip((*places, slice(None)), axes) if _is_everything(k)]
        keeps_names = self.ndim == 2 and np.ndim(result) == 1 and len(left) == 1 and left[0]
        return Labelled(result, *left) if keeps_names else result

    @property
    def names(self) -> tuple[str, ...]:
        """The terms."""
        return next((tuple(names) for names in self.axes if names), ())

    def to_numpy(self) -> np.ndarray:
        return np.asarray(self)

    # As on the pandas Series that statsmodels gives.
    values = property(to_numpy)
    loc = iloc = property(lambda self: self)

    @property
    def index(self) -> np.ndarray:
        """The rows' names, or else their positions."""
        return np.array(next(iter(self.axes), None) or range(len(self)), object)

    def keys(self) -> tuple[str, ...]:
        return self.names

    def items(self) -> Iterator[tuple[str, Any]]:
        return ((name, self[name]) for name in self.names)

    def to_dict(self) -> dict[str, Any]:
        return {name: value.tolist() for name, value in self.items()}

    def __getattribute__(self, name: str) -> Any:
        # With both this and `keys` in sight, pandas takes an array for a dict, and `frame["b"] =
        # fit.params` silently gives NaN. The `in` operator does not come this way.
        if name == "__contains__":
            raise AttributeError(name)
        return super().__getattribute__(name)

    def __repr__(self) -> str:
        if self.ndim != 1 or not self.names:
            return repr(np.asarray(self))
        return repr(dict(zip(self.names, self.tolist())))

    __str__ = __repr__


def _is_everything(key: Any) -> bool:
    return isinstance(key, slice) and key == slice(None)


def _is_named(key: Any) -> bool:
    return isinstance(key, str) or (isinstance(key, list) and bool(key) and isinstance(key[0], str))


def _place(key: str | int | list[Any], names: Names) -> Any:
    if isinstance(key, list):
        return [_place(each, names) for each in key]
    if not isinstance(key, str):
        return key
    if not names:
        raise UnknownTerm("model.unnamed_axis", key=repr(key))
    if key in names:
        return names.index(key)
    spellings = [_spelling(name) for name in names]
    if spellings.count(_spelling(key)) == 1:
        return spellings.index(_spelling(key))
    nearest = get_close_matches(key, names, cutoff=0.4) or names[:10]
    raise UnknownTerm("model.no_such_term", key=repr(key), nearest=list(map(repr, nearest)))


def _spelling(name: str) -> str:
    """What other tools' names for a term have in common with ours."""
    name = composed(name).replace(" ", "").replace("**", "^").replace("np.", "").replace("[T.", "[")
    if name.startswith("I(") and name.endswith(")"):
        return name[2:-1]
    return "const" if name in ("Intercept", "(Intercept)") else name
