"""The LaTeX subset, parsed to a tree."""

import re
from functools import lru_cache
from typing import NamedTuple

from slopewise.language.maths import symbols
from slopewise.language.maths.tex import TEXT, unescape

_TOKEN = re.compile(
    TEXT + r"|\\(?:mathrm|operatorname)\{[A-Za-z][A-Za-z0-9]*\}"
    r"|\\(?:begin|end)\{\w+\}"
    r"|\\[A-Za-z]+|\\.|[0-9]+(?:\{,\}[0-9]+)*(?:\.[0-9]+)?|\S"
)
_ENDS = ("", "}", "&", "\\\\", r"\right", r"\end{bmatrix}", r"\end{pmatrix}")
_FONTS = {r"\mathbf": "bold", r"\boldsymbol": "bold", r"\mathrm": "roman", r"\mathit": "row"}
_FONTS |= {r"\mathsf": "roman", r"\operatorname": "roman"}
_DELIMITERS = symbols.OPENING | symbols.CLOSING | symbols.BARS | {".": ""}
_LEAVES = {
    token: (kind, str(sign))
    for kind, signs in {
        "letter": symbols.LETTERS,
        "operator": symbols.OPERATORS,
        "relation": symbols.RELATIONS,
        "mark": _DELIMITERS | {sign: sign for sign in "./!*?"},
        "comma": {sign: sign for sign in ",;:"} | {r"\colon": ":"},
        "sum": symbols.SUMS,
        "function": symbols.FUNCTIONS,
        "space": symbols.SPACES,
    }.items()
    for token, sign in signs.items()  # type: ignore[attr-defined]
}


class MathNode(NamedTuple):
    """A leaf with its text, or a row, fence, script, fraction, root, accent, font or matrix."""

    kind: str
    text: str = ""
    children: tuple["MathNode", ...] = ()


EMPTY = MathNode("row")


@lru_cache(maxsize=1024)
def parse(tex: str) -> tuple[MathNode, ...]:
    """One line of maths, as its part before `&` and, where there is an `&`, its part after."""
    parser = _TexParser(tex)
    parts = parser.cells()
    parser.expect("")
    if len(parts) > 2:
        raise ValueError(f"A line of maths aligns at one & only: {tex}")
    return parts


def _row(nodes: list[MathNode]) -> MathNode:
    return nodes[0] if len(nodes) == 1 else MathNode("row", "", tuple(nodes))


class _TexParser:
    def __init__(self, tex: str) -> None:
        self.tex = tex
        self.tokens = ["", *reversed(_TOKEN.findall(tex))]

    def take(self, token: str) -> bool:
        found = self.tokens[-1] == token
        if found:
            self.tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            raise ValueError(f"Expected {token or 'the end'} at {self.tokens[-1]!r} in {self.tex}")

    def cells(self) -> tuple[MathNode, ...]:
        cells = [_row(self.sequence())]
        while self.take("&"):
            cells.append(_row(self.sequence()))
        return tuple(cells)

    def sequence(self, closers: tuple[str, ...] = ()) -> list[MathNode]:
        nodes: list[MathNode] = []
        while self.tokens[-1] not in _ENDS and self.tokens[-1] not in closers:
            if self.tokens[-1] in symbols.OPENING or self.tokens[-1] in symbols.BARS:
                nodes += self.bracketed()
            else:
                node = self.scripted(self.atom())
                after = nodes[-1].kind if nodes else "comma"
                if node.text in ("+", "−", "±") and after in ("operator", "relation", "comma"):
                    node = node._replace(kind="sign") if node.kind == "operator" else node
                nodes.append(node)
        return nodes

    def bracketed(self) -> list[MathNode]:
        token = self.tokens.pop()
        closers = (token,) if token in symbols.BARS else tuple(symbols.CLOSING)
        opening, inside = _DELIMITERS[token], self.sequence((*closers, *symbols.CLOSING))
        if self.tokens[-1] not in closers:  # It closes on a later line, or is a lone bar.
            return [MathNode("mark", opening), *inside]
        return [self.scripted(_fence(opening, inside, _DELIMITERS[self.tokens.pop()]))]

    def scripted(self, base: MathNode) -> MathNode:
        below = above = EMPTY
        while True:
            if self.take("_"):
                below = self.argument()
            elif self.take("^"):
                above = self.argument()
            elif self.take("'"):
                above = MathNode("letter", above.text + "′")
            else:
                return (
                    base
                    if below == above == EMPTY
                    else MathNode("script", "", (base, below, above))
                )

    def argument(self) -> MathNode:
        token = self.tokens[-1]
        if token[:1].isdigit() and len(token) > 1:  # As in TeX, x^23 raises only the 2.
            self.tokens[-1] = token[1:]
            return MathNode("number", token[0])
        return self.atom()

    def atom(self) -> MathNode:
        if self.tokens[-1] in ("_", "^"):
            return EMPTY
        token = self.tokens.pop()
        if token in _LEAVES:
            return MathNode(*_LEAVES[token])
        if token == "{":
            group = _row(self.sequence())
            self.expect("}")
            return group
        if token[:1].isdigit():
            return MathNode("number", token.replace("{,}", ","))
        if token.startswith("\\"):
            return self.command(*token.removesuffix("}").split("{", 1))
        if token in _ENDS or token in "%$#":
            raise ValueError(f"Unexpected {token or 'end'} in {self.tex}")
        return MathNode("letter", token)

    def command(self, name: str, word: str | None = None) -> MathNode:
        if word is not None:
            if name == r"\text":
                return MathNode("text", unescape(word))
            if name == r"\begin" and word in symbols.MATRICES:
                return self.matrix(word)
            if name in _FONTS:
                return MathNode("word" if name == r"\mathrm" else "function", word)
        elif name in (r"\frac", r"\dfrac", r"\tfrac"):
            return MathNode("fraction", "", (self.argument(), self.argument()))
        elif name == r"\sqrt":
            return MathNode("root", "", (self.argument(),))
        elif name in symbols.ACCENTS:
            return MathNode("accent", symbols.ACCENTS[name], (self.argument(),))
        elif name in _FONTS:
            return MathNode(_FONTS[name], "", (self.argument(),))
        elif name == r"\left":
            opening, inside = _DELIMITERS[self.tokens.pop()], self.sequence()
            self.expect(r"\right")
            return _fence(opening, inside, _DELIMITERS[self.tokens.pop()])._replace(text="tall")
        raise ValueError(
            f"{name} is not in the LaTeX subset of slopewise.language.maths: {self.tex}"
        )

    def matrix(self, environment: str) -> MathNode:
        rows = [MathNode("row", "", self.cells())]
        while self.take("\\\\"):
            rows.append(MathNode("row", "", self.cells()))
        self.expect(rf"\end{{{environment}}}")
        return MathNode("matrix", symbols.MATRICES[environment], tuple(rows))


def _fence(opening: str, inside: list[MathNode], closing: str) -> MathNode:
    return MathNode(
        "fence", "", (MathNode("mark", opening), _row(inside), MathNode("mark", closing))
    )
