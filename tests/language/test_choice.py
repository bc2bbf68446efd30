"""Which language errors, warnings and results are in."""

import pickle

import numpy as np
import pytest

import slopewise as sw
from slopewise.language.characters import has_hangul

DATA = {"x": [1, 2, 3, 4, 5, 7], "y": [2, 1, 4, 3, 7, 8], "g": list("ababab")}


@pytest.fixture
def korean():
    sw.set_language("ko")
    yield
    sw.set_language("en")


def message(call):
    with pytest.raises(sw.SlopewiseError) as caught:
        call()
    return str(caught.value)


MISTAKES = {
    "column": lambda **lang: sw.ols("y ~ xx", DATA, **lang),
    "syntax": lambda **lang: sw.ols("y ~ x +", DATA, **lang),
    "row": lambda **lang: sw.ols("y ~ log(x - 1)", DATA, **lang),
    "rows": lambda **lang: sw.ols("y ~ x", {"x": [1, 2, None], "y": [1, 3, 2]}, **lang),
    "keyword": lambda **lang: sw.ols("y ~ x", DATA, wieghts="x", **lang),
    "groups": lambda **lang: sw.ols_by("y ~ x", DATA, **lang),
    "window": lambda **lang: sw.rolling("y ~ x", DATA, "soon", **lang),
    "file": lambda **lang: sw.read("absent.csv", **lang),
    "model": lambda **lang: sw.load("absent.json", **lang),
    "method": lambda **lang: sw.ols("y ~ x", DATA, **lang).cross_validate(1),
    "key": lambda **lang: sw.ols_by("y ~ x", DATA, "g", **lang)["c"],
    "property": lambda **lang: pickle.loads(pickle.dumps(sw.ols("y ~ x", DATA, **lang))).resid,
}


@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_an_error_is_in_the_language_of_its_call(mistake):
    assert has_hangul(message(lambda: mistake(lang="ko")))
    assert not has_hangul(message(mistake))


@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_the_setting_holds_where_a_call_names_no_language(korean, mistake):
    assert has_hangul(message(mistake))
    assert not has_hangul(message(lambda: mistake(lang="en")))


def test_a_whole_message_is_translated_and_keeps_its_carets():
    assert message(lambda: MISTAKES["column"](lang="ko")) == (
        "'xx' 열이 없습니다. 혹시 'x'입니까?\n    y ~ xx\n        ^^"
    )
    assert "x - 1의 값이 0일 때 log(x - 1)은 정의되지 않습니다(1번째 행)" in message(
        lambda: MISTAKES["row"](lang="ko")
    )


def test_whatever_comes_from_a_fit_keeps_its_language():
    fit, fits = sw.ols("y ~ x", DATA, lang="ko"), sw.ols_by("y ~ x", DATA, "g", lang="ko")
    chosen = sw.select("y ~ x + g", DATA, lang="ko").fit
    derived = fit.with_vcov("HC1"), fit.update(DATA), fits["a"], dict(fits.items())["b"], chosen
    for result in (fit, fits, fit.diagnose(), sw.compare(fit, fit), *derived):
        assert has_hangul(str(result))
    assert not has_hangul(str(fit.summary("en")))
    assert not has_hangul(str(sw.ols("y ~ x", DATA)))


def test_notes_and_warnings_follow_the_fit():
    fit = sw.ols("y ~ x + I(2 * x)", DATA, weights=np.arange(1, 7), lang="ko")
    assert fit.notes and all(map(has_hangul, fit.notes))
    with pytest.warns(UserWarning, match="가중치"):
        fit.predict({"x": [1]}, "prediction")


def test_only_what_is_printed_is_translated():
    fit = sw.ols("y ~ x * g", DATA, lang="ko")
    slopes = fit.slopes("x", by="g")
    for result in (fit, sw.compare(fit, fit), sw.ols_by("y ~ x", DATA, "g", lang="ko")):
        assert "절편" in str(result) and "const" not in str(result)
    assert "단순기울기" in str(slopes) and "dy/dx" not in str(slopes)
    assert fit.terms[0] == fit.tidy()["term"][0] == "const"
    assert "dy/dx" in slopes.tidy()["contrast"]


def test_an_unknown_language_is_refused_before_any_work():
    assert "'en', 'ko'" in message(lambda: sw.ols("y ~ x", "absent.csv", lang="kr"))


def test_errors_through_scikit_learn(korean):
    regressor = pytest.importorskip("slopewise.sklearn").OLSRegressor
    with pytest.raises(ValueError, match="중에서 고르십시오"):
        regressor(vcov="robust!").fit([[1], [2], [3]], [1, 3, 2])
    short = regressor().fit([[1], [2]], [1, 3])
    assert "자유도" in message(lambda: short.fit_)


def test_errors_from_a_dask_worker(tmp_path):
    distributed = pytest.importorskip("distributed")
    (path := tmp_path / "data.csv").write_text("x,y\n1,2\n0,3\n2,5\n4,4\n")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        said = message(lambda: sw.ols("y ~ log(x)", path, client=client, lang="ko"))
    assert "log(x)는 정의되지 않습니다" in said and "3번째 줄" in said


@pytest.mark.parametrize("how", [{"lang": ["--lang", "ko"]}, {"env": {"LC_ALL": "ko_KR.UTF-8"}}])
def test_errors_of_the_command(run, examples, how):
    result = run("fit", examples / "dose.csv", "y ~ x", *how.get("lang", []), env=how.get("env"))
    assert result.exit_code == 1 and result.stderr.startswith("오류: 'y' 열이 없습니다.")
