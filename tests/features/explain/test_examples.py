"""The two worked examples that the method was specified with."""

import json
import re
import subprocess
import sys
from datetime import date

import pytest

import slopewise as sw

DOSE = [
    *("n = 10", "Σxᵢ = 59", "Σyᵢ = 151", "Σxᵢ² = 389", "Σyᵢ² = 2651", "Σxᵢyᵢ = 1003"),
    *("5.9", "15.1", "40.9", "370.9", "112.1", "2.74", "−1.07", "63.653", "7.96"),
    "7.15, 7.15, 9.89, 12.63, 15.37, 15.37, 18.11, 20.86, 20.86, 23.60",
    *("0.441065", "6.21413", "1.723735", "3.757928", "0.828383"),
]
TERMS = """편차제곱합, 편차곱의 합, 회귀계수, 최소제곱추정량, 추정회귀직선, 잔차, 잔차제곱합,
평균제곱오차, 자유도, 결정계수, 표준오차, 귀무가설, t값, 신뢰구간, 채택역, 임계치, 기각역,
독립변수, 종속변수"""
X, Y = "3 3 4 5 6 6 7 8 8 9", "9 5 12 9 14 16 22 18 24 22"


def flat(text):
    return " ".join(str(text).split())


def absent(figures, text):
    return [f for f in figures if not re.search(rf"(?<![\d.]){re.escape(f)}(?!\d)", flat(text))]


@pytest.fixture(scope="module")
def dose(examples):
    return sw.ols("duration ~ dose", examples / "dose.csv")


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_every_figure_of_both_examples_is_shown(run, examples, lang):
    assert not absent(DOSE, run("explain", examples / "dose.csv", "--lang", lang).stdout)
    boston = run("explain", examples / "boston.csv", "MEDV ~ RM", "--lang", lang).stdout
    assert not absent(["9.10211", "0.41903", "21.72203"], boston)


def test_korean_has_the_textbook_terms(dose):
    text = flat(dose.explain("ko"))
    assert [term for term in flat(TERMS).split(", ") if term not in text] == []


@pytest.mark.parametrize("null", [0, 2.5])
def test_no_null_is_accepted(dose, null):
    assert re.findall(r"(?i)accept\w*", str(dose.explain(null=null))) == ["Acceptance"]
    assert re.findall(r"채택\w*", str(dose.explain("ko", null=null))) == ["채택역"]


@pytest.mark.parametrize(
    ("alternative", "alpha", "critical", "p", "verdict"),
    [  # For t = (2.740831 − 2)/0.4410645 = 1.67964 on 8 degrees of freedom, from R's qt and pt.
        ("two-sided", 0.05, "−2.306004 ≤ t ≤ 2.306004", "0.132", "not rejected"),
        ("greater", 0.1, "t ≤ 1.396815", "0.066", "rejected"),
        ("less", 0.01, "t ≥ −2.896459", "0.934", "not rejected"),
    ],
)
def test_any_null_side_and_level(dose, alternative, alpha, critical, p, verdict):
    text = flat(dose.explain(null=2, alternative=alternative, alpha=alpha))
    assert not absent(["1.67964", critical, p], text)
    assert f"so H₀ is {verdict} at" in text


def test_prediction_has_both_intervals(dose):
    text = flat(dose.explain(at=12))
    for interval in ("confidence", "prediction"):
        row = dose.predict({"dose": [12]}, interval=interval).row(0, named=True)
        assert f"[{row['lower']:.7g}, {row['upper']:.7g}]" in text
    assert "extrapolation" in text
    assert "extrapolation" not in flat(dose.explain())


