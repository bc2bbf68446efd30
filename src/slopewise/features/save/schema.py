"""The fields of a saved model, in each version, and the check that a file has them."""

from typing import Any, NamedTuple, get_args

from slopewise.covariance.choice import kind_names
from slopewise.errors import DataError
from slopewise.typing import ErrorModel

FORMAT, VERSION = "slopewise-model", 2
NOT_FINITE = ("nan", "inf", "-inf")  # strict JSON has no such numbers, so they are text


class Damaged(DataError):
    """Says what is wrong, as the end of a sentence."""


class Nullable(NamedTuple):
    shape: Any


class Named(NamedTuple):
    """An object with any keys."""

    shape: Any


# A shape is a type, a set of choices, a list of one shape, a dict of shapes, or one of the above.
NOTES = [{"code": str, "values": dict, "text": str}]
PREPARATION = {
    "columns": Named({"number", "boolean", "date", "text"}),
    "definitions": [{"name": str, "expression": str}],
    "subset": Nullable(str),
    "transforms": Named([float]),
}
ROWS = {
    "kept": int,
    "incomplete": int,
    "weightless": int,
    "observations": int,
    "missing": [{"column": str, "count": int}],
    "notes": NOTES,
}
MODEL = {
    "formula": str,
    "columns": Named({"number", "boolean", "date", "text", "label"}),
    "weights": Nullable(str),
    "frequencies": Nullable(str),
    "labels": [str],
    "transforms": Named([float]),
    "preparation": Nullable(PREPARATION),
    "timing": Nullable(
        {
            "time": str,
            "unit": Nullable(str),
            "step": Nullable(
                {"tick": {"number", "microsecond", "day", "month"}, "ticks": int, "digits": int}
            ),
            "shifts": Named(str),
            "preparation": PREPARATION,
        }
    ),
    "errors": Nullable({*get_args(ErrorModel)} - {"independent"}),
    "factors": [{"name": str, "levels": list, "declared": bool}],
    "coefficients": {"terms": [str], "estimates": [float], "std_errors": [float]},
    "rows": {**ROWS, "log_weight": float},
    "ranges": {"columns": [str], "lowest": [float], "highest": [float]},
    "moments": {
        "columns": [str],
        "precise": bool,
        "shift": [float],
        "scale": [float],
        "noise": [float],
        "high": [[float]],
        "low": [[float]],
    },
    "residual_length": Nullable(float),
    "covariance": {
        "kind": set(kind_names()),
        "meat": Nullable([[float]]),
        "df": Nullable(int),
        "f": float,
        "details": dict,
        "notes": NOTES,
    },
    "residuals": Nullable({"powers": [float], "squared_steps": float}),
    "smearing": Nullable(
        {
            "diagonal": [float],
            "beside": [float],
            "nobs": float,
            "rate": float,
            "log_mean": float,
            "signs": [float],
            "error": Nullable(float),
        }
    ),
    "notes": NOTES,
}
FILE = {"format": str, "version": int, **MODEL, "sha256": str}
FILE_1 = {**FILE, "smearing": Nullable({"points": [float], "counts": [float]})}
del FILE_1["preparation"], FILE_1["timing"], FILE_1["errors"]
PENALISED_FILE = {
    **{
        key: shape
        for key, shape in FILE.items()
        if key not in ("moments", "residual_length", "covariance", "residuals", "smearing")
    },
    "coefficients": {"terms": [str], "estimates": [float]},
    "rows": ROWS,
    "penalised": {
        **dict.fromkeys(("penalty", "l1_ratio", "rsquared", "df_model"), float),
        **{name: [float] for name in ("means", "units", "solution")},
        "products": [[float]],
        "path": {"penalties": [float], "solutions": [[float]]},
        "tuning": Nullable(
            {
                "errors": [float],
                "std_errors": [float],
                "folds": int,
                "seed": Nullable(int),
                "rule": {"min", "1se"},
            }
        ),
    },
}


def check(value: Any, shape: Any, path: str = "") -> None:
    if isinstance(shape, Nullable):
        if value is not None:
            check(value, shape.shape, path)
    elif not _has_type(value, shape):
        raise Damaged("save.damage.wrong_kind", field=path)
    elif isinstance(shape, dict):
        for key, inner in shape.items():
            place = f"{path}.{key}" if path else key
            if key not in value:
                raise Damaged("save.damage.missing", field=place)
            check(value[key], inner, place)
    elif isinstance(shape, Named):
        for key, each in value.items():
            check(each, shape.shape, f"{path}.{key}")
    elif isinstance(shape, list):
        if shape == [float] and {*map(type, value)} == {float}:  # most of a large file
            return
        for at, each in enumerate(value):
            check(each, shape[0], f"{path}[{at}]")


def _has_type(value: Any, shape: Any) -> bool:
    if isinstance(shape, set):
        return isinstance(value, str) and value in shape
    if shape is float:
        return type(value) in (float, int) or value in NOT_FINITE
    if shape is int:
        return type(value) is int and value >= 0
    return isinstance(value, {dict: dict, Named: dict, list: list}.get(type(shape), shape))
