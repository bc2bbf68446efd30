"""What a line of a document is made of.

A plain `str` is always shown as typed, so a user's name is safe anywhere. Markup is a type, never
a character: `Math`, `Code`, `Strong`, `Symbol`, or a `Text` that strings them together. Each is
also a `str` that holds its plain reading, so it can label a plot or go into JSON as it is. `+` and
`join` keep the markup; an f-string or `str.join` gives the plain reading.
"""

from collections.abc import Iterable

from slopewise.language.maths.plain import to_plain


class _Marked(str):
    def __add__(self, other: str) -> "Text":
        return Text(self, other)

    def __radd__(self, other: str) -> "Text":
        return Text(other, self)


class Math(_Marked):
    r"""Inline maths in the LaTeX subset of `language.maths`: `Math(r"\hat\beta_1")` reads β̂₁."""

    tex: str

    def __new__(cls, tex: str) -> "Math":
        maths = super().__new__(cls, to_plain(tex))
        maths.tex = tex
        return maths

    def __getnewargs__(self) -> tuple[str]:
        return (self.tex,)


class Code(_Marked):
    """Something to type, such as a formula or an option."""


class Strong(_Marked):
    """Words in bold."""


class Symbol(_Marked):
    """The letter of a statistic, such as F or p, which journals set in italics."""


class Text(_Marked):
    """Plain and marked pieces, one after another."""

    parts: tuple[str, ...]

    def __new__(cls, *pieces: str) -> "Text":
        text = super().__new__(cls, "".join(pieces))
        text.parts = tuple(part for piece in pieces for part in parts(piece) if part)
        return text


def parts(text: str) -> tuple[str, ...]:
    """The pieces of any text, none of them a `Text`."""
    return text.parts if isinstance(text, Text) else (text,)


def join(pieces: Iterable[str], separator: str = " ") -> Text:
    """`separator.join(pieces)`, keeping their markup: sentences into a paragraph, say."""
    return Text(*[part for piece in pieces for part in (separator, piece)][1:])
