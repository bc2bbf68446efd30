"""A report's sections, one by one."""

import pytest

import slopewise as sw


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_the_sections_are_the_report_in_order(examples, lang):
    report = sw.ols("duration ~ dose", examples / "dose.csv", lang=lang).report()
    whole, end = report.to_text(), 0
    for name in ("findings", "tables", "assumptions", "derivation"):
        section = report.section(name).to_text().strip()
        assert len(section) > 200
        end = whole.index(section, end) + len(section)
    assert "<svg" not in report.section("findings").to_html()


def test_a_section_that_is_absent_or_unknown(examples):
    report = sw.ols("duration ~ dose", examples / "dose.csv").report(derivation=False)
    assert not report.section("derivation").to_text().strip()
    with pytest.raises(sw.OptionError, match="findings"):
        report.section("results")
