"""Labels that show as typed, in a font that has their letters."""

from __future__ import annotations

import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from slopewise.errors import SlopewiseError
from slopewise.language.characters import has_hangul, visible, width

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.text import Text

# matplotlib ships this font. It supplies − and hats, which a Korean font may lack.
_LATIN = "DejaVu Sans"
KOREAN_FONTS = (
    *("Malgun Gothic", "Apple SD Gothic Neo", "AppleGothic", "Noto Sans KR", "Noto Sans CJK KR"),
    *("NanumBarunGothic", "NanumGothic", "Noto Sans CJK JP", "Source Han Sans KR", "Pretendard"),
    *("UnDotum", "Baekmuk Dotum", "Gulim", "Arial Unicode MS"),
)
_FILE_HINTS = ("nanum", "noto", "malgun", "gothic", "dotum", "sourcehan", "pretendard")


@cache
def korean_font() -> str | None:
    """The name of an installed font that has Hangul."""
    from matplotlib import font_manager

    def known() -> str | None:
        names = {font.name for font in font_manager.fontManager.ttflist}
        return next((name for name in KOREAN_FONTS if name in names), None)

    if known() is None:
        # matplotlib lists fonts once and keeps the list, so it misses any installed since.
        listed = {font.fname for font in font_manager.fontManager.ttflist}
        for file in set(font_manager.findSystemFonts()) - listed:
            name = Path(file).name.lower()
            if any(hint in name for hint in _FILE_HINTS) and "emoji" not in name:
                font_manager.fontManager.addfont(file)
    return known()


def labels(artist: Artist) -> list[Text]:
    from matplotlib.text import Text

    return artist.findobj(Text)


def literal(label: str) -> str:
    """A label as it was typed. macOS spells Hangul in separate letters, which fonts lack."""
    return "\n".join(map(visible, unicodedata.normalize("NFC", label).split("\n")))


def make_literal(texts: Iterable[Text]) -> None:
    for text in texts:
        text.set_text(literal(text.get_text()))
        text.set_parse_math(False)


def choose_fonts(texts: Sequence[Text]) -> None:
    """Name the fallback fonts on each label itself, where they outlast the style's context."""
    # Korean fonts have Hanja and kana too.
    has_wide_letters = any(width(text.get_text()) > len(text.get_text()) for text in texts)
    korean = korean_font() if has_wide_letters else None
    for text in texts:
        families = filter(None, [*text.get_fontfamily(), _LATIN, korean])
        text.set_fontfamily(list(dict.fromkeys(families)))


def lacks_font(artist: Artist) -> bool:
    return _lack_font(labels(artist))


def _lack_font(texts: Iterable[Text]) -> bool:
    return any(has_hangul(text.get_text()) for text in texts) and not korean_font()


@contextmanager
def without_boxes(figure: Artist, format: str) -> Iterator[None]:
    """Save a figure within this: its Hangul is then drawn, left to the viewer, or refused."""
    from matplotlib import rc_context

    texts = labels(figure)
    choose_fonts(texts)
    if not _lack_font(texts):
        yield
    elif format == "svg":
        with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            yield
    else:
        raise SlopewiseError("writing.no_korean_font")
