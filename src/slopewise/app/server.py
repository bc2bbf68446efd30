"""The web server: Shiny for the page, and two routes for files going in and out."""

import secrets
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import uvicorn
from shiny import App, Inputs, Outputs, Session
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from slopewise import OptionError, SlopewiseError, scratch
from slopewise.app.guard import guarded
from slopewise.app.session import Tab
from slopewise.app.sources import MOST_BYTES, MOST_MEGABYTES, File
from slopewise.app.views.export import FILES
from slopewise.app.views.page import shell
from slopewise.app.words import listen_for_notes, message_of, words
from slopewise.language.catalogue import prefer
from slopewise.typing import Lang

LOOPBACK = "127.0.0.1"
DOWNLOADS = {"data", *(f"{name}.{suffix}" for name in FILES for suffix in FILES[name])}


def serve(file: File | None, port: int, lang: Lang | None, announce: Callable[[str], None]) -> None:
    """Run until the process is stopped. Port 0 takes any that is free."""
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError:
        raise OptionError("app.port_taken", port=str(port)) from None
    host, token = f"{LOOPBACK}:{listener.getsockname()[1]}", secrets.token_urlsafe(24)
    listen_for_notes()
    prefer("in_app")
    with listener, scratch.folder() as folder:
        tempfile.tempdir = str(folder)  # so that Shiny's own folders are removed with ours
        app = guarded(Starlette(routes=[Mount(f"/{token}", _app(file, lang))]), host, token)
        # With no pings, a page is still there after the computer has slept.
        config = uvicorn.Config(app, log_level="error", lifespan="off", ws_ping_interval=None)
        config.load()
        announce(f"http://{host}/{token}/")
        uvicorn.Server(config).run([listener])


def _app(file: File | None, lang: Lang | None) -> ASGIApp:
    tabs: dict[str, Tab] = {}

    def connect(input: Inputs, output: Outputs, session: Session) -> None:
        tabs[session.id] = Tab(session, file, lang)
        session.on_ended(lambda: tabs.pop(session.id).close())

    async def upload(request: Request) -> Response:
        if (tab := tabs.get(request.path_params["tab"])) is None:
            return Response(status_code=404)
        if int(request.headers.get("content-length", MOST_BYTES + 1)) > MOST_BYTES:
            return PlainTextResponse(words(tab.view.lang, "too_large", most=MOST_MEGABYTES), 413)
        try:
            contents = await request.body()
        except ClientDisconnect:
            return Response(status_code=400)
        name = request.query_params.get("name")
        tab.open(File(name or "pasted.txt", contents, is_users=bool(name)))
        return Response(status_code=204)

    async def download(request: Request) -> Response:
        tab = tabs.get(request.path_params["tab"])
        if tab is None or request.path_params["name"] not in DOWNLOADS:
            return Response(status_code=404)
        try:
            name, contents = await tab.download(request.path_params["name"])
        except SlopewiseError as error:
            return PlainTextResponse(message_of(error, tab.view.lang), 422)
        headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name, '')}"}
        return Response(contents, headers=headers, media_type="application/octet-stream")

    page = App(shell(), connect, static_assets={"/static": Path(__file__).with_name("static")})
    return Starlette(
        routes=[
            Route("/upload/{tab}", upload, methods=["POST"]),
            Route("/download/{tab}/{name}", download),
            Mount("/", page),
        ]
    )
