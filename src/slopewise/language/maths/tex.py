"""Users' names and numbers as LaTeX."""

import re
from collections.abc import Iterable, Sequence

from slopewise.language.characters import visible
from slopewise.language.numbers import significant

_ESCAPES = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
}
_ESCAPE = str.maketrans(_ESCAPES)
_UNESCAPES = {escaped: sign for sign, escaped in _ESCAPES.items()} | {"{}": "", "\\ ": " "}
_ESCAPED = re.compile("|".join(map(re.escape, _UNESCAPES)))
TEXT = r"\\text\{(?:\\.|\{\}|[^\\{}])*\}"
_IN_MATHS = {
    **{sign: "{\\" + sign + "}" for sign in "&%$#_{}"},
    **{sign: "{" + sign + "}" for sign in "<>[]"},
    "\\": r"{\backslash}",
    "|": r"{\vert}",
    "*": r"{\ast}",
    "~": r"{\sim}",
    "^": r"{\hat{\ }}",
    "`": r"{\grave{\ }}",
}
# TeX would set -- as a dash and '' as a quotation mark; Markdown would read ]( as a link.
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=')(?=')|(?<=,)(?=,)|(?<=\])(?=[(\[])")
_WORDS = {"NaN": r"\mathrm{NaN}", "inf": r"\infty", "-inf": r"-\infty"}


def escape(text: str) -> str:
    """Text that LaTeX prints as typed."""
    return _LIGATURE.sub("{}", visible(text).translate(_ESCAPE))


def unescape(tex: str) -> str:
    return _ESCAPED.sub(lambda found: _UNESCAPES[found[0]], tex)


def tex_name(name: str) -> str:
    """A column's name, or any other text, to stand in maths exactly as typed."""
    return r"\text{" + escape(name) + "}"


def tex_number(value: float | str, digits: int = 6) -> str:
    """A number in maths, to `digits` significant digits, or as `numbers` already formatted it."""
    shown = value if isinstance(value, str) else significant(value, digits, trim=True)
    mantissa, _, exponent = shown.partition("e")
    tex = _WORDS.get(shown) or mantissa.replace(",", "{,}").replace("%", r"\%")
    if exponent:
        tex += rf" \times 10^{{{int(exponent)}}}"
    return tex


def tex_matrix(rows: Iterable[Iterable[float | str]]) -> str:
    r"""A matrix in square brackets. A cell is a number, or LaTeX such as `\vdots`."""
    lines = (
        " & ".join(cell if type(cell) is str else tex_number(cell) for cell in row) for row in rows
    )
    return r"\begin{bmatrix} " + r" \\ ".join(lines) + r" \end{bmatrix}"


def aligned(steps: Sequence[str], environment: str) -> str:
    """An equation's steps in one of amsmath's environments. A step with no `&` starts at it."""
    if len(steps) == 1 and environment == "aligned" and not _has_anchor(steps[0]):
        return steps[0]
    lines = " \\\\\n".join(step if _has_anchor(step) else "& " + step for step in steps)
    return f"\\begin{{{environment}}}\n{lines}\n\\end{{{environment}}}"


def portable(tex: str) -> str:
    r"""The same maths for Markdown: on one line, with nothing to end a cell or open an HTML tag.

    MathJax, KaTeX and pandoc disagree on escapes within `\text`, so signs are moved outside it.
    """

    def respelled(name: re.Match[str]) -> str:
        pieces = re.split(f"([{re.escape(''.join(_IN_MATHS))}])", unescape(name[0][6:-1]))
        written = [_IN_MATHS.get(piece) or rf"\text{{{piece}}}" for piece in pieces if piece]
        return written[0] if len(written) == 1 else "{" + "".join(written) + "}"

    tex = re.sub(TEXT, respelled, tex).replace(r"\|", r"\Vert ").replace("|", r"\vert ")
    return re.sub(r"<(?=[^\s}])", "< ", tex).replace("\n", " ").strip()


def _has_anchor(step: str) -> bool:
    return "&" in re.sub(r"\\begin\{.matrix\}.*?\\end\{.matrix\}|\\&", "", step, flags=re.DOTALL)
