"""One tab of the browser: its controls change a `Screen`, and the page is drawn from that."""

import asyncio
import logging
from dataclasses import replace
from inspect import signature
from typing import Any, cast

from shiny import Session, reactive, render

from slopewise import SlopewiseError
from slopewise.app.actions import ACTIONS, toggled
from slopewise.app.analysis import Analysis
from slopewise.app.history import History
from slopewise.app.screen import Screen
from slopewise.app.sources import File, Grid, TypedSums
from slopewise.app.study import Study, Viewing
from slopewise.app.table import Sheet, data_bytes, data_file
from slopewise.app.views.page import page_view, tabs_of
from slopewise.app.views.parts import PARTS, part_html
from slopewise.app.words import message_of, words
from slopewise.app.work import Worker, warm_up
from slopewise.language.catalogue import languages
from slopewise.typing import Lang


class Tab:
    def __init__(self, session: Session, file: File | None, lang: Lang | None) -> None:
        self.screen, self._worker = Screen(), Worker()
        self._tasks: set[asyncio.Task[None]] = set()
        self._turn = 0  # counts the changes, so that work for an earlier one can be dropped
        self._drawn: reactive.Value[Screen] = reactive.value()

        @session.output(suspend_when_hidden=False)
        @render.text  # app.js takes the text as HTML
        def page() -> str:
            return page_view(self._drawn()).get_html_string()

        @reactive.effect
        @reactive.event(session.input.languages)
        def start() -> None:
            spoken = [name.partition("-")[0] for name in session.input.languages()]
            known = next((name for name in spoken if name in languages()), "en")
            view = Viewing(lang or cast(Lang, known), "data" if file else "start")
            self._change(History(Study(file)), view)
            self._spawn(self._worker.run(warm_up))

        @reactive.effect
        @reactive.event(session.input.action)
        def act() -> None:
            self.act(**session.input.action())

    @property
    def view(self) -> Viewing:
        return self.screen.view

    def close(self) -> None:
        self._turn += 1
        self._worker.close()

    def open(self, file: File) -> None:
        self._change(self.screen.history.then(Study(file)), self._view_of_new("data"))

    def act(self, action: str, **sent: Any) -> None:
        history, view = self.screen.history, self.view
        if action == "view":
            view = replace(view, **{sent["name"]: sent["value"]})
        elif action == "at":
            view = replace(view, at=sent["shown"] | view.at | {sent["name"]: sent["value"]})
        elif action == "question":
            view = view.asking(**sent)
        elif action == "tested":
            view = replace(view, tested=toggled(view.tested, sent["name"], sent["value"]))
        elif action in ("undo", "redo"):
            history = history.undone() if action == "undo" else history.redone()
            view = replace(view, tab="") if view.tab == "start" else view  # show what came back
        else:
            if "columns" in signature(ACTIONS[action]).parameters:
                sent["columns"] = self.screen.data.columns
            try:
                history = history.then(ACTIONS[action](history.now, **sent))
            except SlopewiseError as error:
                self._show(faults=self._lasting_faults() | {action: message_of(error, view.lang)})
                return
            if view.tab == "start":
                view = self._view_of_new("findings" if action == "example" else "data")
        self._change(history, view)

    async def download(self, name: str) -> tuple[str, bytes]:
        study, view = self.screen.study, self.view

        def make() -> tuple[str, bytes]:
            analysis = self._worker.analysis(study, view.lang)
            if name == "data":
                return data_file(study, analysis.sheet).name, data_bytes(study, analysis.sheet)
            document, _, suffix = name.partition(".")
            return name, analysis.saved(document, suffix, view)

        return await self._worker.run(make)

    def _view_of_new(self, tab: str) -> Viewing:
        return Viewing(self.view.lang, tab, style=self.view.style)

    def _lasting_faults(self) -> dict[str, str]:
        return {k: v for k, v in self.screen.faults.items() if k in ("fit", "options")}

    def _change(self, history: History, view: Viewing) -> None:
        """Show the new choices at once, and their results as they come."""
        old, source = self.screen, history.now.source
        if view.tab not in tabs_of(history.now):
            view = replace(view, tab=tabs_of(history.now)[0])
        is_typed = isinstance(source, Grid | TypedSums) and type(source) is type(old.study.source)
        is_same_data = is_typed or source is old.study.source
        wanted = PARTS.get(view.tab, ())
        self._turn += 1
        self._show(
            history=history,
            view=view,
            sheet=old.sheet if is_same_data else None,
            parts={k: v for k, v in old.parts.items() if k in wanted and is_same_data},
            pending=frozenset(["sheet", *wanted]),
            faults=self._lasting_faults() if is_same_data else {},
        )
        self._spawn(self._refresh(self._turn))

    async def _refresh(self, turn: int) -> None:
        study, view = self.screen.study, self.view
        if turn != self._turn:
            return
        try:
            analysis = await self._worker.run(self._worker.analysis, study, view.lang)
            if turn != self._turn or self._chose_obvious_model(analysis.sheet):
                return
            if analysis.sheet is not self.screen.sheet:
                self._show(sheet=analysis.sheet)
            faults = await self._worker.run(_faults_of, analysis)
            for name in PARTS.get(view.tab, ()):
                if turn != self._turn:
                    return
                html = await self._worker.run(part_html, name, analysis, view, bool(faults))
                if turn == self._turn:
                    parts, pending = self.screen.parts, self.screen.pending - {name, "sheet"}
                    self._show(parts={**parts, name: html}, pending=pending, faults=faults)
        except Exception as error:  # a bug must not cost the user their session
            logging.exception("slopewise app")
            fault = words(view.lang, "unexpected", reason=repr(error))
            if turn == self._turn:
                self._show(sheet=self.screen.data, parts={}, faults={"fit": fault})
        if turn == self._turn and self.screen.pending:
            self._show(pending=frozenset())

    def _chose_obvious_model(self, sheet: Sheet) -> bool:
        """With just two columns of numbers, the second is the response, as in `ols`."""
        study, names = self.screen.study, sheet.columns
        is_new = self.screen.sheet is None or not self.screen.sheet.columns
        if not is_new or study.model.response or [*map(sheet.is_number, names)] != [True, True]:
            return False
        model = replace(study.model, response=names[1], predictors=(names[0],))
        self._change(replace(self.screen.history, now=replace(study, model=model)), self.view)
        return True

    def _show(self, **changes: Any) -> None:
        self.screen = replace(self.screen, **changes)
        self._spawn(self._draw())

    async def _draw(self) -> None:
        async with reactive.lock():
            self._drawn.set(self.screen)
            await reactive.flush()

    def _spawn(self, work: Any) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)


def _faults_of(analysis: Analysis) -> dict[str, str]:
    try:
        if analysis.is_ready:
            analysis.fit  # noqa: B018
    except SlopewiseError as error:
        place = "options" if analysis.fits_without_options() else "fit"
        return {place: message_of(error, analysis.lang)}
    return {}
