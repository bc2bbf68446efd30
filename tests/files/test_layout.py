"""The dose table, saved in each way that people save it, reads back as the same ten pairs."""

import gzip
import io
import unicodedata
from pathlib import Path

import pytest
from files.reading import DOSE, DURATION, PAIRS, lines, load, read

import slopewise as sw
from slopewise.errors import DataError, OptionError
from slopewise.sources.files import Settings, open_files

pytestmark = pytest.mark.usefixtures("each_parser")

EXAMPLES = Path(__file__).parents[2] / "examples"
HEAD = "dose,duration\n"
CLEAN = HEAD + lines()
NAMED = "who,dose,duration\n" + "".join(f"p{i},{x},{y}\n" for i, (x, y) in enumerate(PAIRS))
ACROSS = [" ".join(map(str, values)) for values in (DOSE, DURATION)]
LISTED = [row.replace(" ", ", ") for row in ACROSS]

LAYOUTS = {
    "clean": (CLEAN, ""),
    "crlf": (CLEAN.replace("\n", "\r\n"), ""),
    "cr": (CLEAN.replace("\n", "\r"), ""),
    "doubled cr": (CLEAN.replace("\n", "\r\r\n"), ""),
    "no last line end": (CLEAN.strip(), ""),
    "dos end mark": (CLEAN + "\x1a", ""),
    "bom": ("\ufeff" + CLEAN, ""),
    "quoted": ('"dose","duration"\n' + lines('"{}","{}"'), ""),
    "padded": (" dose , duration \n" + lines(" {} , {} "), ""),
    "padded quotes": ('"dose" , "duration"\n' + lines('"{}" , "{}" '), ""),
    "blank rows": ("\n\n" + CLEAN.replace("5,9\n", "5,9\n\n,\n  \n") + ",\n,\n", ""),
    "blank columns": (",dose,,duration,\n" + lines(",{},,{},"), ""),
    "trailing separator in rows": (HEAD + lines("{},{},"), ""),
    "trailing separator in header": ("dose,duration,\n" + lines(), ""),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";"), "semicolons"),
    "semicolons": (CLEAN.replace(",", ";"), "semicolons"),
    "tabs": (CLEAN.replace(",", "\t"), "tabs"),
    "pipes": (CLEAN.replace(",", "|"), "pipes"),
    "markdown": ("| dose | duration |\n|---|--:|\n" + lines("| {} | {} |"), "pipes"),
    "spaces": ("dose duration\n" + lines("{} {}"), "spaces"),
    "aligned": ("  dose  duration\n  ----  --------\n" + lines("{:6}{:10}  "), "spaces"),
    "aligned by tabs": ("dose\t\tduration\n" + lines("{}\t{}").replace("3\t", "3\t\t\t"), "spaces"),
    "title": ("Trial of 2024\n" + CLEAN, "1 line above"),
    "title with comma": ("Dose trial, spring 2024\n\n" + CLEAN, "1 line above"),
    "title with comma, adjacent": ("Dose trial, first wave\n" + CLEAN, "1 line above"),
    "title with quotes": ('"Dose" trial\n' + CLEAN, "1 line above"),
    "padded titles": ("Trial,\nSecond wave,\n,\n" + CLEAN, "2 lines above"),
    "title over semicolons": ("Trial, 2024\n" + CLEAN.replace(",", ";"), "1 line above"),
    "title over spaces": ("A trial of doses\ndose duration\n" + lines("{} {}"), "1 line above"),
    "export details": ("Author,Kim\nRows,10\nYear,2024\n\n" + CLEAN, "3 lines above"),
    "details over text": ("Rows,10\nYear,2024\n\n" + NAMED, "2 lines above"),
    "comments": ("# a, b\n" + CLEAN.replace("5,9\n", "5,9\n# second day\n"), "comment lines"),
    "units": (HEAD + "(mg),days\n" + lines(), "units"),
    "footnote": (CLEAN + "Measured by the second team\n", "footnote"),
    "footnote with comma": (CLEAN + "\nFrom Kim, 2020\n* rounded,\n", "footnote"),
    "source": (CLEAN + "Source: survey, 2024\n", "footnote"),
    "footnote under text": (NAMED + "자료: 통계청,,\n", "footnote"),
    "total": (CLEAN + "Total,151\n", "1 summary row left out (“Total”)"),
    "total under text": (NAMED + "합 계,59,151\n", "“합 계”"),
    "total and footnote": (NAMED + "\nTOTAL:,59,151\nMean,5.9,15.1\n\nNote: n = 10\n", "Mean"),
    "total with no label": (NAMED + ",59,151\n", "sums"),
    "a stray tab": (CLEAN.replace(",", "\t").replace("\t14", "\t14\t"), "tabs"),
    "year as a title": ("2024\n" + CLEAN, "1 line above"),
    "date as a title": ("Trial,\n2024-01-01,\n" + CLEAN, "2 lines above"),
    "header of NumPy": ("# dose duration\n" + lines("{} {}"), "spaces"),
    "total on top": (NAMED.replace("\n", "\n합계,59,151\n", 1), "summary row"),
    "total in spaces": ("dose duration\n" + lines("{} {}") + "Total 59 151\n", "summary row"),
    "subtotals": (NAMED.replace("p3", "Total,10,26\np3") + "Total,49,125\n", "summary row"),
    "total as a sigma": (NAMED + "Σ,59,151\n", "summary row"),
    "total in more words": (NAMED + "All patients,59,151\n", "“All patients”"),
    "whole country on top": (NAMED.replace("\n", "\n전국,59,151\n", 1), "“전국”"),
    "subtotals of Excel": (
        NAMED.replace("p3", "Low Total,10,26\np3") + "High Total,49,125\nGrand Total,59,151\n",
        "3 summary rows",
    ),
    "statistics": (NAMED + "Mean,5.9,15.1\nStd Dev,2.1,6.4\nMax,9,24\nMin,3,5\n", "“Max”"),
    "centred markdown": ("|dose|duration|\n|:-:|:-:|\n" + lines("|{}|{}|"), "pipes"),
    "two lists": (f"dose = {LISTED[0]}\nduration = {LISTED[1]}\n", "each row"),
    "two lists with colons": (f"dose:{LISTED[0]}\nduration: {LISTED[1]}\n", "each row"),
    "two bare lists": (f"dose {LISTED[0]}\nduration {LISTED[1]}\n", "each row"),
    "two rows behind a bar": (f"dose | {ACROSS[0]}\nduration | {ACROSS[1]}\n", "each row"),
    "numbered rows": (
        f"who 1 2 3 4 5 6 7 8 9 10\ndose {ACROSS[0]}\nduration {ACROSS[1]}\n",
        "each row",
    ),
    "row numbers": (
        ",dose,duration\n" + "".join(f"{i},{x},{y}\n" for i, (x, y) in enumerate(PAIRS)),
        "row numbers",
    ),
    "row names of R": (
        '"dose" "duration"\n' + "".join(f'"{i}" {x} {y}\n' for i, (x, y) in enumerate(PAIRS, 1)),
        "row numbers",
    ),
    "two rows": (f"dose {ACROSS[0]}\nduration {ACROSS[1]}\n", "each row"),
    "two rows and a title": (f"Table 1\n\ndose: {ACROSS[0]}\nduration: {ACROSS[1]}\n", "each row"),
    "two rows of commas": (
        f"dose {ACROSS[0]}\nduration {ACROSS[1]}\n".replace(" ", ","),
        "each row",
    ),
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_each_layout_gives_the_same_rows(write, kind):
    text, said = LAYOUTS[kind]
    frame, note = read(write(text))
    assert frame.select("dose", "duration").rows() == PAIRS
    assert set(frame.columns) <= {"who", "dose", "duration"}
    assert said in note if said else note == ""


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *((e, ["복용량", "Größe"]) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")),
        ("cp949", ["복용량(mg)", "효과 지속기간(일)"]),
        ("cp1252", ["Größe", "durée (€)"]),
    ],
)
def test_encodings(write, encoding, names):
    frame, note = read(write(",".join(names) + "\r\n" + lines(end="\r\n"), encoding=encoding))
    assert (frame.columns, frame.rows()) == (names, PAIRS)
    assert (note == "") == encoding.startswith("utf-8")


