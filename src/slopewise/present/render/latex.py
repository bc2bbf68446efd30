"""A document as LaTeX: a fragment for a paper, or a whole document for XeLaTeX."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from slopewise.language.catalogue import say, word
from slopewise.language.characters import has_hangul, width
from slopewise.language.inline import Code, Math, Strong, Symbol, parts
from slopewise.language.maths import symbols
from slopewise.language.maths.plain import to_lines
from slopewise.language.maths.tex import aligned, escape, tex_number
from slopewise.language.numbers import Number
from slopewise.present.document import (
    Bullets,
    Callout,
    Document,
    DocumentBlock,
    Equation,
    Facts,
    Figure,
    Heading,
    Notes,
    Paragraph,
    Tabular,
    merged_cells,
)

_DOCUMENT = r"""% Compile with xelatex.
\documentclass[11pt]{{article}}
\usepackage[a4paper,margin=24mm]{{geometry}}
\usepackage{{fontspec,{packages}}}
\allowdisplaybreaks
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{0.6em}}
\setlength{{\emergencystretch}}{{3em}}
\begin{{document}}

{body}

\end{{document}}
"""
_PACKAGES = {
    "amsmath": r"\\begin\{align|\\text\{|\\operatorname|\\boldsymbol|matrix\}",
    "booktabs": r"\\toprule",
    "longtable": r"\{longtable\}",
    "adjustbox": r"\{adjustbox\}",
    "graphicx": r"\\includegraphics",
}
# In characters: what surely fits a line, and the widest column that is not wrapped.
_LINE, _COLUMN = 60, 45
_ROWS_ON_A_PAGE = 36

# TeX's text fonts have no Greek, signs or raised digits, so these are set as maths.
_SIGNS = {
    sign: command
    for signs in (symbols.RELATIONS, symbols.OPERATORS, symbols.SUMS, symbols.LETTERS)
    for command, sign in reversed(signs.items())
    if not sign.isascii()
} | {"√": r"\surd", "′": "'", "ε": r"\varepsilon", "µ": r"\mu", "‖": r"\|"}
_HATS = {"\u0302": r"\hat", "\u0304": r"\bar"}
_UNICODE = re.compile(
    "(?P<base>[A-Za-zα-ω])(?P<hat>[\u0302\u0304])"
    "|(?P<super>[⁰¹²³⁴-⁻ⁿᵀ]+)|(?P<sub>[₀-₎ᵢⱼₐ-ₜ]+)"
    f"|[{''.join(_SIGNS)}]"
)


def to_latex(document: Document, *, fragment: bool, figures: Sequence[str] = ()) -> str:
    """`figures` names the file of each figure, in order. Without files, figures are left out."""
    files = iter(figures)
    blocks = [_block(block, document.lang, files) for block in document.blocks]
    if document.title and fragment:
        blocks.insert(0, _bold(document.title))
    elif document.title:
        blocks.insert(0, rf"{{\LARGE\bfseries\raggedright {_inline(document.title)}\par}}\medskip")
    body = _typeset("\n\n".join(blocks))
    needed = [name for name, sign in _PACKAGES.items() if re.search(sign, body)]
    korean = ["kotex"] if has_hangul(body) else []
    if not fragment:
        return _DOCUMENT.format(packages=",".join([*_PACKAGES, *korean]), body=body)
    preamble = rf"% Needs \usepackage{{{','.join(needed + korean)}}}" + "\n"
    return (preamble if needed or korean else "") + body + "\n"


def to_tabular(table: Tabular) -> str:
    """The tabular alone, for a paper that has its own float, caption and notes."""
    return _typeset(_tabular(table)) + "\n"


def _typeset(latex: str) -> str:
    unaccented = latex.replace("ŷ", "y\u0302").replace("ȳ", "y\u0304")
    return unicodedata.normalize("NFC", _UNICODE.sub(_as_maths, unaccented))


def _as_maths(found: re.Match[str]) -> str:
    if found["hat"]:
        return (
            rf"\ensuremath{{{_HATS[found['hat']]}{{{_SIGNS.get(found['base'], found['base'])}}}}}"
        )
    if found.lastgroup:
        script = unicodedata.normalize("NFKC", found[0]).replace("−", "-")
        return rf"\ensuremath{{{{}}{'^' if found['super'] else '_'}{{{script}}}}}"
    return rf"\ensuremath{{{_SIGNS[found[0]]}}}"


def _block(block: DocumentBlock, lang: str, files: Iterator[str]) -> str:
    match block:
        case Heading(text, level):
            return rf"\{'sub' * min(level - 1, 2)}section*{{{_inline(text)}}}"
        case Paragraph(text):
            return _inline(text)
        case Bullets(items):
            return _environment("itemize", *(rf"\item{{}} {_inline(item)}" for item in items))
        case Tabular():
            return _table(block)
        case Facts(_, columns):
            rows = block.rows()
            layout = r"@{\qquad}".join(["lr"] * columns)
            grid = _environment("tabular", *map(_row, rows), options=f"{{{layout}}}")
            return _environment("center", _shrunk(grid, sum(_widths(zip(*rows)))))
        case Equation(steps):
            longest = max(map(width, to_lines(steps, 10**6, str)), default=0)
            if longest <= _LINE:
                return aligned(steps, "align*")
            maths = rf"$\displaystyle {aligned(steps, 'aligned')}$"
            return _environment("center", _shrunk(maths, longest))
        case Figure(_, caption, alt, small):
            if file := next(files, None):
                share = 0.55 if small else 0.85
                picture = rf"\includegraphics[width={share}\linewidth]{{{file}}}\\*"
                return _environment("center", picture, rf"{{\small {_inline(caption)}}}")
            return f"% Save this document to a file to get its figure: {escape(alt or caption)}"
        case Notes(items):
            notes = _block(Bullets(word(item, lang) for item in items), lang, files)
            return _bold(say(lang, "document.notes")) + "\\nopagebreak\n" + notes
        case Callout(text, title):
            return _environment(
                "quote", *([_bold(title) + r"\par"] if title else []), _inline(text)
            )


def _table(table: Tabular) -> str:
    characters = sum(_widths(table.columns))
    caption = [_bold(table.caption) + r"\\*[0.4em]"] if table.caption else []
    notes = [rf"\par{{\footnotesize {_inline(note)}\par}}" for note in table.footnotes]
    if len(table.rows) > _ROWS_ON_A_PAGE:
        size = r"\small" if characters <= 90 else r"\scriptsize\setlength{\tabcolsep}{3pt}"
        grid = _tabular(table, "longtable", r"\endhead")
        return "\n".join([_bold(table.caption), rf"{{{size}", grid + "}", *notes]).strip()
    return _environment("center", *caption, _shrunk(_tabular(table), characters), *notes)


def _tabular(table: Tabular, environment: str = "tabular", *after_head: str) -> str:
    head = [r"\toprule", *_groups(table.groups), _row(table.header), r"\midrule", *after_head]
    body = [(r"\midrule " if i in table.rules else "") + _row(r) for i, r in enumerate(table.rows)]
    return _environment(environment, *head, *body, r"\bottomrule", options=f"{{{_layout(table)}}}")


def _layout(table: Tabular) -> str:
    widths = _widths(table.columns)
    wrapped = [side == "l" and cells > _COLUMN for side, cells in zip(table.align, widths)]
    layout = ""
    for side, wrap, column in zip(table.align, wrapped, table.columns):
        numbers = [cell for cell in column if isinstance(cell, Number)]
        if wrap:
            layout += rf"p{{{0.5 / sum(wrapped):.2f}\linewidth}}"
        else:  # Centring puts a bracketed standard error squarely under its coefficient.
            layout += "c" if any(cell.startswith("(") for cell in numbers) else side
        if any(cell.mark for cell in numbers):  # Stars have no width, so they need a wider gap.
            layout += r"@{\qquad}"
    return layout


def _groups(groups: Sequence[str]) -> list[str]:
    named = [cell for cell in merged_cells(groups) if cell.start and cell.text]
    rules = (rf"\cmidrule(lr){{{start + 1}-{start + size}}}" for _, start, size in named)
    return [_row(groups), " ".join(rules)] if groups else []


def _widths(columns: Iterable[Sequence[str]]) -> list[int]:
    return [2 + max(map(width, column), default=0) for column in columns]


def _shrunk(latex: str, characters: int) -> str:
    """Scale a block down if it would otherwise run off the page."""
    if characters <= _LINE:
        return latex
    return _environment("adjustbox", latex, options=r"{max width=\linewidth}")


def _row(cells: Sequence[str]) -> str:
    line = " & ".join(
        _cell(text) if size == 1 else rf"\multicolumn{{{size}}}{{c}}{{{_cell(text)}}}"
        for text, _, size in merged_cells(cells)
    )
    # The \\ or rule before this row would take a leading [, ( or * for its own option.
    return ("{}" if line.startswith(("[", "(", "*")) else "") + line + r" \\"


def _cell(cell: str) -> str:
    if not isinstance(cell, Number):
        return _inline(cell)
    if cell.startswith("("):
        return f"$({tex_number(cell[1:-1])})$"
    stars = rf"\rlap{{\textsuperscript{{{escape(cell.mark)}}}}}" if cell.mark else ""
    return f"${tex_number(cell.removesuffix(cell.mark))}${stars}"


def _environment(name: str, *lines: str, options: str = "") -> str:
    return "\n".join([rf"\begin{{{name}}}{options}", *lines, rf"\end{{{name}}}"])


def _bold(text: str) -> str:
    return rf"\textbf{{{_inline(text)}}}" if text else ""


def _inline(text: str) -> str:
    return "".join(map(_part, parts(text)))


def _part(part: str) -> str:
    match part:
        case Math():
            return f"${part.tex}$"
        case Code():
            return rf"\texttt{{{escape(part)}}}"
        case Strong():
            return _bold(str(part))
        case Symbol():
            return rf"\textit{{{escape(part)}}}"
    return escape(part)
