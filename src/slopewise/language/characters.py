"""Characters as a terminal sees them: which are safe, how wide they are, and their stand-ins."""

import re
import unicodedata
from functools import lru_cache

# Controls, line separators, direction overrides and what XML forbids.
_RANGES = (0, 0x20), (0x7F, 0xA0), (0x2028, 0x202F), (0x2066, 0x206A), (0xFFFE, 0x10000)
CONTROLS = "".join(chr(code) for start, stop in _RANGES for code in range(start, stop))
_HIDDEN = re.compile(f"[{CONTROLS}\ud800-\udfff]")  # with the lone surrogates
_HANGUL = re.compile("[\u1100-\u11ff\u3130-\u318f\uac00-\ud7a3]")
_RAISED = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿᵀ]+")
_STAND_INS = {
    **dict.fromkeys("−–—─", "-"),
    **dict.fromkeys("·×•∗", "*"),
    **dict.fromkeys("‘’′", "'"),
    **dict.fromkeys("“”", '"'),
    **dict.fromkeys("⎡⎢⎣⎛⎜⎝", "["),
    **dict.fromkeys("⎤⎥⎦⎞⎟⎠", "]"),
    "\u0302": "_hat",
    "\u0304": "_bar",
    "\u0303": "~",
    "═": "=",
    "│": "|",
    "‖": "||",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "≈": "~=",
    "±": "+/-",
    "∓": "-/+",
    "∼": "~",
    "÷": "/",
    "√": "sqrt",
    "Σ": "Sum ",
    "∂": "d",
    "∞": "inf",
    "∈": "in",
    "∉": "not in",
    "λ": "lambda",
    "→": "->",
    "←": "<-",
    "⇒": "=>",
    "⇔": "<=>",
    "⋮": ":",
    "⋯": "...",
    "⋱": "...",
    "⌊": "floor(",
    "⌋": ")",
    "⌈": "ceil(",
    "⌉": ")",
    "ŷ": "y_hat",
    "ȳ": "y_bar",
    "✓": "ok",
}


def visible(text: str) -> str:
    r"""Spell out the characters that would act on a display instead of showing: ESC is `\x1b`."""
    if text.isprintable():
        return text
    return _HIDDEN.sub(lambda hidden: ascii(hidden[0])[1:-1], text)


def has_hangul(text: str) -> bool:
    return _HANGUL.search(text) is not None


def width(text: str) -> int:
    """The terminal cells that text fills: two for a Hangul syllable, none for a hat or bar."""
    return len(text) if text.isascii() else sum(map(_cells, text))


@lru_cache(maxsize=4096)
def _cells(character: str) -> int:
    joins_syllable = "\u1160" <= character <= "\u11ff"
    if joins_syllable or unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def pad(text: str, cells: int, align: str = "l") -> str:
    """Fill text to a number of cells, set to the left ("l"), right ("r") or centre ("c")."""
    spare = cells - width(text)
    before = {"l": 0, "r": spare, "c": spare // 2}[align]
    return " " * before + text + " " * (spare - before)


def degrade(text: str, encoding: str) -> str:
    """Respell what an encoding lacks: in ASCII, `β̂₁ ± σ²` is `beta_hat1 +/- sigma^2`."""
    if _encodes(text, encoding):
        return text
    text = _RAISED.sub(lambda run: run[0] if _encodes(run[0], encoding) else _lowered(run[0]), text)
    return "".join(c if _encodes(c, encoding) else _stand_in(c) for c in text)


def _encodes(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return False
    return True


def _lowered(raised: str) -> str:
    return "^" + unicodedata.normalize("NFKC", raised)


def _stand_in(character: str) -> str:
    if character in _STAND_INS:
        return _STAND_INS[character]
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        letter = name.split()[-1]
        return letter.title() if character.isupper() else letter.lower()
    simpler = unicodedata.normalize("NFKD", character).encode("ascii", "ignore")
    return (simpler or character.encode("ascii", "backslashreplace")).decode()
