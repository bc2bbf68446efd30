import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.browser import browser, visit  # noqa: F401

CHECKOUT = Path(__file__).resolve().parents[1]

# Tests compare results to the last bit, so they must not race a compiler in the background.
os.environ.setdefault("SLOPEWISE_KERNELS", "wait")


@pytest.fixture(scope="session")
def examples():
    return CHECKOUT / "examples"


@pytest.fixture(scope="session")
def nist():
    """The folder of NIST's reference data sets, which is kept beside the checkout."""
    folder = CHECKOUT.parent / "shared" / "nist"
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"The NIST reference data sets are not in {folder}")
    return folder


@pytest.fixture(scope="session")
def run():
    """Run the command in this process: run("fit", path, "y ~ x", input=...) gives click's Result.

    An exception that would have shown the user a traceback fails the test.
    """
    from slopewise.cli.main import main

    def invoke(*arguments, **options):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, words, catch_exceptions=False, **options)

    return invoke


@pytest.fixture(params=["interpreted", "compiled"])
def mode(request, monkeypatch):
    """Run every kernel as plain Python, or every kernel compiled."""
    monkeypatch.setenv("SLOPEWISE_KERNELS", request.param)


@pytest.fixture(autouse=True)
def english_afterwards():
    """An example may set the language, which must not reach the next test."""
    yield
    from slopewise import set_language

    set_language("en")
