"""Split text into tokens. Known names are matched first, so `dose (mg/kg)` needs no backticks."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from slopewise.errors import FormulaError, LimitError, SlopewiseError
from slopewise.formula.limits import MAX_LENGTH, MAX_TOKENS
from slopewise.formula.names import Vocabulary, composed, enclose

_SYNONYMS = {"**": "^", "&&": "&", "||": "|", "and": "&", "or": "|", "−": "-", "∼": "~", "～": "~"}
_SYNONYMS |= {"≤": "<=", "≥": ">=", "≠": "!="}
_SIGNS = r"-+*/:^~<>=!&|,)−∼～≤≥≠"
_LETTER = rf"""(?:(?!%in%)[^{_SIGNS}(\s`"'])"""
_BRACKETS = r"\((?:[^()]|\([^()]*\))*\)"

_SPACE = re.compile(r"\s*")
_WORD = re.compile(f"{_LETTER}+")
_PHRASE = re.compile(rf"{_LETTER}+(?:\s*(?:{_LETTER}+|{_BRACKETS}))*")
_NUMBER = re.compile(rf"(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?(?!{_LETTER})")
_OPERATOR = re.compile(rf"%in%|\*\*|&&|\|\||[<>=!]=|[{_SIGNS}(]")
_QUOTED = re.compile(r"""(?:`[^`]*`)+|(?:"[^"]*")+|(?:'[^']*')+""")
_WORD_OPERATOR = re.compile(r"(?:and|or)(?=[\s(])|(?:not in|in)(?=\s*(?:[(\[]|c\())")
_SQUARE_LIST = re.compile(rf"\s*(\[)(?:{_QUOTED.pattern}|[^\]`\"'])*+(\])")
_END_OF_NAME = re.compile(rf"%in%|\s(?:{_WORD_OPERATOR.pattern})|[{_SIGNS}]|\Z")

# A name with more characters or signs than these needs backticks.
_MAX_BARE_LENGTH, _MAX_BARE_SIGNS = 1000, 30
_SHOWN = 36  # characters on each side of a fault


class Token(NamedTuple):
    """A `word` may be a name or a keyword. A `name` is known to be meant as a name."""

    kind: Literal["word", "name", "function", "number", "text", "operator", "unclosed", "end"]
    value: str
    start: int
    end: int


class Lexer:
    """A formula or hypothesis as typed, with the names, operators and functions it may use."""

    def __init__(
        self,
        text: str,
        vocabulary: Vocabulary,
        grammar: Collection[str],
        fallbacks: Collection[str] = (),
    ) -> None:
        """`fallbacks` are functions whose call, such as log(x), gives way to a name so spelt."""
        if not isinstance(text, str):
            raise FormulaError("formula.not_text", kind=type(text).__name__)
        if len(text) > MAX_LENGTH:
            raise LimitError("formula.too_long", count=len(text), limit=MAX_LENGTH)
        self.text, self.vocabulary, self.grammar = text, vocabulary, grammar
        self.fallbacks = fallbacks
        compound = [name for name in vocabulary.names if not _WORD.fullmatch(name)]
        signs = max((len(_END_OF_NAME.findall(name)) for name in compound), default=0)
        # A bare name can end at any sign. Try as many as the names have, and a few more.
        self.most_name_endings = min(signs + 4, _MAX_BARE_SIGNS) if compound else 0

    def tokens(self) -> Iterator[Token]:
        for count, token in enumerate(self._scan(self.text)):
            if count == MAX_TOKENS:
                error = LimitError("formula.too_many_tokens", limit=MAX_TOKENS)
                raise self.pointing(error, token.start, token.end)
            yield token
        yield Token("end", "", len(self.text), len(self.text))

    def pointing(self, error: SlopewiseError, start: int, end: int) -> SlopewiseError:
        """The error, followed by the text with carets under the fault."""
        end = min(end, start + 2 * _SHOWN)
        before = ("..." if start > _SHOWN else "") + self.text[max(start - _SHOWN, 0) : start]
        after = self.text[end : end + _SHOWN] + ("..." if end + _SHOWN < len(self.text) else "")
        before, fault, after = map(_printable, (before, self.text[start:end], after))
        carets = " " * _width(before) + "^" * max(_width(fault), 1)
        error.excerpt = f"\n    {before}{fault}{after}\n    {carets}"
        return error

    def _scan(self, text: str, in_parts: bool = False) -> Iterator[Token]:
        """Split text. With `in_parts`, the whole text is not allowed to match as one name."""
        position, wants_value = _skip_space(text, 0), True
        while position < len(text):
            if wants_value:
                token = self._bare_name(text, position, in_parts)
            else:
                token, text = _word_operator(text, position)
            token = token or self._ordinary(text, position)
            yield token
            wants_value = token.kind == "operator" and token.value != ")"
            position = _skip_space(text, token.end)

    def _bare_name(self, text: str, start: int, in_parts: bool) -> Token | None:
        """The longest known name that starts here and is more than a word."""
        horizon = start + _MAX_BARE_LENGTH
        signs = islice(_END_OF_NAME.finditer(text, start, horizon), self.most_name_endings)
        ends = [sign.start() for sign in signs if sign.start() < horizon]
        for end in reversed(ends):
            typed = text[start:end].rstrip()
            if in_parts and typed == text:
                continue
            if not _WORD.search(typed) or _WORD.fullmatch(typed):
                return None
            found = self.vocabulary.matches(typed)
            if found and (in_parts or not self._is_also_an_expression(typed)):
                return Token("name", typed, start, start + len(typed))
            if composed(typed) in map(composed, found):
                key = f"formula.{self.vocabulary.noun}.also_parts"
                error = FormulaError(key, name=repr(typed), quoted=_printable(enclose(typed)))
                raise self.pointing(error, start, start + len(typed))
        return None

    def _is_also_an_expression(self, typed: str) -> bool:
        """Whether a name also makes sense as other names, joined by operators and functions."""
        tokens = list(self._scan(typed, in_parts=True))
        for token in tokens:
            if token.kind == "unclosed":
                return False
            if token.kind in ("operator", "function") and token.value not in self.grammar:
                return False
            if token.kind in ("word", "name") and (
                token.value == typed or not self.vocabulary.matches(token.value)
            ):
                return False
        return not any(
            (left.kind not in ("operator", "function") or left.value == ")")
            and (right.kind != "operator" or right.value == "(")
            for left, right in pairwise(tokens)
        )

    def _ordinary(self, text: str, start: int) -> Token:
        if found := _OPERATOR.match(text, start):
            return Token("operator", _SYNONYMS.get(found[0], found[0]), *found.span())
        if found := _NUMBER.match(text, start):
            return Token("number", found[0], *found.span())
        if found := _QUOTED.match(text, start):
            mark = text[start]
            inside = found[0][1:-1].replace(mark * 2, mark)
            return Token("name" if mark == "`" else "text", inside, *found.span())
        word = _WORD.match(text, start)
        if not word:
            return Token("unclosed", text[start], start, len(text))
        is_called = text.startswith("(", _skip_space(text, word.end()))
        if is_called and (word[0] in self.grammar or word[0] in self.fallbacks):
            return Token("function", word[0], *word.span())
        if is_called or not self.vocabulary.matches(word[0]):
            # Take the whole of a misspelt name, so that the nearest real one can be offered.
            word = _PHRASE.match(text, start) or word
        return Token("word", word[0], *word.span())


def _word_operator(text: str, start: int) -> tuple[Token | None, str]:
    """`and`, `or` or `in`, and the text with round brackets for the square ones of a list."""
    if not (found := _WORD_OPERATOR.match(text, start)):
        return None, text
    if square := _SQUARE_LIST.match(text, found.end()):
        opening, closing = square.start(1), square.start(2)
        text = f"{text[:opening]}({text[opening + 1 : closing]}){text[closing + 1 :]}"
    return Token("operator", _SYNONYMS.get(found[0], found[0]), *found.span()), text


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in composed(text))


def _width(text: str) -> int:
    """Cells in a terminal, where Hangul takes two and an accent none."""
    spacing = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)
