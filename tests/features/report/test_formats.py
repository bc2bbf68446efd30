import subprocess
import sys
import zipfile
from html import unescape

import pytest
from markdown_it import MarkdownIt
from support.awkward import NAMES, oddly_named_fit


@pytest.fixture(scope="module")
def report():
    return oddly_named_fit().report(lang="ko")


def test_boston_as_a_whole_process_in_a_browser(examples, tmp_path, visit):
    path = tmp_path / "report.html"
    command = ["report", examples / "boston.csv", "MEDV ~ RM", "-o", path, "--lang", "en"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "slopewise", *command],
        capture_output=True,
        text=True,
        check=True,
    )
    assert " numba\n" not in done.stderr

    seen = visit(path)
    fractions = seen.page.evaluate(
        """[...document.querySelectorAll('mfrac')].map(each => [...each.children].map(
            part => part.getBoundingClientRect().toJSON()))"""
    )
    assert len(fractions) > 10
    assert all(top["bottom"] <= bottom["top"] + 0.5 for top, bottom in fractions)
    left, right = (seen.page.locator(".sw-small").nth(i).bounding_box() for i in (0, 1))
    assert left["y"] == right["y"]
    assert (seen.errors, seen.requests) == ([], [])


def test_odd_names_in_korean_on_a_phone(report, tmp_path, visit):
    report.save(tmp_path / "report.html")
    seen = visit(tmp_path / "report.html", 360)
    assert set(NAMES[1:]) <= set(seen.page.locator("td").all_text_contents())
    assert set(NAMES) <= set(seen.page.locator("svg text").all_text_contents())
    assert seen.page.locator("script").count() == 0
    assert (seen.errors, seen.requests) == ([], [])
    assert not seen.scrolls_sideways()


def test_odd_names_in_markdown(report):
    html = MarkdownIt("commonmark").enable("table").render(report.to_markdown())
    assert "<script>" not in html
    assert all(f">{name}</td>" in unescape(html) for name in NAMES[1:])


def test_word_has_pictures_and_native_equations(run, examples, tmp_path):
    assert run("report", examples / "dose.csv", "-o", tmp_path / "dose.docx").exit_code == 0
    with zipfile.ZipFile(tmp_path / "dose.docx") as word:
        assert sum(name.endswith(".png") for name in word.namelist()) == 8
        assert b"<m:f>" in word.read("word/document.xml")


def test_the_command_prints_text_without_a_file(run, examples):
    result = run("report", examples / "dose.csv", "--at", "6.5", "--no-derivation", "--lang", "en")
    assert "= 6.5, the model predicts" in " ".join(result.stdout.split())
    assert "Derivation" not in result.stdout
