"""Help and usage errors, in each language."""

import re

import click
import pytest

import slopewise as sw
from slopewise.arguments import chosen_language
from slopewise.cli.main import COMMANDS, main
from slopewise.language.catalogue import catalogue, has_sentence
from slopewise.language.characters import has_hangul, width


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_words_are_all_in_the_catalogues(name):
    command, table = main.get_command(None, name), f"help.{name}."
    options = {max(each.opts, key=len): each for each in command.params}
    own = {key.removeprefix(table) for key in catalogue("en", COMMANDS[name]) if table in key}
    assert "purpose" in own and own <= {"purpose", "about", *options}
    assert all(line.split()[0] == "slopewise" for line in command.help.strip().splitlines())
    for spelling, option in options.items():
        if isinstance(option, click.Option):
            assert option.help is None, f"Move the help of {spelling} to the catalogues."
            assert spelling in own or has_sentence(f"options.help.{spelling}")


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
def test_korean_help_leaves_no_english_and_fits_the_terminal(run, command):
    lines = run(*command, "--help", "--lang", "ko").stdout.splitlines()
    prose = [line for line in lines if not line.startswith("  slopewise ")]
    assert max(map(width, prose)) <= 80
    assert all(has_hangul(line) for line in prose if line[:1].strip())  # the headings
    assert not re.search(r"\b(the|of|default|required)\b", "\n".join(prose))
    # A new placeholder, such as COLUMN, needs a line in the options catalogues.
    assert not re.findall(r"(?m)^  (?:-\w, )?--[-\w]+ ([A-Z]{3,})", "\n".join(prose))
    assert not re.search("[A-Z]", lines[0])


@pytest.mark.parametrize(
    "line", ["--lang ko fit -h", "fit --lang ko -h", "fit -h --lang=ko", "-h --lang ko"]
)
def test_lang_may_stand_anywhere(run, line):
    assert run(*line.split()).stdout.startswith("사용법: ")
    assert chosen_language() == "en"


def test_the_locale_decides_where_lang_is_not_given(run):
    korean = {"LC_ALL": "ko_KR.UTF-8"}
    assert run("fit", "--help", env=korean).stdout.startswith("사용법: ")
    assert run("fit", "--help", "--lang", "en", env=korean).stdout.startswith("Usage: ")
    assert run("fit", "--lang", "kr", env=korean).stderr.startswith("사용법: ")


def test_lang_before_the_command_is_the_language_of_its_result(run, examples):
    result = run("--lang", "ko", "fit", examples / "dose.csv")
    assert result.stdout == f"{sw.ols(None, examples / 'dose.csv').summary('ko')}\n"


@pytest.mark.parametrize(
    ("line", "english", "korean"),
    [
        ("fti", "Did you mean 'fit'?", "'fti' 명령은 없습니다. 혹시 'fit'"),
        ("--fast", "No such option '--fast'", "'--fast' 옵션은 없습니다"),
        ("fit", "Missing argument 'FILE'", "'파일' 인수가 빠졌습니다"),
        ("plot a", "Missing option '--output'", "'--output' 옵션이 빠졌습니다"),
        ("fit a y ~ x", "(~, x). Put quotes", "인수가 너무 많습니다(~, x)"),
        ("fit a --stile", "Did you mean '--style'?", "혹시 '--style'"),
        ("fit a --style", "requires an argument", "값이 필요합니다"),
        ("fit a --transpose=1", "does not take a value", "값을 붙이지 않습니다"),
        ("fit a --style x", "'x' is not one of 'standard'", "'x'를 쓸 수 없습니다"),
        ("fit a --alpha 5%", "'5%' is not a number", "'5%'는 숫자가 아닙니다"),
        ("validate a --folds 1.3", "not a valid integer", "'1.3'은 정수가 아닙니다"),
    ],
)
def test_usage_errors(run, line, english, korean):
    for lang, heading, expected in (("en", "Usage: ", english), ("ko", "사용법: ", korean)):
        result = run("--lang", lang, *line.split())
        assert result.exit_code == 2
        assert result.stderr.startswith(heading) and expected in result.stderr
