"""Maths as Office Math, the equations that Word can edit."""

from collections.abc import Sequence
from html import escape
from itertools import takewhile

from slopewise.language.maths.parse import EMPTY, MathNode, parse

# Shows nothing. LibreOffice marks an error where a cell is empty or a sign lacks an operand.
_NOTHING = MathNode("text", "\u200b")
_SIGNS = ("operator", "relation")
_STYLES = {"bold": "b", "roman": "p"}


def inline_omml(tex: str) -> str:
    return _tag("oMath", *map(_argument, parse(tex)))


def display_omml(steps: Sequence[str]) -> str:
    """Steps one under another, aligned at their `&`."""
    rows = [(EMPTY, *parse(step))[-2:] for step in steps]
    if len(rows) == 1:
        body = _argument(MathNode("row", "", rows[0]))
    else:
        body = _grid(rows, ["right", "left"], _setting("cGpRule", "3") + _setting("cGp", "60"))
    return _tag("oMathPara", _tag("oMath", body))


def _tag(name: str, *content: str) -> str:
    return f"<m:{name}>{''.join(content)}</m:{name}>"


def _setting(name: str, value: str) -> str:
    return f'<m:{name} m:val="{escape(value)}"/>'


def _run(text: str, properties: str = "") -> str:
    return _tag("r", _tag("rPr", properties), f'<m:t xml:space="preserve">{escape(text)}</m:t>')


def _argument(node: MathNode, font: str = "") -> str:
    """A node that stands alone, as a cell or a numerator does."""
    nodes = node.children if node.kind == "row" else (node,)
    if not nodes or nodes[0].kind in _SIGNS:
        nodes = (_NOTHING, *nodes)
    if nodes[-1].kind in (*_SIGNS, "sign"):
        nodes = (*nodes, _NOTHING)
    return _sequence(nodes, font)


def _sequence(nodes: Sequence[MathNode], font: str) -> str:
    written = ""
    for place, node in enumerate(nodes):
        sign, below, above = node.children if node.kind == "script" else (node, EMPTY, EMPTY)
        if sign.kind == "sum":
            rest = nodes[place + 1 :]
            term = tuple(takewhile(lambda factor: factor.kind not in _SIGNS, rest))
            summed = _sum(sign.text, below, above, MathNode("row", "", term))
            return written + summed + _sequence(rest[len(term) :], font)
        written += _element(node, font)
    return written


def _sum(sign: str, below: MathNode, above: MathNode, term: MathNode) -> str:
    limits = {"sub": below, "sup": above}
    hidden = [_setting(f"{side}Hide", "1") for side, limit in limits.items() if limit == EMPTY]
    shown = [_tag(side, _element(limit, "")) for side, limit in limits.items()]
    properties = _tag("naryPr", _setting("chr", sign), _setting("limLoc", "undOvr"), *hidden)
    return _tag("nary", properties, *shown, _tag("e", _argument(term)))


def _element(node: MathNode, font: str) -> str:
    def part(name: str, child: MathNode) -> str:
        return _tag(name, _argument(child, font))

    match node:
        case MathNode("row" | "bold" | "roman" as kind, _, children):
            return _sequence(children, _STYLES.get(kind, font))
        case MathNode("fence", _, (opening, inside, closing)):
            return _fenced(opening.text, _argument(inside, font), closing.text)
        case MathNode("matrix", brackets, rows):
            grid = _grid([row.children for row in rows], ["right"] * len(rows[0].children))
            return _fenced(brackets[0], grid, brackets[1])
        case MathNode("fraction", _, (top, bottom)):
            return _tag("f", part("num", top), part("den", bottom))
        case MathNode("root", _, (inside,)):
            square = _tag("radPr", _setting("degHide", "1")) + _tag("deg")
            return _tag("rad", square, part("e", inside))
        case MathNode("accent", mark, (base,)):
            sign = _setting("chr", mark.replace("\u0304", "\u0305"))
            return _tag("acc", _tag("accPr", sign), part("e", base))
        case MathNode("script", _, (base, below, above)):
            scripts = {s: n for s, n in (("sub", below), ("sup", above)) if n != EMPTY}
            name = "s" + "".join(map(str.title, scripts))
            return _tag(name, part("e", base), *map(part, scripts, scripts.values()))
        case MathNode("text" | "word" | "function", text):
            return _run(text, "<m:nor/>")
        case MathNode("mark" | "comma", text) | MathNode(
            "letter" | "relation", "%" | "#" | "&" | "|" as text
        ):
            return _run(text, "<m:nor/>")
        case MathNode("space", ems):
            return _run("\u2003" * int(float(ems)) or "\u2009", "<m:nor/>")
    return _run(node.text, _setting("sty", font) if font else "")


def _fenced(opening: str, inside: str, closing: str) -> str:
    ends = _tag("dPr", _setting("begChr", opening), _setting("endChr", closing))
    return _tag("d", ends, _tag("e", inside))


def _grid(rows: Sequence[Sequence[MathNode]], sides: list[str], gap: str = "") -> str:
    columns = [_tag("mcPr", _setting("count", "1"), _setting("mcJc", side)) for side in sides]
    layout = _tag("mPr", gap, _tag("mcs", *(_tag("mc", column) for column in columns)))
    lines = [_tag("mr", *(_tag("e", _argument(cell)) for cell in row)) for row in rows]
    return _tag("m", layout, *lines)
