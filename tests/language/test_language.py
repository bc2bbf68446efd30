import json
from pathlib import Path

import numpy as np
import pytest

from slopewise.arguments import chosen_language
from slopewise.errors import Note, OptionError
from slopewise.language import catalogue as language
from slopewise.language.catalogue import catalogue, languages, locale_language, say, spans, word
from slopewise.language.inline import Code, Math, parts
from slopewise.language.korean import particle

LOCALES = Path(language.__file__).with_name("locales")
FEATURES = LOCALES.parents[1] / "features"
AREAS = sorted(
    {file.stem for file in LOCALES.glob("*/*.toml")}
    | {file.parent.name for file in FEATURES.glob("*/*.toml")}
)
SENTENCES = {
    "rows": "{n} {n:row|rows} of `{name}` cost $$5.",
    "slope": r"So $\hat\beta_{{1}} = {slope} \cdot {name}${:이/가} "
    "{name:은/는} {slope:.1f:로/으로}",
    "outer": "Read: {inner}",
}


def fields(sentence):
    return {field for span in spans(sentence) for _, field, _ in span.pieces if field}


@pytest.fixture(autouse=True)
def test_area(monkeypatch):
    def with_ours(lang, area):
        return SENTENCES if area == "test" else catalogue(lang, area)

    monkeypatch.setattr(language, "_cached_catalogue", with_ours)


@pytest.mark.parametrize("area", AREAS)
@pytest.mark.parametrize("lang", [lang for lang in languages() if lang != "en"])
def test_every_language_has_every_sentence_with_the_same_fields(lang, area):
    english, other = (
        {key: fields(text) for key, text in catalogue(name, area).items()} for name in ("en", lang)
    )
    assert other == english


@pytest.mark.parametrize("area", AREAS)
@pytest.mark.parametrize("lang", languages())
def test_every_sentence_can_be_said(lang, area):
    for key, sentence in catalogue(lang, area).items():
        said = say(lang, f"{area}.{key}", **dict.fromkeys(fields(sentence), 7))
        assert said.strip()


def test_plurals_code_and_dollars():
    assert say("en", "test.rows", n=1, name="a") == "1 row of a cost $5."
    said = say("en", "test.rows", n=np.int64(20_000), name="a")
    assert said == "20,000 rows of a cost $5."
    assert [part for part in parts(said) if isinstance(part, Code)] == ["a"]


def test_a_value_never_becomes_markup():
    said = say("ko", "test.slope", slope=2.74083, name="$x$ `{n}`")
    assert said == "So β̂₁ = 2.741·$x$ `{n}`이 $x$ `{n}`은 2.7로"
    assert isinstance(parts(said)[1], Math)
    assert sum(isinstance(part, Math | Code) for part in parts(said)) == 1


def test_notes_nest_even_after_json():
    note = Note("test.outer", {"inner": [Note("test.rows", {"n": 2, "name": "a"}), 1.5, "b"]})
    assert word(note, "en") == "Read: 2 rows of a cost $5., 1.5, b"
    assert word(Note(*json.loads(json.dumps(note))), "en") == word(note, "en")


def test_an_unknown_language_names_the_known_ones():
    with pytest.raises(OptionError, match="'en', 'ko'"):
        chosen_language("kr")


@pytest.mark.parametrize(
    ("setting", "lang"),
    [("ko_KR.UTF-8", "ko"), ("Korean_Korea.949", "ko"), ("fr_FR", "en"), ("C", "en")],
)
def test_default_language(monkeypatch, setting, lang):
    monkeypatch.setenv("LANG", "ko_KR.UTF-8")
    monkeypatch.setenv("LC_ALL", setting)
    assert locale_language() == lang


VOWEL = (
    "나이 2 4 5 9 0.25 1,000,000,000,000 x y MEDV LSTAT wage weight year height log(x) dose(mg) "
    "β σ 95% 3cm 10L x̄ g[a] 지역[대구] 나이(년) wt `price` Sxx β̂₂ x2 heat count rank"
)
RIEUL = "서울 1 7 8 3.01 L R SSR level style log(x1) β̂₁ 지역[서울] 매출(원) hr"
CONSONANT = (
    "복용량 복용량(mg) 지속기간(일) 0 3 6 10 20 100 2,000,000 23.60 RM n CRIM time income INCOME "
    "rating stock unit job group R² age^2 ε 5kg ŷ β̂ β̂₀ log(소득) totalIncome x_3 5㎏"
)


@pytest.mark.parametrize(
    ("words", "expected"),
    [(VOWEL, "는가를와로"), (RIEUL, "은이을과로"), (CONSONANT, "은이을과으로")],
)
def test_particles(words, expected):
    forms = ("은/는", "이/가", "을/를", "와/과", "으로/로")
    found = {name: "".join(particle(name, pair) for pair in forms) for name in words.split()}
    assert found == dict.fromkeys(found, expected)
