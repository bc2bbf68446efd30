"""The app as a user starts it, and a driver for its page."""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

pytest.importorskip("shiny")


@dataclass
class Running:
    process: subprocess.Popen
    address: str
    temporary: Path

    def files(self):
        return [path for path in self.temporary.rglob("*") if path.is_file()]


@pytest.fixture(scope="session")
def start_app(tmp_path_factory):
    @contextmanager
    def start(*arguments):
        temporary = tmp_path_factory.mktemp("app")
        command = [sys.executable, "-m", "slopewise", "app", "--no-browser", *map(str, arguments)]
        settings = os.environ | {"TMPDIR": str(temporary), "SLOPEWISE_KERNELS": "interpreted"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=settings) as process:
            try:
                yield Running(process, process.stdout.readline().strip(), temporary)
            finally:
                process.terminate()

    return start


@pytest.fixture(scope="session")
def app(start_app):
    with start_app() as running:
        yield running


class Driver:
    """Each step waits until the page has its results."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def settle(self):
        self.page.wait_for_selector("body:not(.uploading) #app:not([data-busy])")

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()
        self.settle()

    def tab(self, name):
        self.page.click(f"#tab-{name}")
        self.settle()

    def enter(self, label, text):
        box = self.page.get_by_label(label, exact=True)
        box.fill(text)
        box.press("Enter")
        self.settle()

    def choose(self, label, value):
        self.page.get_by_role("combobox", name=label).first.select_option(value)
        self.settle()

    def tick(self, group, *names):
        for name in names:
            boxes = self.page.get_by_role("group", name=group, exact=True)
            boxes.get_by_label(name, exact=True).click()
            self.settle()

    def unfold(self, title):
        self.page.locator("summary", has_text=title).click()

    def open(self, path):
        self.page.set_input_files("#file", path)
        self.page.wait_for_selector("#tab-data")
        self.settle()

    def text(self, selector):
        return self.page.inner_text(selector)

    @property
    def formula(self):
        return self.page.input_value("#formula")

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.click(f'[data-download="{name}"]')
        started.value.save_as(path := self.folder / started.value.suggested_filename)
        return path


@pytest.fixture
def open_app(browser, app, tmp_path):
    """Opens a tab. A console error, or a request to anything but the app, fails the test."""
    contexts, faults = [], []

    def open_tab(locale="en-US", width=1280, address=app.address):
        size, allowed = {"width": width, "height": 800}, ["clipboard-read", "clipboard-write"]
        contexts.append(browser.new_context(locale=locale, viewport=size, permissions=allowed))
        page, own = contexts[-1].new_page(), (address, "data:", "blob:")
        page.on("console", lambda log: log.type == "error" and faults.append(log.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(address)
        (driver := Driver(page, tmp_path)).settle()
        return driver

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []
