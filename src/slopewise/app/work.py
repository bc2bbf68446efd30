"""The slow work of one tab. It has its own thread, so that the page goes on answering."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from slopewise.app.analysis import Analysis
from slopewise.app.examples import EXAMPLES, example_file
from slopewise.app.sources import File, Grid
from slopewise.app.study import Study, Viewing
from slopewise.app.table import Sheet, prepared, read
from slopewise.typing import Lang

Made = TypeVar("Made")


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._latest: dict[str, tuple[Any, Any]] = {}

    async def run(self, work: Callable[..., Made], *arguments: Any) -> Made:
        return await asyncio.wrap_future(self._thread.submit(work, *arguments))

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._latest.clear()

    def analysis(self, study: Study, lang: Lang) -> Analysis:
        """Each stage is done again only if what it depends on has changed."""
        source, sheet = study.source, Sheet()
        if isinstance(source, File | Grid):
            key: Any = (source, study.reading, lang)
            plain = self._kept("read", key, lambda: read(source, study.reading, lang))
            key = (plain, study.edits, study.scales, study.filters)
            sheet = self._kept("prepared", key, lambda: prepared(plain, study, lang))
        return self._kept("analysis", (study, lang), lambda: Analysis(study, sheet, lang))

    def _kept(self, stage: str, key: Any, make: Callable[[], Made]) -> Made:
        if stage not in self._latest or self._latest[stage][0] != key:
            self._latest[stage] = key, make()
        return self._latest[stage][1]


@cache
def warm_up() -> None:
    """Load the library and its fonts while the user is still choosing data."""
    analysis = Analysis(EXAMPLES["dose"], read(example_file("dose"), {}, "en"), "en")
    analysis.findings.to_html()
    analysis.saved("plot", "svg", Viewing())
