"""Data stays on the machine, with its own tab, and as text."""

from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from slopewise.app.sources import MOST_BYTES

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Key": "c2xvcGV3aXNlIHRlc3RzIQ==",
    "Sec-WebSocket-Version": "13",
}


def status_of(address, headers, method="GET"):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc, timeout=20)
    try:
        connection.request(method, parts.path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.mark.parametrize(
    ("path", "headers", "usual"), [("", {}, 200), ("websocket/", UPGRADE, 101)]
)
def test_only_the_apps_own_page_is_answered(app, path, headers, usual):
    parts = urlsplit(app.address)
    origin = f"http://{parts.netloc}"
    assert parts.hostname == "127.0.0.1" and len(parts.path) > 30
    assert status_of(app.address + path, headers | {"Origin": origin}) == usual
    for wrong in (
        {"Host": f"other.example:{parts.port}"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert status_of(app.address + path, headers | wrong) == 403
    assert status_of(f"{origin}/{path}", headers) == 403
    assert status_of(f"{origin}/{'a' * 32}/{path}", headers) == 403


def test_names_stay_text_and_tabs_stay_apart(open_app, app, tmp_path):
    name = "<img src=x onerror=alert(1)>"
    rows = "".join(f"{i},<b>{i % 2}</b>,{i * i % 7}\n" for i in range(12))
    (path := tmp_path / "a&b [1].csv").write_text(f"{name},=1+1,y\n{rows}")
    first, second = open_app(), open_app()
    first.open(path)
    second.press("Dose and duration")
    first.choose("Response", "y")
    first.tick("Predictors (X)", name, "=1+1")
    for tab in ("data", "findings", "predict", "export", "tables"):
        first.tab(tab)
        assert name in first.text("section")
        assert not first.page.locator("img[src=x], .workspace b").count()
    first.press("Copy")
    first.page.wait_for_selector("text=Copied")
    assert "\n'=1+1[" in first.page.evaluate("navigator.clipboard.readText()")
    assert second.formula == "duration ~ dose" and name not in second.text("body")
    assert app.files() == []


def test_a_large_file_is_refused_before_it_is_sent(open_app, app, tmp_path):
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(MOST_BYTES + 1)
    user = open_app()
    user.page.set_input_files("#file", path)
    assert "slopewise report" in user.text(".fault")
    route = "upload/" + user.page.evaluate("Shiny.shinyapp.config.sessionId")
    assert status_of(app.address + route, {"Content-Length": MOST_BYTES + 1}, "POST") == 413


def test_the_command_opens_its_file_and_leaves_nothing_behind(start_app, open_app, examples):
    with start_app(examples / "dose-cp949.csv", "--lang", "ko") as app:
        user = open_app(address=app.address)
        assert "복용량" in user.formula and user.text("#tab-data") == "자료"
        app.process.terminate()
        app.process.wait(20)
        user.page.wait_for_selector(".stopped", state="visible")
        assert list(app.temporary.iterdir()) == []


def test_a_port_that_is_taken(app, run):
    result = run("app", "--no-browser", "--port", urlsplit(app.address).port)
    assert result.exit_code == 1 and "--port" in result.stderr