def test_a_stated_encoding_is_obeyed(write):
    path = write("доза,срок\n" + lines(), encoding="koi8-r")
    assert read(path, encoding="koi8-r")[0].columns == ["доза", "срок"]
    with pytest.raises(DataError, match=r"not valid utf-8.*--encoding"):
        read(path, encoding="utf-8")


def test_the_examples():
    assert read(EXAMPLES / "dose-cp949.csv")[0].columns == ["복용량(mg)", "효과 지속기간(일)"]
    assert read(EXAMPLES / "dose-cp949.csv")[0].rows() == PAIRS
    assert read(EXAMPLES / "dose-rows.txt")[0].to_dict(as_series=False) == {
        "x": DOSE,
        "y": DURATION,
    }


def test_gzip_and_standard_input(write, monkeypatch):
    packed = gzip.compress(CLEAN.encode("utf-16"))
    assert read(write(packed, "table.csv.gz"))[0].rows() == PAIRS
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert read("-")[0].rows() == PAIRS


def test_a_table_without_a_header_gets_names(write):
    frame, note = read(write(lines()))
    assert (frame.columns, frame.rows(), "no header" in note) == (["x", "y"], PAIRS, True)
    assert read(write(lines("{},{},a")))[0].columns == ["x1", "x2", "x3"]


def test_names_that_are_numbers(write):
    assert read(write("who,2019,2020\n" + lines("a,{},{}")))[0].columns == ["who", "2019", "2020"]
    assert read(write("0,1\n" + lines("{}.5,{}.5")))[0].columns == ["0", "1"]
    assert read(write("10,20\n" + lines()), header=1)[0].rows() == PAIRS
    assert read(write("a,b\nc,d\n"), header=False)[0].height == 2


def test_names_with_spaces_in_aligned_text(write):
    frame, _ = read(write("dose in mg   days of effect\n" + lines("{:<13}{}")))
    assert (frame.columns, frame.rows()) == (["dose in mg", "days of effect"], PAIRS)
    frame, _ = read(write(f"dose in mg {ACROSS[0]}\ndays {ACROSS[1]}\n"))
    assert (frame.columns, frame.rows()) == (["dose in mg", "days"], PAIRS)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("dose (mg) 기간 [일]", ["dose (mg)", "기간 [일]"]),
        ("dose in mg\tdays", ["dose in mg", "days"]),
    ],
)
def test_names_with_spaces_over_values_one_space_apart(write, header, names):
    frame, _ = read(write(f"{header}\n" + lines("{} {}")))
    assert (frame.columns, frame.rows()) == (names, PAIRS)


@pytest.mark.parametrize("names", [["Test 1", "Test 2"], ["Ads 2020", "Sales 2021"]])
def test_a_number_that_ends_the_name_of_a_row_is_no_value(write, names):
    frame, _ = read(write("".join(f"{name}, {row}\n" for name, row in zip(names, LISTED))))
    assert (frame.columns, frame.rows()) == (names, PAIRS)


def test_subtotals_beside_their_group_are_left_out_all_through_a_long_file(write):
    group = "".join(f"g{{0}},p,{x},{y}\n" for x, y in PAIRS) + "g{0},소계,59,151\n"
    path = write("ward,who,dose,duration\n" + "".join(map(group.format, range(2000))))
    assert load(path, ["dose"])[0]["dose"] == DOSE * 2000
    assert read(path, totals="keep")[0].height == 22_000


@pytest.mark.parametrize("label", ["SD", "Max", "Total Recall", "All Saints"])
def test_a_name_that_only_looks_derived_is_data(write, label):
    frame, note = read(write(NAMED.replace("p9", label)))
    assert (frame.select("dose", "duration").rows(), note) == (PAIRS, "")


def test_transposing_is_stated_for_more_than_two_rows(write):
    path = write(f"a {ACROSS[0]}\nb {ACROSS[1]}\nc {ACROSS[0]}\n")
    assert read(path, transpose=True)[0].rows() == [(x, y, x) for x, y in PAIRS]
    assert read(write("1,2,3\n4,5,6\n"), transpose=False)[0].rows() == [(1, 2, 3), (4, 5, 6)]


def test_a_level_called_total_is_kept(write):
    rows = [f"{('Partial', 'Total')[i % 2]},{x},{y}\n" for i, (x, y) in enumerate(PAIRS)]
    path = write("knee,dose,duration\n" + "".join(rows))
    frame, note = read(path)
    assert (frame.height, "kept as data" in note) == (10, True)
    assert read(path, totals="drop")[0].height == 5
    assert read(write(NAMED + "Total,1,2\n"), totals="keep")[0].height == 11


def test_a_total_is_seen_in_a_column_that_is_not_used(write):
    assert load(write(NAMED + "Total,59,151\n"), ["dose"])[0]["dose"] == DOSE


def test_a_last_row_of_missing_values_is_data(write):
    assert read(write(NAMED + "p10,,\n"))[0].row(-1) == ("p10", None, None)


def test_a_blank_line_in_a_single_column_is_a_missing_value(write):
    assert read(write("x\n" + "1\n\n" * 30))[0]["x"].to_list() == [1, None] * 29 + [1]


def test_quoted_line_breaks_and_stray_quotes(write):
    frame, _ = read(write('a,b\n1,"two\nlines, ""quoted"""\n2,5" disk\n3,3" disk\n' + "4,x\n" * 20))
    assert frame["b"][:3].to_list() == ['two\nlines, "quoted"', '5" disk', '3" disk']


