"""A document as HTML: a fragment for a notebook, or a page that needs nothing but itself."""

import re
from functools import cache
from html import escape
from pathlib import Path
from zlib import crc32

from slopewise.language.catalogue import say, word
from slopewise.language.characters import visible, width
from slopewise.language.inline import Code, Math, Strong, Symbol, parts
from slopewise.language.maths.mathml import display_mathml, inline_mathml
from slopewise.language.numbers import PValue, overhang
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
from slopewise.present.plots.style import figure_bytes

_LINE = 100  # characters; a wider table is set in smaller type

# The empty icon stops the one request that a browser makes unasked; the policy forbids any other.
_PAGE = """<!DOCTYPE html>
<html lang="{lang}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" \
content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main class="slopewise">
{body}
</main>
</body>
</html>
"""


def to_html(document: Document) -> str:
    """A whole page."""
    return _PAGE.format(
        lang=escape(document.lang),
        title=_literal(document.title or "slopewise"),
        style=_style("blocks") + _style("page"),
        body=_body(document, top=1),
    )


def to_html_fragment(document: Document) -> str:
    """A `<div>` with its own styles, which takes its colours from the page around it."""
    # Notebooks typeset whatever stands between dollar signs, unless these classes forbid it.
    classes = "slopewise tex2jax_ignore mathjax_ignore"
    return (
        f'<div class="{classes}" lang="{escape(document.lang)}">\n'
        f"<style>\n{_style('blocks')}</style>\n{_body(document, top=3)}\n</div>"
    )


@cache
def _style(name: str) -> str:
    return Path(__file__).with_name(f"{name}.css").read_text(encoding="utf-8")


def _body(document: Document, top: int) -> str:
    title = [Heading(document.title, level=0)] if document.title else []
    blocks = enumerate([*title, *document.blocks])
    return "\n".join(_block(block, document.lang, top, place) for place, block in blocks)


def _block(block: DocumentBlock, lang: str, top: int, place: int) -> str:
    match block:
        case Heading(text, level):
            return _tag(f"h{min(top + level, 6)}", text)
        case Paragraph(text):
            return _tag("p", text)
        case Bullets(items):
            return f"<ul>{''.join(_tag('li', item) for item in items)}</ul>"
        case Tabular():
            return _table(block)
        case Facts(items, columns):
            pairs = "".join(f"<div>{_tag('dt', k)}{_tag('dd', v)}</div>" for k, v in items)
            return f'<dl class="sw-facts" style="--columns: {columns}">{pairs}</dl>'
        case Equation(steps):
            return f'<div class="sw-equation sw-scroll">{display_mathml(steps)}</div>'
        case Figure(_, caption, _, small):
            opening = '<figure class="sw-small">' if small else "<figure>"
            return f"{opening}{_svg(block, place)}{_tag('figcaption', caption)}</figure>"
        case Notes(items):
            notes = "".join(_tag("li", word(item, lang)) for item in items)
            title = _tag("strong", say(lang, "document.notes"))
            return f'<aside class="sw-notes">{title}<ul>{notes}</ul></aside>'
        case Callout(text, title, tone):
            inside = _tag("strong", title) + _tag("p", text)
            return f'<div class="sw-callout sw-{tone}">{inside}</div>'


def _table(table: Tabular) -> str:
    hanging = [max(map(len, map(overhang, column)), default=0) for column in table.columns]

    is_p = [any(isinstance(each, PValue) for each in column) for column in table.columns]

    def cell(tag: str, text: str, start: int, size: int) -> str:
        if size > 1:
            return f'<{tag} class="c" colspan="{size}">{_inline(text)}</{tag}>'
        inside = _inline(text)
        if text and hanging[start]:
            end = overhang(text)
            inside = _literal(text.removesuffix(end)) if end else inside
            style = f"--signs: {hanging[start]}"
            inside += f'<span class="sw-hang" style="{style}">{_literal(end)}</span>'
        classes = table.align[start] + " sw-p" * (is_p[start] and sum(is_p) == 1)
        return f'<{tag} class="{classes}">{inside}</{tag}>'

    def cells(tag: str, row: tuple[str, ...]) -> str:
        return "".join(cell(tag, *each) for each in merged_cells(row))

    head = f'<tr class="sw-groups">{cells("th", table.groups)}</tr>' if table.groups else ""
    head += f"<tr>{cells('th', table.header)}</tr>"
    rows = "\n".join(
        ('<tr class="sw-rule">' if i in table.rules else "<tr>") + cells("td", row) + "</tr>"
        for i, row in enumerate(table.rows)
    )
    size = sum(2 + max(map(width, column), default=0) for column in table.columns)
    wide = f' sw-wide" style="--across: {size}' if size > _LINE else ""
    return (
        f'<figure class="sw-table{wide}">{_tag("figcaption", table.caption)}<div class="sw-scroll">'
        f"<table><thead>{head}</thead>\n<tbody>{rows}</tbody></table>"
        f"</div>{''.join(_tag('small', note) for note in table.footnotes)}</figure>"
    )


def _svg(figure: Figure, place: int) -> str:
    svg = figure_bytes(figure.draw(), "svg").decode()
    # Its style sheet would reach the whole page, so blocks.css has the same rule, scoped.
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    # Every figure numbers its parts from 1, and a notebook shows many documents on one page.
    prefix = f"sw{place}-{crc32(svg.encode()):08x}-"
    reference = re.compile(r' id="|href="#|url\(#')
    svg = re.sub(r"<[^>]*>", lambda tag: reference.sub(rf"\g<0>{prefix}", tag[0]), svg)
    label = escape(visible(figure.alt or figure.caption))
    return f'<svg role="img" aria-label="{label}"' + svg.removeprefix("<svg")


def _tag(name: str, text: str) -> str:
    return f"<{name}>{_inline(text)}</{name}>" if text else ""


def _inline(text: str) -> str:
    return "".join(map(_part, parts(text)))


def _part(part: str) -> str:
    match part:
        case Math():
            return inline_mathml(part.tex)
        case Code():
            return f"<code>{_literal(part)}</code>"
        case Strong():
            return f"<strong>{_literal(part)}</strong>"
        case Symbol():
            return f"<i>{_literal(part)}</i>"
    return _literal(part)


def _literal(text: str) -> str:
    return escape(visible(text), quote=False)
