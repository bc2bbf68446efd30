import copy
import json
import pickle
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import slopewise as sw
from slopewise.features.save.files import checksum

FIXTURE = Path(__file__).with_name("version-1.json")
FIXTURE_FORMULA = 'log(wage) ~ poly(age, 2) + C(edu, base="school") + tenure * sex'

MODELS = [
    ("wage ~ age", {}),
    (FIXTURE_FORMULA, {"weights": "w", "vcov": "HC3"}),
    ("wage ~ 0 + edu:sex + scale(age):sex + offset(tenure)", {"frequencies": "f"}),
    ("wage ~ age + I(2 * age) + C(year) + I(age > 40):sex", {"cluster": "firm"}),
    ("sqrt(wage) ~ tenure + C(age > 40)", {"cluster": ["firm", "year"]}),
    ("wage ~ center(age)^2", {"vcov": "HAC"}),
    ("I(2 * age + 0 * wage) ~ age + tenure", {"vcov": "HC1"}),
    ("I(age + wage * 1e-9) ~ age", {}),
    ("I(wage * 1e160) ~ I(age * 1e150):sex", {}),
    ("wage ~ 1", {}),
]


def assert_same(found, right, new):
    assert found.summary().to_json() == right.summary().to_json()
    assert str(found.summary("ko")) == str(right.summary("ko"))
    assert_array_equal(np.asarray(found.cov_params()), np.asarray(right.cov_params()))
    options = {"interval": "prediction", "weights": 2}
    assert found.predict(new, **options).equals(right.predict(new, **options))


@pytest.mark.parametrize(("formula", "options"), MODELS)
def test_a_round_trip_keeps_every_bit(wages, tmp_path, formula, options):
    fit, first, second = sw.ols(formula, wages, **options), tmp_path / "a", tmp_path / "b"
    fit.save(first)
    json.loads(first.read_text("utf-8"), parse_constant=pytest.fail)
    loaded = sw.load(first)
    assert_same(loaded, fit, wages)
    assert_same(pickle.loads(pickle.dumps(fit)), fit, wages)
    loaded.save(second)
    assert first.read_bytes() == second.read_bytes()


@pytest.mark.parametrize("options", [{}, {"vcov": "HC3"}, {"cluster": "firm"}])
def test_a_loaded_model_tests_and_tabulates(wages, tmp_path, options):
    fit = sw.ols("wage ~ age + edu * sex", wages, **options)
    fit.save(tmp_path / "model.json")
    loaded = sw.load(tmp_path / "model.json")
    assert loaded.test("age = 0.1").p_value == fit.test("age = 0.1").p_value
    assert str(loaded.anova(type=3)) == str(fit.anova(type=3))
    for needs_rows in (lambda: loaded.resid, loaded.predict, loaded.slopes):
        with pytest.raises(sw.ModelError, match="rows"):
            needs_rows()


def test_awkward_names_levels_and_notes(tmp_path, examples):
    rng = np.random.default_rng(0)
    names = ["log", "pi", "a `b`", "log(x)", "x", "", "1", "I", "값 (mg)", "a:b", "."]
    data = pl.DataFrame({name: rng.normal(size=40) for name in names}).with_columns(
        day=pl.Series([date(2024, 1, 1 + k % 5) for k in range(40)]),
        g=pl.Series(['"', "2", "nan", "é"] * 10, dtype=pl.Enum(["é", "nan", '"', "2"])),
        flag=pl.Series(rng.random(40) < 0.5),
    )
    fits = [
        (sw.ols(x=data, y=rng.normal(size=40)), data),
        (sw.ols("x ~ C(day) + flag:g + I(`pi` * np.pi)", data, weights=np.arange(40)), data),
        (sw.ols(examples / "dose-cp949.csv"), [4]),
    ]
    for fit, new in fits:
        fit.save(tmp_path / "model.json")
        loaded = sw.load(tmp_path / "model.json")
        assert_same(loaded, fit, new)


def test_neither_file_nor_pickle_grows_with_the_rows(wages, tmp_path):
    fit = sw.ols("log(wage) ~ age + edu", pl.concat([wages] * 200), cluster="firm")
    fit.save(tmp_path / "model.json")
    assert len(fit.resid) > 40_000
    assert (tmp_path / "model.json").stat().st_size < 6000
    assert len(pickle.dumps(fit)) < 12_000


