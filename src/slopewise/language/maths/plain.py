"""Maths as Unicode that reads well in a terminal: β̂₁ = Sxy/Sxx, √(MSE/Sxx), Σ(yᵢ − ŷᵢ)²."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import zip_longest

from slopewise.language.characters import pad, width
from slopewise.language.maths.parse import EMPTY, MathNode, parse

_BELOW = dict(zip("0123456789+-−=()ijkmnpt", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ᵢⱼₖₘₙₚₜ"))
_ABOVE = dict(zip("0123456789+-−nT′*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻ⁿᵀ′*"))
_SEPARATORS = ("operator", "relation", "comma", "space", "sign")
_TALL = {"[]": ("⎡⎢⎣", "⎤⎥⎦"), "()": ("⎛⎜⎝", "⎞⎟⎠")}
# Names have their control characters spelled out, so these two can mark places in a line.
_MATRIX, _BREAK = "\x00", "\x01"


@lru_cache(maxsize=1024)
def to_plain(tex: str) -> str:
    """Maths on one line. A matrix is written [a, b; c, d]."""
    writer = _Writer(tall=False)
    return " ".join(writer.line(part) for part in parse(tex)).replace(_BREAK, "").strip()


def to_lines(steps: Sequence[str], cells: int, spell: Callable[[str], str]) -> list[str]:
    """Steps aligned at their `&`, with matrices drawn in full and long sums folded to `cells`.

    `spell` respells text for the console, which must happen before anything is measured.
    """
    sides = []
    for step in steps:
        *before, after = parse(step)
        sides.append((_box(before[0], spell) if before else [], after))
    indent = max((width(left[0]) for left, _ in sides if left), default=0)
    lines: list[str] = []
    was_tall = False
    for left, right in sides:
        boxes = [[pad(line, indent, "r") + " " for line in left]] if left and indent else []
        body = _box(right, spell, cells - indent - 1 if boxes else cells)
        tall = len(left) > 1 or _has_matrix(right)
        if boxes and not tall:
            boxes[0] += [" " * (indent + 1)] * (len(body) - 1)
        if lines and (tall or was_tall):
            lines.append("")
        lines += _beside([*boxes, body])
        was_tall = tall
    return [line.rstrip() for line in lines]


def _has_matrix(node: MathNode) -> bool:
    return node.kind == "matrix" or any(map(_has_matrix, node.children))


def _box(node: MathNode, spell: Callable[[str], str], cells: int | None = None) -> list[str]:
    writer = _Writer(tall=True)
    line = spell(writer.line(node))
    if cells and not writer.matrices:
        return _fold(line.split(_BREAK), cells)
    between = line.replace(_BREAK, "").split(_MATRIX)
    boxes = [[between[0]]]
    for matrix, after in zip(writer.matrices, between[1:]):
        boxes += [_grid(matrix, spell), [after]]
    return _beside(boxes)


def _fold(terms: list[str], cells: int) -> list[str]:
    lines = [terms[0]]
    for term in terms[1:]:
        if width(lines[-1] + term) > cells and lines[-1].strip():
            lines.append("  ")
        lines[-1] += term
    return lines


def _beside(boxes: list[list[str]]) -> list[str]:
    """Boxes side by side, centred on one another."""
    height = max(map(len, boxes))
    lines = [""] * height
    for box in boxes:
        cells = max(map(width, box))
        centred = [""] * ((height - 1) // 2 - (len(box) - 1) // 2) + box
        lines = [
            line + pad(part, cells) for line, part in zip_longest(lines, centred, fillvalue="")
        ]
    return lines


def _grid(matrix: MathNode, spell: Callable[[str], str]) -> list[str]:
    rows = [list(map(spell, row)) for row in _cells(matrix)]
    widths = [max(map(width, cells)) for cells in zip_longest(*rows, fillvalue="")]
    lines = []
    for i, row in enumerate(rows):
        piece = 0 if i == 0 else 2 if i == len(rows) - 1 else 1
        left, right = [*matrix.text] if len(rows) == 1 else [s[piece] for s in _TALL[matrix.text]]
        inside = "  ".join(pad(cell, n, "r") for cell, n in zip(row + [""] * len(widths), widths))
        lines.append(f"{spell(left)} {inside} {spell(right)}")
    return lines


def _cells(matrix: MathNode) -> list[list[str]]:
    writer = _Writer(tall=False)
    return [
        [writer.line(cell).replace(_BREAK, "") for cell in row.children] for row in matrix.children
    ]


def _core(node: MathNode) -> MathNode:
    """A node without its scripts."""
    return node.children[0] if node.kind == "script" else node


def _is_factor(node: MathNode) -> bool:
    """Whether a node reads as one thing under a root or after a slash, as se(β̂₁) and ∂b₀ do."""
    if node.kind != "row":
        return node.kind != "fraction" and not _is_phrase(node)
    if len(node.children) != 2:
        return False
    first, second = map(_core, node.children)
    return first.text == "∂" or (first.kind in ("function", "word") and second.kind == "fence")


def _is_phrase(node: MathNode) -> bool:
    """Whether a name, such as a+b, would fall apart beside a slash."""
    return node.kind == "text" and bool(set(node.text) & set(" +-*/"))


def _is_product(node: MathNode) -> bool:
    loose = {*_SEPARATORS, "fraction"} - {"sign"}
    parts = node.children if node.kind == "row" else (node,)
    return not any(part.kind in loose or _is_phrase(part) for part in parts)


class _Writer:
    def __init__(self, tall: bool) -> None:
        self.tall = tall
        self.matrices: list[MathNode] = []

    def line(self, node: MathNode) -> str:
        return self.write(node).strip(" ")

    def bracketed(self, node: MathNode, bare: bool) -> str:
        return self.line(node) if bare else f"({self.line(node)})"

    def write(self, node: MathNode) -> str:
        match node:
            case MathNode("row" | "bold" | "roman", _, children):
                return self.row(children)
            case MathNode("fence", _, children):
                return "".join(map(self.line, children))
            case MathNode("fraction", _, (top, bottom)):
                over = self.bracketed(top, _is_product(top))
                return f"{over}/{self.bracketed(bottom, _is_factor(bottom))}"
            case MathNode("root", _, (inside,)):
                return "√" + self.bracketed(inside, _is_factor(inside) and inside.kind != "script")
            case MathNode("accent", mark, (base,)):
                letters = self.line(base)
                marked = letters[:1] + mark + letters[1:]
                return unicodedata.normalize("NFC", marked) if letters[:1] == "y" else marked
            case MathNode("script", _, (base, below, above)):
                return self.script(base, below, above)
            case MathNode("matrix", brackets) if not self.tall:
                return brackets[0] + "; ".join(map(", ".join, _cells(node))) + brackets[1]
            case MathNode("matrix"):
                self.matrices.append(node)
                return _MATRIX
            case MathNode("operator", "·"):
                return "·"
            case MathNode("operator" | "relation", sign):
                return f" {_BREAK}{sign} "
            case MathNode("comma", mark):
                return mark + " "
            case MathNode("space", ems):
                return " " * (0 if ems == "0" else 1 + 2 * int(float(ems)))
            case MathNode("sum", sign):
                return {"∑": "Σ", "∏": "Π"}[sign]
        return node.text

    def row(self, nodes: tuple[MathNode, ...]) -> str:
        line = ""
        for before, node, after in zip((None, *nodes), nodes, (*nodes[1:], None)):
            part = self.write(node)
            if node.kind == "fraction" and (_binds(before) or _binds(after)):
                part = f"({part})"
            if before and _needs_space(before, node) and not line.endswith(" "):
                line += " "
            if line.endswith(" ") and (node.kind != "space" or part == " "):
                part = part.lstrip(" ")
            line += part
        return line

    def script(self, base: MathNode, below: MathNode, above: MathNode) -> str:
        line = self.bracketed(base, base.kind not in ("fraction", "root"))
        low, high = (_tight(self.line(script)) for script in (below, above))
        if all(c in _BELOW for c in low) and below.kind not in ("text", "word"):
            line += "".join(_BELOW[c] for c in low)
        elif re.fullmatch("[xy]{2}", low) and below.kind == "row":
            line += low
        elif high == "2" and low.isalpha():
            return f"{line}²_{low}"
        else:
            line += f"_{low}" if low.isalnum() else f"({low})"
        if all(c in _ABOVE for c in high) and above.kind != "text":
            return line + "".join(_ABOVE[c] for c in high)
        return line + (f"^{high}" if _is_factor(above) else f"^({high})")


def _tight(line: str) -> str:
    """A script without the spaces around its operators."""
    return re.sub(f" ?{_BREAK}(.) ", r"\1", line)


def _binds(neighbour: MathNode | None) -> bool:
    """Whether a neighbour multiplies or divides a fraction, which then needs brackets."""
    if neighbour is None or neighbour == EMPTY or neighbour.text in (".", "|"):
        return False
    return neighbour.kind not in _SEPARATORS or neighbour.text in ("·", "÷")


def _needs_space(before: MathNode, node: MathNode) -> bool:
    """Whether two neighbours would run together, as log x and 2.74 dose would."""
    first, second = _core(before), _core(node)
    if first.kind == "sum":
        return before.kind == "script" and second.kind != "space"
    if {first.kind, second.kind} & {*_SEPARATORS, "mark"} or second.kind == "fence":
        return False
    if first.kind == "root" or first.kind == second.kind == "number":
        return True
    named = {first.kind, second.kind} & {"text", "word", "function", "matrix"}
    return bool(named) and first.text != "∂" and not second.text.startswith(" ")
