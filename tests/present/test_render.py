import csv
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import docx
import openpyxl
import pytest
from markdown_it import MarkdownIt
from present.sample import NAMES, sample

from slopewise.errors import OptionError
from slopewise.language.characters import width
from slopewise.language.numbers import fixed
from slopewise.present.document import Bullets, Document, Paragraph, Tabular
from slopewise.present.output import render, save
from slopewise.present.render.text import to_text
from slopewise.present.result import Result


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on the PATH")


@pytest.mark.parametrize("encoding", ["utf-8", "cp949", "ascii"])
def test_text_stays_aligned_in_what_a_console_can_encode(encoding):
    table = Tabular(["항", "β̂₁ − σ²"], [["복용량(mg)", fixed(1234567.891)], ["x̄", fixed(-1)]])
    text = to_text(Document("", "ko", [table]), 10, encoding).encode(encoding).decode(encoding)
    assert len({width(line) for line in text.splitlines()}) == 1
    assert "1234567.891" in text
    assert to_text(sample("ko"), encoding=encoding).encode(encoding)


def test_hangul_is_two_cells_and_a_hat_none():
    assert [width("복용량(mg)"), width("β̂₁")] == [10, 2]


def test_text_wraps_prose_and_shows_names_as_typed():
    text = to_text(sample("ko"), 60)
    assert max(map(width, text.splitlines())) <= 60
    assert all(text.count(name) >= 3 for name in NAMES)


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html", "csv", "json"])
def test_a_terminal_escape_is_never_passed_on(format):
    text = render(sample(figures=False), format)
    assert "31mred" in text
    assert "\x1b" not in text


def test_markdown_reads_back_as_typed():
    names = [*NAMES, "# a", "- a", "> a", "_a_", "~~a~~", "<http://a>", "a #", "---"]
    blocks = [Tabular(["x"], [[name] for name in names]), Bullets(names), *map(Paragraph, names)]
    reader = MarkdownIt().enable(["table", "strikethrough"])
    page = ElementTree.fromstring(
        f"<r>{reader.render(render(Document('', 'en', blocks), 'markdown'))}</r>"
    )
    for tag in ("td", "li", "p"):
        assert [element.text for element in page.iter(tag)] == names


@needs("xelatex")
def test_latex_compiles_with_korean_and_figures(tmp_path):
    document = sample("ko")
    long = Tabular(["[a]", "b"], [["*", i] for i in range(80)], caption="긴 표", footnotes=["x̄"])
    save(Document(document.title, "ko", [*document.blocks, long]), tmp_path / "과제 1.tex")
    command = ["xelatex", "-halt-on-error", "-no-pdf", "-jobname=out", "과제 1.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    log = (tmp_path / "out.log").read_text(errors="replace")
    assert "Missing character" not in log
    assert "Overfull" not in log
    assert len(list(tmp_path.glob("*-figure-?.pdf"))) == 2


def test_word_has_native_equations_with_names_as_typed(tmp_path):
    save(sample("ko", figures=False), tmp_path / "a.docx")
    with zipfile.ZipFile(tmp_path / "a.docx") as docx:
        body = ElementTree.fromstring(docx.read("word/document.xml"))
        assert b"<w:tblBorders><w:top" in docx.read("word/styles.xml")
    assert len(body.findall(".//{*}oMathPara")) == 4
    assert all("".join(row.itertext()) for row in body.findall(".//{*}tr"))
    assert set(NAMES) <= {text.text for text in body.findall(".//{*}oMath//{*}t")}
    assert set(NAMES) <= {"".join(cell.itertext()) for cell in body.findall(".//{*}tc")}


def test_word_is_in_its_language_with_three_rules_to_a_table(tmp_path):
    save(Document("표", "ko", [Tabular(["a", "b"], [[1, 2], [3, 4]])]), tmp_path / "a.docx")
    word = docx.Document(tmp_path / "a.docx")
    assert word.styles.element.xpath("w:docDefaults//w:lang/@w:val") == ["ko-KR"]
    table = word.tables[0]._tbl
    assert [side.tag.split("}")[1] for side in table.xpath(".//w:tblBorders/*")] == [
        "top",
        "bottom",
    ]
    assert [len(row.xpath(".//w:tcBorders/w:top")) for row in table.tr_lst] == [0, 2, 0]


RISKY = ["=1+1", "+a", "-a", "@a", "{=1}", "<r>a</r>", "http://a"]
SHEET = Document("", "en", [Tabular(["=h", "b"], [[name, fixed(-1 / 3)] for name in RISKY])])


def test_a_workbook_has_real_numbers_and_no_formula(tmp_path):
    save(SHEET, tmp_path / "a.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows()
    assert [(a.value, a.data_type, b.value) for a, b in rows] == [(n, "s", -1 / 3) for n in RISKY]


def test_csv_has_real_numbers_and_no_formula():
    names, values = zip(*csv.reader(io.StringIO(render(SHEET, "csv"))))
    assert names[:5] == ("'=h", "'=1+1", "'+a", "'-a", "'@a")
    assert float(values[1]) == -1 / 3


def test_json_is_strict():
    blocks = json.loads(render(sample(), "json"), parse_constant=pytest.fail)["blocks"]
    table = next(block for block in blocks if block["type"] == "table")
    assert [row[1] for row in table["rows"][:4]] == [-34.6706, 9.1021, 2.5e-12, None]


def test_a_notebook_fragment_styles_only_itself():
    style = re.search("<style>(.*?)</style>", Page(sample(figures=False))._repr_html_(), re.S)[1]
    rules = re.findall(r"([^{}]+)\{", re.sub(r"/\*.*?\*/", "", style))
    selectors = [selector.strip() for rule in rules for selector in rule.split(",")]
    assert {re.match(r"[.@]?\w+", selector)[0] for selector in selectors} == {
        ".slopewise",
        "@media",
    }


def test_unknown_formats_are_refused(tmp_path):
    with pytest.raises(OptionError, match=r"\.html"):
        save(SHEET, tmp_path / "a.pdf")
    with pytest.raises(OptionError, match="file"):
        render(SHEET, "xlsx")


def test_printing_imports_nothing_heavy():
    program = (
        "import sys, slopewise.present.result, slopewise.present.plots.style;"
        "print(*{'matplotlib', 'xlsxwriter', 'numba'} & set(sys.modules), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", program]) == b""


class Page(Result):
    def __init__(self, document):
        super().__init__(lang=document.lang)
        vars(self)["shown"] = document

    def _document(self):
        return self.shown

    def _columns(self):
        return {}
