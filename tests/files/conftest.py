import pytest

from slopewise.sources.files.formats import lines, store, text


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture(params=["csv module", "polars"])
def each_parser(request, monkeypatch):
    """Run a test once with each of the two parsers of delimited text."""
    if request.param == "csv module":
        monkeypatch.setattr(text, "parse_plain", lambda *_: None)


@pytest.fixture
def streamed(monkeypatch):
    """Shrink every threshold, so that a file of a few hundred kilobytes counts as large."""
    monkeypatch.setattr(store, "KEPT_BYTES", 0)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 1 << 15)
    monkeypatch.setattr(text, "HEAD_BYTES", 1 << 11)
    monkeypatch.setattr(lines, "PROBE_BYTES", 1 << 8)
