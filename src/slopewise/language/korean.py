"""Korean particles, which depend on the last sound of whatever they follow, as it is read aloud."""

import re
import unicodedata

_VOWEL, _RIEUL, _CONSONANT = "vowel", "ㄹ", "consonant"
# Each particle's form after a consonant, then after a vowel.
_PAIRS = {
    frozenset(pair): pair
    for pair in (
        *(("은", "는"), ("이", "가"), ("을", "를"), ("과", "와"), ("으로", "로"), ("이나", "나")),
        *(("이라", "라"), ("이란", "란"), ("이며", "며"), ("이면", "면"), ("이고", "고")),
    )
}
_FUNCTION = re.compile(
    r"(?<![^\W_])(log(2|10|1p)?|ln|exp|sqrt|abs|sin|cos|poly|scale|center|offset|se|[A-Za-z√])$"
)
_ASIDE = re.compile(r"\s*\([^()]*\)$")
_SIGNS = {
    **dict.fromkeys("εΕοΟυΥ", "론"),  # 엡실론, 오미크론, 입실론
    "\u0302": "햇",
    "\u0304": "바",
    "′": "임",
    "%": "트",
    "°": "도",
    "$": "러",
    "₩": "원",
    "#": "샵",
    "+": "스",
    "∞": "대",
}
_UNITS = {
    **dict.fromkeys(("g", "mg", "kg", "μg", "ug"), "램"),
    **dict.fromkeys(("m", "nm", "μm", "mm", "cm", "km", "l", "ml", "dl"), "터"),
    "t": "톤",
    "h": "간",
    "cal": "리",
    "kcal": "리",
}
# English spellings that end in a final consonant once written in Hangul: time, rank, unit, job.
_CLOSED = re.compile(r"([mn]|ng|[aeiouy][mn]e|ck|mb|(?<![aeiou])[aeiou][ptkbc]|oo[kt]|oup)$")


def particle(text: str, forms: str) -> str:
    """The one of `forms`, such as "은/는" in either order, that follows `text`."""
    first, second = forms.split("/")
    closed, opened = _PAIRS.get(frozenset((first, second)), (first, second))
    sound = _last_sound(text)
    return opened if sound == _VOWEL or (sound == _RIEUL and closed.startswith("으")) else closed


def _last_sound(text: str) -> str:
    text = _spoken_part(text)
    if not text:
        return _VOWEL
    if re.search(r"([⁰¹²³⁴-⁹]|(\^|\*\*) ?-?\d+)$", text):
        return _sound_of("곱")  # 제곱
    if text[-1] in "ŷȳ":
        text = unicodedata.normalize("NFD", text)
    if text[-1] in _SIGNS:
        return _sound_of(_SIGNS[text[-1]])
    text = unicodedata.normalize("NFKC", text)
    if found := re.search(r"(\.?)([0-9][0-9,]*)$", text):
        return _sound_of(_last_syllable(found[2].replace(",", ""), decimals=bool(found[1])))
    if found := re.search(r"(\d ?)?([A-Za-zμ]+)$", text):
        return _latin_sound(found[2], after_number=bool(found[1]))
    return _sound_of(text[-1])


def _spoken_part(text: str) -> str:
    """Drop what is not read: closing marks, and an aside such as the unit in 복용량(mg)."""
    while text:
        aside = _ASIDE.search(text)
        if aside and aside.start() and not _FUNCTION.search(text[: aside.start()]):
            text = text[: aside.start()]
        elif text[-1].isalnum() or text[-1] in _SIGNS or "\u3380" <= text[-1] <= "\u33df":
            break
        else:
            text = text[:-1]
    return text


def _last_syllable(digits: str, decimals: bool) -> str:
    zeros = len(digits) - len(digits.rstrip("0"))
    if decimals or zeros in (0, len(digits)):
        return "영일이삼사오육칠팔구"[int(digits[-1])]
    return "조" if 12 <= zeros < 16 else "십"  # 십, 백, 천, 만 and 억 all end in a consonant.


def _latin_sound(letters: str, after_number: bool) -> str:
    if letters.lower() in _UNITS and (after_number or (len(letters) > 1 and letters[0].islower())):
        return _sound_of(_UNITS[letters.lower()])
    word = re.findall("[A-Z]?[a-zμ]+|[A-Z]+", letters)[-1]
    # A long run of capitals that can be pronounced, such as INCOME, is a word and no acronym.
    acronym = word.isupper() and (len(word) <= 4 or not re.match("S?[A-Z]?[HLRW]?[AEIOU].", word))
    word = word.lower()
    if acronym or letters.endswith("NaN") or len(word) == 1 or not re.search("[aeiouy]", word):
        return {"l": _RIEUL, "r": _RIEUL, "m": _CONSONANT, "n": _CONSONANT}.get(word[-1], _VOWEL)
    if word.endswith(("l", "le")):
        return _RIEUL
    return _CONSONANT if _CLOSED.search(word) else _VOWEL


def _sound_of(syllable: str) -> str:
    if "\u1100" <= syllable <= "\u1112":  # A lone consonant is read by its name: 기역, 리을.
        return _RIEUL if syllable == "\u1105" else _CONSONANT
    if not "가" <= syllable <= "힣":
        return _VOWEL
    return {0: _VOWEL, 8: _RIEUL}.get((ord(syllable) - ord("가")) % 28, _CONSONANT)
