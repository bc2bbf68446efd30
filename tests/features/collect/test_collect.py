import docx
import pytest

import slopewise as sw


def test_tables_and_figures_are_numbered_in_one_word_file(sample, tmp_path):
    fit = sw.ols("y ~ x + z", sample, lang="ko")
    results = {
        "상관관계": sw.correlate(sample, ["y", "x", "z"], lang="ko"),
        "잔차": fit.plot("residuals"),
        "회귀분석": fit.summary(style="thesis"),
    }
    whole = sw.collect(results, title="연구 결과")
    captions = ["<표 1> 상관관계", "[그림 1] 잔차", "<표 2> 회귀분석"]
    assert whole.tidy()["caption"].to_list() == captions
    whole.save(tmp_path / "a.docx")
    word = docx.Document(tmp_path / "a.docx")
    assert [each.text for each in word.paragraphs if "Caption" in each.style.name] == captions
    assert (len(word.tables), len(word.inline_shapes)) == (2, 1)
    assert results["회귀분석"].paragraph in [each.text for each in word.paragraphs]


def test_notes_that_are_left_out_can_still_be_read(sample):
    summary = sw.ols("y ~ x + I(2 * x)", sample).summary(style="thesis")
    assert "dropped" in str(sw.collect([summary]))
    bare = sw.collect([summary], notes=False)
    assert "dropped" not in str(bare) and bare.notes == summary.notes
    assert "Table 1. Regression of y" in str(bare)


def test_only_results_are_collected(sample):
    fit = sw.ols("y ~ x", sample)
    for results in ([], fit.summary(), [fit], {"a": fit.tidy()}, {1: fit.summary()}, "text"):
        with pytest.raises(sw.OptionError):
            sw.collect(results)


def test_a_note_is_given_once_after_the_tables_that_it_names(sample):
    plain, redundant = (sw.ols(f, sample).summary() for f in ("y ~ x", "y ~ x + I(2 * x)"))
    text = sw.collect([redundant, ("Plain", plain), redundant]).to_text(width=500)
    assert "Table 2. Plain" in text and text.count(redundant.notes[0]) == 1
    assert text.endswith(f"- Table 1, Table 3: {redundant.notes[0]}")