def test_the_rows_are_not_needed(tmp_path):
    x, y = np.arange(9.0), np.arange(9.0) ** 2
    fit = sw.ols(x=x, y=y)
    twin = copy.deepcopy(fit)
    assert twin._fitted.rows is fit._fitted.rows
    y[0] = 500
    fit.save(tmp_path / "model.json")
    for other in (sw.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit)), twin):
        assert_allclose(other.params, [-28 / 3, 8])


def test_version_1_stays_readable(wages):
    loaded, fit = sw.load(FIXTURE), sw.ols(FIXTURE_FORMULA, wages, weights="w", vcov="HC3")
    assert loaded.terms == fit.terms
    assert_allclose(loaded.tidy()[:, 1:].to_numpy(), fit.tidy()[:, 1:].to_numpy(), rtol=1e-10)
    new = wages.drop_nulls()
    found, right = (each.predict(new, "prediction", scale="original") for each in (loaded, fit))
    assert_allclose(found[:, :4].to_numpy(), right[:, :4].to_numpy(), rtol=1e-10)


def places(value):
    """Each container and key in a document, following only the first item of a list."""
    keys = (
        value if isinstance(value, dict) else range(len(value))[:1] if type(value) is list else ()
    )
    for key in list(keys):
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("resealed", [False, True])
def test_any_damage_is_a_clear_error(tmp_path, resealed):
    """With a new checksum a change may be harmless, but it must never end in a traceback."""
    fields, path, refused, tried = json.loads(FIXTURE.read_text("utf-8")), tmp_path / "m", 0, 0
    for holder, key in places(fields):
        before = copy.copy(holder)
        for change in ("remove", None, "text", 7, [], {"a": 1}):
            if change == "remove":
                del holder[key]
            else:
                holder[key] = change
            if holder != before:
                content = {name: each for name, each in fields.items() if name != "sha256"}
                seal = {"sha256": checksum(content)} if resealed else {}
                path.write_text(json.dumps({**fields, **seal}))
                tried += 1
                try:
                    str(sw.load(path))
                except sw.DataError as error:
                    refused += str(path) in str(error)
            holder.clear()
            (holder.update if isinstance(holder, dict) else holder.extend)(before)
    assert refused > 0.8 * tried > 200 if resealed else refused == tried


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text.replace(b'"version": 1', b'"version": 3'), "version 3, which is newer"),
        (lambda text: text.replace(b'"school"', b'"schooI"'), "edited"),
        (lambda text: text.replace(b'"shift"', b'"shifts"'), "'moments.shift' is missing"),
        (lambda text: b"", "not a saved"),
        (lambda text: b"x,y\n1,2\n", "not a saved"),
        (lambda text: b'{"terms": []}', "not a saved"),
        (lambda text: b'{"a":' * 100_000, "not a saved"),
        (lambda text: pickle.dumps({"{": 1}), "not a saved"),
    ],
)
def test_what_each_fault_is_called(tmp_path, change, words):
    (tmp_path / "model.json").write_bytes(change(FIXTURE.read_bytes()))
    with pytest.raises(sw.DataError, match=words):
        sw.load(tmp_path / "model.json")


def test_layout_does_not_matter(tmp_path):
    text = json.dumps(json.loads(FIXTURE.read_text("utf-8")), indent=8, sort_keys=True)
    (tmp_path / "model.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert str(sw.load(tmp_path / "model.json")) == str(sw.load(FIXTURE))


def test_a_note_that_is_no_longer_known_keeps_its_text(tmp_path):
    fields = json.loads(FIXTURE.read_text("utf-8"))
    del fields["sha256"]
    fields["notes"] = [{"code": "reader.retired", "values": {}, "text": "Once said."}]
    (tmp_path / "model.json").write_text(json.dumps({**fields, "sha256": checksum(fields)}))
    assert "Once said." in sw.load(tmp_path / "model.json").notes


def test_bad_paths(tmp_path):
    for path in (tmp_path, tmp_path / "absent" / "model.json", None):
        for use in (sw.load, sw.load(FIXTURE).save):
            with pytest.raises(sw.SlopewiseError):
                use(path)
    assert not list(tmp_path.iterdir())
