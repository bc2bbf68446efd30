"""Maths as MathML Core, which browsers typeset with no script and no download."""

import unicodedata
from collections.abc import Sequence
from html import escape

from slopewise.language.maths.parse import EMPTY, MathNode, parse
from slopewise.language.maths.plain import to_plain

_UNBROKEN = 24
_ACCENTS = {"\u0302": "ˆ", "\u0303": "˜"}


def inline_mathml(tex: str) -> str:
    """A browser never breaks a line within `<math>`, so a long formula is cut at its signs."""
    whole, *rest = parse(tex)
    if rest or whole.kind != "row" or len(to_plain(tex)) <= _UNBROKEN:
        return f"<math>{''.join(map(_element, (whole, *rest)))}</math>"
    terms: list[list[MathNode]] = [[]]
    for node in whole.children:
        if node.kind in ("operator", "relation"):
            terms.append(
                [MathNode("letter")]
            )  # Empty: it keeps the space on both sides of the sign.
        terms[-1].append(node)
    return "<wbr>".join(
        f"<math>{_element(MathNode('row', '', tuple(term)))}</math>" for term in terms
    )


def display_mathml(steps: Sequence[str]) -> str:
    """Steps one under another, aligned at their `&`."""
    rows = []
    for step in steps:
        *left, right = map(_element, parse(step))
        if left:  # The empty identifier gives a leading "=" or "+" its space on both sides.
            cells = f'<mtd class="before">{left[0]}</mtd><mtd class="after"><mi></mi>{right}</mtd>'
        else:
            cells = f'<mtd class="before"></mtd><mtd class="after">{right}</mtd>'
        rows.append(f"<mtr>{cells}</mtr>")
    table = f'<mtable class="steps" displaystyle="true">{"".join(rows)}</mtable>'
    return f'<math display="block">{table}</math>'


def _element(node: MathNode, font: str = "") -> str:
    text = escape(node.text, quote=False)
    font = node.kind if node.kind in ("bold", "roman") else font
    inner = [_element(child, font) for child in node.children if node.kind != "matrix"]
    match node.kind:
        case "row" | "bold" | "roman":
            return f"<mrow>{_spaced(node.children, inner)}</mrow>"
        case "fence" if node.text == "tall":
            opening, _, closing = (escape(child.text) for child in node.children)
            return f"<mrow><mo>{opening}</mo>{inner[1]}<mo>{closing}</mo></mrow>"
        case "fence":
            return f"<mrow>{''.join(inner)}</mrow>"
        case "fraction":
            return f"<mfrac>{''.join(inner)}</mfrac>"
        case "root":
            return f"<msqrt>{inner[0]}</msqrt>"
        case "accent" if node.text == "\u0304":
            # Drawn as a border, because maths fonts set a macron so low that it joins its letter.
            return f'<mrow class="bar">{inner[0]}</mrow>'
        case "accent":
            mark = f'<mo stretchy="false">{_ACCENTS[node.text]}</mo>'
            return f'<mover accent="true">{inner[0]}{mark}</mover>'
        case "script":
            return _script(node, *inner)
        case "matrix":
            return _matrix(node)
        case "letter":
            return _letter(node.text, font)
        case "word" | "function":
            return f'<mi mathvariant="normal">{text}</mi>'
        case "number":
            return f"<mn>{text}</mn>"
        case "text":
            return f"<mtext>{text}</mtext>"
        case "space":
            return f'<mspace width="{text}em"></mspace>'
        case "mark" | "sign":
            return f'<mo stretchy="false" lspace="0" rspace="0">{text}</mo>'
        case "sum":
            return f"<mo>{text}</mo>"
    return f'<mo stretchy="false">{text.replace("·", "⋅")}</mo>'


def _spaced(nodes: tuple[MathNode, ...], elements: list[str]) -> str:
    """A row, with the thin space that parts a name from its factor: 2.74 dose, log x."""
    names, factors = {"text", "word", "function"}, {"number", "letter", "accent", "script"}
    row = elements[:1]
    for before, node, element in zip(nodes, nodes[1:], elements[1:]):
        kinds = {before.kind, node.kind}
        if kinds & names and kinds <= names | factors:
            row.append('<mspace width="0.17em"></mspace>')
        row.append(element)
    return "".join(row)


def _script(node: MathNode, base: str, below: str, above: str) -> str:
    core, low, high = node.children
    under, over, both = ("under", "over", "underover")
    if core.kind != "sum" and core.text not in ("min", "max"):
        under, over, both = ("sub", "sup", "subsup")
    if high == EMPTY:
        return f"<m{under}>{base}{below}</m{under}>"
    if low == EMPTY:
        return f"<m{over}>{base}{above}</m{over}>"
    return f"<m{both}>{base}{below}{above}</m{both}>"


def _matrix(node: MathNode) -> str:
    rows = "".join(
        f"<mtr>{''.join(f'<mtd>{_element(cell)}</mtd>' for cell in row.children)}</mtr>"
        for row in node.children
    )
    opening, closing = tuple(node.text)
    return (
        f'<mrow><mo>{opening}</mo><mtable class="matrix">{rows}</mtable><mo>{closing}</mo></mrow>'
    )


def _letter(letter: str, font: str) -> str:
    if font == "bold" and (letter.isascii() or "Α" <= letter <= "ω") and letter.isalpha():
        # MathML Core has no bold variant: Unicode has a bold alphabet instead.
        _, case, *_, name = unicodedata.name(letter).split()
        letter = unicodedata.lookup(f"MATHEMATICAL BOLD {case} {name}")
    upright = font == "roman" or "Α" <= letter <= "Ω"
    variant = ' mathvariant="normal"' if upright else ""
    return f"<mi{variant}>{escape(letter)}</mi>"
