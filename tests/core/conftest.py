import pytest


@pytest.fixture(params=["interpreted", "compiled"])
def mode(request, monkeypatch):
    """Run every kernel as plain Python, or every kernel compiled."""
    monkeypatch.setenv("SLOPEWISE_KERNELS", request.param)
