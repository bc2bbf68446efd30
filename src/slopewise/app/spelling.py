"""Names and values as the language of formulas writes them."""

import re
from collections.abc import Sequence

RESERVED = {"and", "or", "not", "in", "NA"}
_QUOTED = r"`[^`]*`|\"[^\"]*\"|'[^']*'"
_NAME = re.compile(r"`((?:[^`]|``)+)`|\"[^\"]*\"|'[^']*'|([\w.]+)(?![\w.(])")


def quoted(name: str) -> str:
    return name if name.isidentifier() and name not in RESERVED else _enclosed(name, "`")


def literal(value: float | str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return _enclosed(value, "'") if isinstance(value, str) else str(value)


def spelled(value: object) -> str:
    """A cell's value as it would be typed."""
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def names_in(expression: str) -> list[str]:
    """The words of an expression that may be columns, in order and once each."""
    found = (ticked.replace("``", "`") or bare for ticked, bare in _NAME.findall(expression))
    return [name for name in dict.fromkeys(found) if name]


def with_quotes(formula: str, columns: Sequence[str]) -> str:
    """Quote names such as `dose (mg)` that were typed bare, where nothing else could be meant."""
    plain = [name for name in columns if re.fullmatch(r"[^\W\d][\w ()]*", name)]
    names = [name for name in plain if set(names_in(name)).isdisjoint(columns)]
    bare = (rf"(?<![\w.]){re.escape(name)}(?![\w.(])" for name in sorted(names, key=len)[::-1])
    pieces = "|".join([_QUOTED, *bare])
    return re.sub(pieces, lambda found: quoted(n) if (n := found[0]) in names else n, formula)


def split(expression: str, sign: str) -> list[str]:
    """The parts between a sign, which does not count inside quotes or brackets."""
    parts, depth = [""], 0
    for piece in re.findall(f"{_QUOTED}|.", expression):
        depth += (piece == "(") - (piece == ")")
        if piece == sign and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return [part.strip() for part in parts]


def _enclosed(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark
