"""Each way of entering data, in a browser, through to a download and the code that is shown."""

import shlex

import docx
import openpyxl
import polars as pl
import pytest

import slopewise as sw

DOSE = {"x": [3, 3, 4, 5, 6, 6, 7, 8, 8, 9], "y": [9, 5, 12, 9, 14, 16, 22, 18, 24, 22]}
PASTE = """(box, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
}"""


def shown_coefficients(user):
    user.tab("tables")
    cells = user.page.locator("#coefficients table").first.locator("tbody td:nth-child(2)")
    return [float(text.replace("−", "-")) for text in cells.all_inner_texts()]


@pytest.fixture
def agrees(run, monkeypatch, capsys, tmp_path):
    """The page, its Python and its commands must all give the library's fit."""
    monkeypatch.chdir(tmp_path)

    def check(user, expected):
        assert shown_coefficients(user) == pytest.approx(list(expected.params), abs=6e-5)
        user.tab("export")
        if user.page.locator("[data-download=data]").count():
            user.download("data")
        exec(user.text("#python"), names := {})
        assert list(names["fit"].params) == pytest.approx(list(expected.params), rel=1e-12)
        assert list(names["fit"].bse) == pytest.approx(list(expected.bse), rel=1e-12)
        results = [run(*shlex.split(line)[1:]) for line in user.text("#command").splitlines()]
        assert [result.exit_code for result in results] == [0] * len(results)
        printed = "".join(result.stdout for result in results)
        assert printed.split() == capsys.readouterr().out.split()
        return printed

    return check


def test_a_file_with_a_remedy_that_is_undone(open_app, agrees, examples, tmp_path):
    (path := tmp_path / "boston.csv").write_bytes((examples / "boston.csv").read_bytes())
    user = open_app()
    user.open(path)
    user.choose("Response", "MEDV")
    user.choose("Kind of CHAS", "category")
    user.tick("Predictors (X)", "RM", "CHAS")
    assert user.formula == "MEDV ~ RM + C(CHAS)"

    user.tab("checks")
    remedies = user.page.locator(".remedies .item")
    remedies.filter(has_text="without row").get_by_role("button").click()
    user.settle()
    user.tab("findings")
    assert "left_out" in user.text("#findings")
    user.press("Undo")
    user.tab("checks")
    remedies.filter(has_text="HC3").get_by_role("button").click()
    user.settle()
    agrees(user, expected := sw.ols(user.formula, path, vcov="HC3"))
    report = docx.Document(user.download("report.docx"))
    assert f"{expected.params['RM']:.3f}" in " ".join(each.text for each in report.paragraphs)


def test_pasted_cells_with_a_question_and_an_edit(open_app, agrees):
    user = open_app()
    user.page.fill("#pasted", "week\tvisits\n1\t905\n2\t1.200\n3\t980\n4\t1.500\n")
    user.page.get_by_role("button", name="Use these cells").click()
    user.press("Decimal comma")
    assert user.formula == "visits ~ week"
    line = user.page.get_attribute("#sketch img", "src")

    user.enter("visits, row 3", "1,3oo")
    assert "1,3oo" in user.text(".cells .fault") and user.formula == "visits ~ week"
    user.enter("visits, row 3", "1300.5")
    assert user.page.get_attribute("#sketch img", "src") != line
    agrees(user, expected := sw.ols(x=[1, 2, 3, 4], y=[905, 1200, 1300.5, 1500]))
    book = openpyxl.load_workbook(user.download("tables.xlsx"))
    cells = [cell for sheet in book for row in sheet.values for cell in row]
    assert pytest.approx(expected.params[1]) in cells


def test_a_grid_that_is_typed_and_pasted_into(open_app, agrees):
    user, xs, ys = open_app(), [*DOSE["x"], 10, 11], [*DOSE["y"], 25, 30]
    user.press("Type into a grid")
    user.page.get_by_label("x, row 1", exact=True).click()
    user.page.keyboard.type("".join(f"{x}\n" for x in xs))  # past the rows that it starts with
    user.page.get_by_label("y, row 1", exact=True).evaluate(PASTE, "\n".join(map(str, ys)))
    user.enter("Name of column 1", "dose (mg)")
    user.page.wait_for_function("document.getElementById('formula').value === 'y ~ `dose (mg)`'")
    agrees(user, sw.ols(x=xs, y=ys))
    assert user.download("plot.png").read_bytes().startswith(b"\x89PNG")


def test_an_exercises_sums(open_app, agrees):
    user = open_app()
    user.press("Enter an exercise's sums")
    sums = {"n": 10, "Σx": 59, "Σy": 151, "Σx²": 389, "Σy²": 2651, "Σxy": 1003}
    for symbol, value in sums.items():
        user.enter(symbol, str(value))
    user.enter("Value under H₀", "-2")
    user.choose("Alternative", "greater")
    user.tab("predict")
    user.enter("x", "6")
    assert f"{sw.ols(**DOSE).predict([6])['upper'][0]:.3f}" in user.text("#prediction")
    agrees(user, sw.ols(**DOSE))
    assert "112.1" in user.download("solution.html").read_text("utf-8")