@pytest.mark.parametrize(
    "x", [X, X.replace(" ", ","), X.replace(" ", ", "), f"[{X}]", X.replace(" ", ";\n") + ";"]
)
def test_typed_numbers(run, x):
    assert not absent(DOSE, run("explain", "--x", x, "--y", Y, "--lang", "en").stdout)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--x", "1 2 3", "--y", "1 2"], "--x has 3 numbers and --y has 2"),
        (["--x", "1 two 3", "--y", "1 2 4"], "Value 2 of --x is 'two'"),
        (["--x", "1 2 3", "--y", "1 nan 1e999"], "Value 2 of --y"),
        (["--x", "1,,3", "--y", "1 2 4"], "Value 2 of --x is empty"),
        (["--x", "1,5 2,5 3", "--y", "1 2 4"], "ambiguous at '1,5'"),
        (["--x", "1,200, 1,350", "--y", "1 2 4 5"], "ambiguous"),
        (["--x", "1,000,2,000", "--y", "1 2 4 5"], "ambiguous"),
        (["--x", "", "--y", ""], "has no numbers"),
        (["--x", "1 2 3"], "both lists"),
        (["--x", "1", "2", "3", "--y", "4", "5", "7"], "list of numbers in quotes"),
        (["dose.csv", "y", "~", "x"], "formula in quotes"),
        ([], "Give a FILE"),
        (["data.csv", "--x", X, "--y", Y], "cannot go with"),
        (["--x", "1 2", "--y", "1 3"], "degrees of freedom"),
        (["--x", X, "--y", Y, "--at", "soon"], "Give a finite number"),
        (["--x", X, "--y", Y, "--at", "1", "--at", "2"], "one point"),
        (["--x", X, "--y", Y, "--at", "z=1"], "no column 'z'"),
        (["--x", X, "--y", Y, "--term", "z"], "no coefficient 'z'"),
        (["--x", X, "--y", Y, "--null", "inf"], "null cannot be"),
        (["y ~ log(x)", "--x", X, "--y", Y, "--at", "-1"], "not a finite number"),
    ],
)
def test_mistakes_are_named(run, arguments, message):
    result = run("explain", *arguments)
    assert result.exit_code != 0
    assert message in flat(result.stderr)


@pytest.mark.parametrize(
    "options", [{"lang": "xx"}, {"alternative": "both"}, {"alpha": 5}, {"at": [1, 2]}, {"term": 1}]
)
def test_wrong_options_are_refused(dose, options):
    with pytest.raises(sw.SlopewiseError):
        dose.explain(**options)


@pytest.mark.parametrize("suffix", ["txt", "md", "tex", "html", "csv", "json", "xlsx"])
def test_every_format(run, examples, tmp_path, suffix):
    path = tmp_path / f"steps.{suffix}"
    assert run("explain", examples / "dose.csv", "-o", path).exit_code == 0
    assert path.read_bytes()[:2] == b"PK" if suffix == "xlsx" else b"1003" in path.read_bytes()
    if suffix == "json":
        assert json.loads(path.read_bytes())["blocks"]


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_names_appear_as_typed(lang):
    names = ["<script>", "a_b & 50%", "$x$", "g[a]", "a|b", "{y}"]
    data = {name: [(i * i + 3) ** (j + 1) % 23 for i in range(11)] for j, name in enumerate(names)}
    for term in names[1:]:
        steps = sw.ols("`<script>` ~ .", data).explain(lang, term=term, at={term: 2})
        assert f"{term} = 2" in flat(steps)
        assert "<script>" not in steps.to_html(fragment=True)
    assert r"a\_b \& 50\%" in steps.to_latex()


def test_the_command_loads_nothing_heavy(examples):
    program = (
        "import sys, scipy.special;"  # which in SciPy 1.16 loads scipy.sparse itself
        "heavy = {'numba', 'matplotlib', 'scipy.stats', 'scipy.sparse'} - {*sys.modules};"
        "from slopewise.cli.main import main;"
        "main(['explain', sys.argv[1]], standalone_mode=False);"
        "sys.exit(str(heavy & {*sys.modules}))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, examples / "dose.csv"], capture_output=True
    )
    assert done.stderr.strip() == b"set()"


def test_a_level_is_compared_with_its_base_and_a_date_counts_days():
    data = {
        "y": [1, 3, 6, 8, 4, 6],
        "g": [*"aabbcc"],
        "day": [date(2024, 3, day) for day in (1, 2, 3, 5, 4, 3)],
    }
    grouped = flat(sw.ols("y ~ g", data).explain())
    assert "Here the base is a." in grouped
    assert "Where g is b, y is on average higher by about 5 than where it is a." in grouped
    assert "higher by 1" not in flat(sw.ols("y ~ 0 + g", data).explain())
    assert "day가 하루 뒤이면" in flat(sw.ols("y ~ day", data).explain("ko"))


def test_a_left_sided_test_speaks_of_the_left_tail(examples):
    steps = flat(sw.ols(examples / "dose.csv").explain("ko", alternative="less"))
    assert "왼쪽 꼬리" in steps and "오른쪽 꼬리" not in steps


def test_help_lists_the_commands_own_options_before_the_shared_ones(run):
    text = run("fit", "--help").stdout
    places = [text.index(each) for each in ("--window", "Output:", "--weights", "--encoding")]
    assert places == sorted(places)
