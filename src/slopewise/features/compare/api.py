"""Put models side by side."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Unpack

from slopewise.arguments import chosen_language, public
from slopewise.errors import Note, OptionError, check_choice
from slopewise.features.compare.compute import NestedTest, nested_test, on_common_rows
from slopewise.features.compare.result import Comparison
from slopewise.features.tables.compute.models import TabledModel
from slopewise.features.tables.document.foot import check_statistics
from slopewise.features.tables.document.setting import TableSetting
from slopewise.features.tables.layout import layout_of
from slopewise.fit import Fit, fitted_of
from slopewise.language.catalogue import say
from slopewise.typing import Lang, TableOptions, TableStyle


@public
def compare(
    *fits: Fit | Sequence[Fit] | Mapping[str, Fit],
    names: Sequence[str] | None = None,
    test: bool = True,
    common_rows: bool = False,
    style: TableStyle = "standard",
    lang: Lang | None = None,
    **layout: Unpack[TableOptions],
) -> Comparison:
    """Show models side by side, and test each against the one before it if either is nested.

    Args:
        fits: fitted models, or one list of them, or one dict of them by name.
        names: the models' headings; by default (1), (2), or in the thesis style Model 1, Model 2.
        test: False leaves out the tests, which are refused between models that differ in their
            rows, weights or response.
        common_rows: first fit each model again on the rows that all of them used.
        style: "thesis" gives the hierarchical table: B, SE, β and t for each model, with ΔR² and
            ΔF beneath, and a paragraph that reports it.
        lang: the language of the tables and notes.
        layout: `keep` and `drop` choose terms by name, `labels` is a dict that renames them,
            `digits` sets the decimals, and `stars` the levels, such as [0.1, 0.05, 0.01].
            docs/tables.md has these, and `columns`, `statistics` and `leading_zero`.

    Returns:
        The models' coefficients and statistics, and the tests.

    Example:
        >>> sw.compare(sw.ols("MEDV ~ RM", boston), fit).tests()["statistic"].round(1).to_list()
        [215.8]
        >>> sw.compare(fit, keep="RM", labels={"RM": "Rooms"}, digits=2).save("table.docx")
    """
    check_choice("test", test, (True, False))
    check_choice("common_rows", common_rows, (True, False))
    options = layout_of(layout, style)
    given, names = _named(fits, names)
    lang = chosen_language(lang or given[0].lang)
    places = range(1, len(given) + 1)
    # Notes and errors say "models" themselves, before what each one is called.
    called = names or [str(n) if style == "thesis" else f"({n})" for n in places]
    names = names or [
        say(lang, "tables.model", number=n) if style == "thesis" else f"({n})" for n in places
    ]
    models = [fitted_of(fit) for fit in given]
    notes: list[Note] = []
    tests: list[NestedTest] = []
    if common_rows:
        models = on_common_rows(models)
        notes.append(Note("compare.common_rows", {"count": models[0].estimate.moments.kept}))
    if test and any(fit.source is None for fit in models):
        notes.append(Note("compare.no_rows"))
    elif test:
        outcomes = [nested_test(models, called, at) for at in range(1, len(models))]
        tests += [each for each in outcomes if isinstance(each, NestedTest)]
        notes += [each for each in outcomes if isinstance(each, Note)]
    samples = {(fit.estimate.nobs, fit.estimate.plan.formula.response) for fit in models}
    if not tests and len(samples) > 1:
        notes.append(Note("compare.different_data"))
    if not tests and len({fit.estimate.plan.weights for fit in models}) > 1:
        notes.append(Note("compare.different_weights"))
    pandas = all(fit.pandas for fit in models)
    steps = {each.full: each for each in tests if each.full > each.restricted}
    tabled = [
        TabledModel(name, fit, fit.estimate.pvalues, steps.get(place))
        for place, (name, fit) in enumerate(zip(names, models))
    ]
    setting = TableSetting(tabled, options, lang)
    check_statistics(setting)
    return Comparison(setting, style, tuple(tests), lang=lang, _remarks=notes, _pandas=pandas)


def _named(fits: tuple[Any, ...], names: Any) -> tuple[tuple[Fit, ...], tuple[str, ...]]:
    if len(fits) == 1 and isinstance(fits[0], Mapping):
        fits, names = tuple(fits[0].values()), list(fits[0]) if names is None else names
    elif len(fits) == 1 and isinstance(fits[0], list | tuple):
        fits = tuple(fits[0])
    if not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise OptionError("compare.error.not_fits")
    if names is None:
        return fits, ()
    is_ordered = isinstance(names, Collection) and not isinstance(names, str | set)
    listed = tuple(map(str, names)) if is_ordered else ()
    if not len(set(listed)) == len(listed) == len(fits):
        raise OptionError("compare.error.bad_names", count=len(fits))
    return fits, listed
