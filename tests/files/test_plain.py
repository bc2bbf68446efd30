"""What polars would pass over in silence is caught, whichever columns are read."""

import subprocess
import sys
import unicodedata

import pytest
from files.reading import load, read

from slopewise.errors import DataError
from slopewise.sources.files.formats import text

ROWS, FAR = 3000, 1700
CHOICES = [["a"], ["b"], ["d"], ["b", "c"], ["a", "b", "c", "d"]]


def table(far, row="1,2.5,3,4"):
    return "\n".join(["a,b,c,d", *[row] * FAR, far, *[row] * (ROWS - FAR), ""])


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("columns", CHOICES, ids="".join)
class TestAnyColumns:
    @pytest.mark.parametrize("row", ["1,2.5,3,4", "1,2.5,3,", '"x,y",2.5,3,4', ",2.5,3,4"])
    @pytest.mark.parametrize("far", ["1,2,3", "1,2,3,4,5", "1,2,3\n1,2,3,4,5", '"1,2",3,4'])
    def test_refuse_ragged_rows(self, write, columns, row, far):
        path = write(table(far, row).replace(row, "1,2.5,3,4", 30))
        with pytest.raises(DataError, match=f"ragged: line {FAR + 2} of"):
            load(path, columns)

    @pytest.mark.parametrize(
        "far",
        [
            "Total,7500,9,9",
            ",Total,9000,9",
            " 합 계 ,4250,5100,6800",
            ",,,",
            "",
            "# a,b,c,d",
            "---,---,--,--",
        ],
    )
    def test_leave_out_what_is_not_data(self, write, columns, far):
        assert read(write(table(far)), columns)[0].height == ROWS

    @pytest.mark.parametrize("row", ["1,2.5,3,", "NA,2.5,3,NA", '"x,""y""\n",2.5,"3",4\r'])
    def test_of_plain_rows_need_no_second_parser(self, write, monkeypatch, columns, row):
        outcomes, parse = [], text.parse_plain
        monkeypatch.setattr(
            text, "parse_plain", lambda *a: outcomes.append(parse(*a)) or outcomes[-1]
        )
        assert read(write(table(row, row)), columns)[0].height == ROWS + 1
        assert outcomes and None not in outcomes


@pytest.mark.usefixtures("streamed")
@pytest.mark.parametrize("word", ["NA", "NaN", "nan", "."])
def test_a_late_word_for_missing_is_missing(write, word):
    frame = read(write(table(f"1,{word},{word},4")))[0]
    assert frame.null_count().row(0) == (0, 1, 1, 0) and frame.row(FAR) == (1, None, None, 4)


def test_text_that_starts_as_a_zip_stream_does(write):
    assert read(write("g,v\nx^2,1\ny,2\n"))[0].rows() == [("x^2", 1), ("y", 2)]


def test_reading_loads_no_compiler(write):
    path = write("a,b\n" + "1.5,2\n" * 500_000)
    code = "import sys, slopewise; slopewise.read(sys.argv[1]); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, path], check=True)


def test_names_match_across_forms_and_case(write):
    apart = unicodedata.normalize("NFD", "지역")
    path = write(f"{apart},Code,ab,AB\n1,2,3,4\n5,6,7,8\n9,1,2,3\n")
    frame = read(path, ["지역", "code", "CODE", "AB"], text=["지역", "CODE"])[0]
    assert frame.row(0, named=True) == {apart: "1", "Code": "2", "AB": 4}
    with pytest.raises(DataError, match="could be the column 'ab' or 'AB'"):
        read(path, ["Ab"])