def test_an_example_with_a_scale_a_filter_and_each_design(open_app, agrees, examples):
    user = open_app()
    user.press("Stress at work")
    user.tab("data")
    user.unfold("Build a scale")
    user.tick("Items", "q1", "q2")
    user.press("Add the scale")
    assert "name" in user.text(".tools .fault")
    user.tick("Items to reverse", "q3")  # the items that were ticked before the error are kept
    user.enter("Name of the scale", "strain")
    user.unfold("Filter the rows")
    user.choose("Column", "region")
    user.tick("Keep the rows with", "East", "West")
    user.press("Add the filter")
    user.tick("Predictors (X)", "stress", "region", "strain")
    user.choose("strain", "2")

    def expected(formula):
        rows = sw.read(examples / "items.csv").filter(pl.col("region").is_in(["East", "West"]))
        strain = pl.mean_horizontal("q1", "q2", 6 - pl.col("q3"))
        return sw.ols(formula, rows.with_columns(strain=strain))

    assert "ΔR²" in agrees(user, expected("quit ~ age + strain"))
    user.choose("Analysis", "moderation")
    user.choose("Moderator", "strain")
    assert "Johnson" in agrees(user, expected("quit ~ age * strain"))
    user.choose("Moderator", "region")
    agrees(user, expected("quit ~ age + strain + region + age:region"))
    user.choose("Analysis", "mediation")
    user.tick("Mediators", "strain")
    assert "ndirect" in agrees(user, expected("quit ~ age + strain"))
    assert "ndirect" in user.download("design.html").read_text("utf-8")


def test_a_table_is_copied_as_a_table(open_app):
    user = open_app()
    user.press("Dose and duration")
    user.tab("tables")
    user.press("Copy")
    user.page.wait_for_selector("text=Copied")
    lines = user.page.evaluate("navigator.clipboard.readText()").splitlines()
    assert lines[2].split("\t")[:2] == ["dose", "2.7408"]
    read = "navigator.clipboard.read().then(([i]) => i.getType('text/html')).then(b => b.text())"
    assert user.page.evaluate(read).count("<tr") == 3


def test_a_wrong_formula_is_explained_and_the_choices_come_back(open_app):
    user = open_app()
    user.press("Boston")
    user.enter("Formula", "MEDV ~ RM + LSTT")
    assert "Did you mean 'LSTAT'?" in user.text(".formula .fault")
    user.press("Go back to the lists")
    assert user.formula == "MEDV ~ RM"
    user.unfold("Weights")
    user.choose("Weights", "ZN")
    user.choose("Standard errors", "CR2")
    assert "cluster" in user.text("aside .fault")


def test_every_screen_is_in_the_browsers_language_and_fits_a_narrow_window(open_app):
    user = open_app("ko-KR", width=600)
    user.press("담배 수요")
    for tab in ("data", "findings", "tables", "solution", "checks", "predict", "export"):
        user.tab(tab)
        assert user.page.evaluate("document.documentElement.scrollWidth") <= 600
        assert not user.page.locator(".fault, .empty").count()
    user.press("English")
    assert "Full report" in user.text("main") and "log(packs)" in user.formula
    assert user.page.get_attribute("html", "lang") == "en"


def test_a_topic_is_worked_for_the_terms_that_are_ticked(open_app, agrees, examples, tmp_path):
    (path := tmp_path / "boston.csv").write_bytes((examples / "boston.csv").read_bytes())
    user = open_app()
    user.open(path)
    user.choose("Response", "MEDV")
    user.tick("Predictors (X)", "RM", "AGE", "TAX")
    user.tab("solution")
    user.choose("Topic", "partial_f")
    user.tick("Terms to test (with none ticked, the last)", "AGE", "TAX")
    fit = sw.ols("MEDV ~ RM + AGE + TAX", path)
    statistic = f"{fit.test('AGE = 0, TAX = 0').statistic:.6g}"
    assert statistic in user.text("#solution")
    assert statistic in agrees(user, fit)


def test_the_working_and_the_report_predict_where_the_user_did(open_app, agrees, examples):
    user = open_app()
    user.press("Boston")
    user.tick("Predictors (X)", "LSTAT")
    user.tab("predict")
    user.page.locator("#prediction input").first.fill("6.25")
    user.page.keyboard.press("Enter")
    user.settle()
    fit = sw.ols("MEDV ~ RM + LSTAT", examples / "boston.csv")
    mean = fit.predict({"RM": 6.25, "LSTAT": 4.98})["fitted"][0]  # LSTAT is as the tab showed it
    assert f"{mean:.6g}" in agrees(user, fit)
    assert f"{mean:.6g}" in user.download("solution.html").read_text("utf-8")
    report = docx.Document(user.download("report.docx"))
    assert any("6.25" in each.text and f"{mean:.2f}" in each.text for each in report.paragraphs)


def test_a_thesis_is_saved_as_one_file(open_app, agrees, examples):
    user = open_app()
    user.press("Stress at work")
    user.tab("data")
    user.unfold("Build a scale")
    user.tick("Items", "q1", "q2")
    user.page.get_by_label("Highest answer").fill("4")
    user.enter("Name of the scale", "stress")
    assert "q1 has the value 5" in user.text(".tools .fault")
    user.enter("Highest answer", "5")  # its name and items are still in the form
    user.tab("export")
    user.press("Keep this analysis")
    user.choose("Analysis", "means")
    scale = {"stress": "rowmean(q1, q2)"}
    fit = sw.ols("quit ~ age + region + stress", examples / "items.csv", define=scale)
    assert "Tukey" in agrees(user, fit)
    text = " ".join(each.text for each in docx.Document(user.download("tables.docx")).paragraphs)
    places = [text.index(each) for each in ("Reliability of stress", "ΔR²", "Tukey")]
    assert places == sorted(places) and text.count("Descriptive statistics") == 1
