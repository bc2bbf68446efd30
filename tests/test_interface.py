"""Whatever is public is typed, documented and guarded, and docs/api.md says what it does now."""

import dataclasses
import doctest
import re
import shutil
import typing

import make_api as api
import pytest

import slopewise as sw
import slopewise.typing
from slopewise.covariance.choice import kind_names
from slopewise.features.plots.plot.kinds import KINDS
from slopewise.language.catalogue import languages
from slopewise.sklearn import OLSRegressor

FUNCTIONS, CLASSES = api.public_functions(), api.public_classes()
CALLS = FUNCTIONS | {
    f"{cls.__name__}.{name}": method
    for cls in CLASSES
    for name, method in api.methods_of(cls).items()
}

each_call = pytest.mark.parametrize("name", CALLS)


def test_the_page_is_current():
    is_current = api.PAGE.read_text("utf-8") == api.page()
    assert is_current, "docs/api.md is out of date. Run: python docs/make_api.py"


def test_the_search_finds_what_is_public():
    assert {"ols", "Fit.predict", "Result.save", "FitsSummary.tidy", "Effects.plot"} <= set(CALLS)


@each_call
def test_parameters_result_and_example_are_documented(name):
    call = CALLS[name]
    sections = api.sections_of(call)
    documented = [each for names in api.entries_of(sections.get("Args", "")) for each in names]
    assert sorted(documented) == sorted(api.types_of(call)), "Args must name each parameter once"
    assert sections[""] and ">>> " in sections.get("Example", "")
    assert ("Returns" in sections) == (api.written(api.definition_of(call).returns) != "None")


@each_call
def test_types_are_real(name):
    types = api.types_of(CALLS[name])
    assert {key: kind for key, kind in types.items() if re.search(r"^$|\bAny\b", kind)} == {}
    assert api.written(api.definition_of(CALLS[name]).returns) not in ("", "Any")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_types_of_functions_resolve_while_running(name):
    assert "return" in typing.get_type_hints(FUNCTIONS[name])


@pytest.mark.parametrize("cls", CLASSES, ids=lambda cls: cls.__name__)
def test_classes_are_described_and_show_no_internals(cls):
    assert cls.__doc__ and not cls.__doc__.startswith(f"{cls.__name__}(")  # a dataclass's own
    for name, (kind, description) in api.attributes_of(cls).items():
        assert description and kind not in ("", "Any"), name
    fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
    assert {field.name for field in fields if field.name[0] != "_"} <= {"lang"}


@pytest.mark.parametrize(
    ("alias", "choices"),
    [
        (slopewise.typing.Lang, languages()),
        (slopewise.typing.Vcov, kind_names()),
        (slopewise.typing.PlotKind, KINDS),
    ],
)
def test_editors_offer_the_choices_that_exist(alias, choices):
    assert set(typing.get_args(alias)) == set(choices)


def run_example(thing, names):
    example = api.sections_of(thing)["Example"]
    test = doctest.DocTestParser().get_doctest(example, names, thing.__name__, None, 0)
    report = []
    failed, _ = doctest.DocTestRunner(verbose=False).run(test, out=report.append, clear_globs=False)
    assert not failed, "".join(report)
    return test.globs


@pytest.fixture(scope="module")
def opening(tmp_path_factory, examples):
    """The names that the package's own example leaves, in a folder with the example data."""
    folder = tmp_path_factory.mktemp("docstrings")
    shutil.copytree(examples, folder / "examples")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield run_example(sw, {})


@each_call
def test_the_example_gives_what_it_shows(name, opening):
    assert re.search(rf"\b{CALLS[name].__name__}\(", api.sections_of(CALLS[name])["Example"])
    run_example(CALLS[name], opening)


@pytest.mark.parametrize("call", [*CALLS.values(), OLSRegressor], ids=lambda c: c.__qualname__)
def test_a_wrong_keyword_is_refused_before_any_work(call):
    with pytest.raises(sw.OptionError, match=r"no keyword 'wrong'|do not fit"):
        call(wrong=1)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("weight", "weights"), ("encodng", "encoding"), ("cov_type", "vcov"), ("groups", "cluster")],
)
def test_a_near_keyword_is_suggested(typed, meant):
    with pytest.raises(sw.OptionError, match=f"Did you mean {meant}="):
        sw.ols(x=[1, 2, 3], y=[1, 3, 2], **{typed: None})


def test_arguments_that_do_not_fit_are_refused():
    with pytest.raises(sw.OptionError, match=r"load\(path"):
        sw.load("a.json", "b.json")


@pytest.fixture
def korean():
    sw.set_language("ko")
    yield
    sw.set_language("en")


def is_korean(thing):
    return bool(re.search("[가-힣]", str(thing)))


def test_the_language_that_is_set_reaches_results_notes_and_errors(korean):
    fit = sw.ols(x=[1, 2, 3, 4, None], y=[1, 3, 2, 5, 4])
    with pytest.raises(sw.OptionError) as raised:
        fit.tidy(alfa=0.1)
    assert all(map(is_korean, [fit, fit.test("x = 0"), fit.notes[0], raised.value]))


def test_a_calls_own_language_overrules_the_one_that_is_set(korean):
    fit = sw.ols(x=[1, 2, 3, 4], y=[1, 3, 2, 5])
    with pytest.raises(sw.OptionError) as raised:
        fit.summary("en", alfa=0.1)
    assert not is_korean(fit.summary("en")) and not is_korean(raised.value)


def test_an_unknown_language_is_refused_and_changes_nothing(korean):
    with pytest.raises(sw.OptionError, match="fr"):
        sw.set_language("fr")
    assert is_korean(sw.ols(x=[1, 2, 3, 4], y=[1, 3, 2, 5]))