def test_levels_are_the_same_in_nfc_and_nfd(write):
    decomposed = unicodedata.normalize("NFD", "서울")
    assert read(write(f"g,x\n서울,1\n{decomposed},2\n"))[0]["g"].n_unique() == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n,\n", "is empty"),
        (HEAD, "no rows"),
        (bytes(range(256)) * 4, "binary"),
        (b"\x89PNG\r\n\x1a\n" + bytes(200), "binary"),
        (CLEAN + "9", "ragged: line 12 .* 1 field,"),
        (NAMED + "p1", "ragged: line 12"),
        (CLEAN.replace("5,9", "5,9,1"), "ragged: line 5 .* 3 fields"),
        (CLEAN.replace("5,9\n6,", "5,9,6\n"), "ragged: line 5"),
        (HEAD + lines("{},5,{}"), "ragged: line 2"),
        (NAMED.replace("p4", '"p4'), "quote on line 6"),
        (NAMED.replace("p4", '"p4').replace("p7", '"p7'), "quote on line 6"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "truncated"),
        ("dose,dose\n" + lines(), "2 columns named 'dose'"),
        ('[{"dose": 1}]', "JSON array"),
    ],
)
def test_a_broken_file_is_named_with_its_cause(write, content, cause):
    with pytest.raises(DataError, match=cause) as raised:
        load(write(content), ["dose"])
    assert "table.csv" in str(raised.value)


@pytest.mark.parametrize("formula", ["duration ~ dose", "duration ~ ."])
def test_a_formula_that_uses_a_repeated_name_is_told_the_file(write, formula):
    with pytest.raises(DataError, match=r"table\.csv has 2 columns named 'dose'"):
        sw.ols(formula, write("dose,duration,dose\n" + lines("{},{},1")))


def test_paths_that_are_not_files(tmp_path):
    for name, cause in [("no.csv", "does not exist"), ("", "is a folder"), ("*.csv", "No file")]:
        with pytest.raises(DataError, match=cause):
            open_files(tmp_path / name)


def test_only_used_columns_can_cause_an_error(write):
    path = write("dose,z,z,w\n" + lines("{},{},1,2").replace(",2\n", ",oops\n", 1))
    assert load(path, ["dose"])[0]["dose"] == DOSE


def test_a_bracket_in_a_name_is_not_a_pattern(write):
    write("a\n1\n", "dose1.csv")
    assert read(write(CLEAN, "dose[1].csv"))[0].rows() == PAIRS


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[("encoding", "klingon"), ("encoding", "hex"), ("sep", ";;"), ("decimal", ";")],
        *[("sheet", 0), ("header", -1), ("dayfirst", "yes"), ("na", [None]), ("totals", "sum")],
    ],
)
def test_options_are_checked(option, value):
    with pytest.raises(OptionError, match=rf"{option} \(--{option}\)"):
        Settings(**{option: value})


def test_an_option_is_never_ignored(write):
    with pytest.raises(OptionError, match="--sheet"):
        read(write(CLEAN), sheet="Data")


@pytest.mark.parametrize(
    ("last", "kept"), [("Total sales,199990000,40000", 0), ("Total Oil,7,2", 1)]
)
def test_a_named_total_at_the_foot_of_a_long_file(tmp_path, last, kept):
    rows = "".join(f"shop {i},{i},2\n" for i in range(20_000))
    (tmp_path / "long.csv").write_text(f"shop,sales,staff\n{rows}{last}\n")
    fit = sw.ols("sales ~ 0 + staff", tmp_path / "long.csv")
    assert fit.nobs == 20_000 + kept
    assert any("Total" in note for note in fit.notes) == (not kept)


@pytest.mark.parametrize("large", [False, True], ids=["kept", "streamed"])
@pytest.mark.parametrize("row", ["{0},{1}.5", "{2},{0},{1}.5", "{2};{0};{1},5", '{0},"${1}.5"'])
@pytest.mark.parametrize("error", [0, 1000])
def test_an_unlabelled_row_of_sums_ends_a_file_of_any_length(write, request, large, row, error):
    if large:
        request.getfixturevalue("streamed")
    size = 30_001  # odd, so that the halves add up to a half
    rows = [(i % 97, i % 89, "shop") for i in range(size)]
    sums = [sum(each[j] for each in rows) for j in (0, 1)]
    last = (sums[0], sums[1] + size // 2 + error, "")
    names = "g,a,b" if "{2}" in row else "a,b"
    header = names.replace(",", ";") if ";" in row else names
    frame, note = read(write("\n".join([header, *(row.format(*each) for each in [*rows, last])])))
    assert (frame.height, "sums" in note) == ((size + 1, False) if error else (size, True))
