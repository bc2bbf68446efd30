"""Every example in the manual runs, and every link in it leads somewhere."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

import slopewise as sw
from slopewise.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"])
FENCED = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def scratch(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    (tmp_path / "docs/images").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)


def page_name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.filterwarnings("ignore::slopewise.features.read.api.ReadNote")
@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_examples_run(page, scratch, run):
    names = {}
    for language, code in FENCED.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("slopewise") and not line.startswith("slopewise app"):
                result = run(*shlex.split(line, comments=True)[1:])
                assert result.exit_code == 0, f"{line}\n{result.output}"


def test_notebook_runs(scratch, monkeypatch):
    monkeypatch.chdir("docs")
    cells = json.loads((ROOT / "docs/tutorial.ipynb").read_text("utf-8"))["cells"]
    names = {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["fit"].params["RM"] == pytest.approx(9.10211, abs=5e-6)


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


# The app runs until it is stopped, so tests/app starts it.
@pytest.mark.parametrize("command", [name for name in COMMANDS if name != "app"])
def test_the_example_in_each_help_runs(command, scratch, run):
    lines = [line.strip() for line in run(command, "--help").stdout.splitlines()]
    shown = [line for line in lines if line.startswith("slopewise ")]
    assert shown
    for line in shown:
        result = run(*shlex.split(line)[1:])
        assert result.exit_code == 0, f"{line}\n{result.output}"


def test_the_reference_has_every_command_and_error():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    names = [*COMMANDS, *(name for name in sw.__all__ if name.endswith("Error"))]
    assert [name for name in names if not re.search(rf"\b{name}\b", reference)] == []
