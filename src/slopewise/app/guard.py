"""Let only the app's own page reach the app."""

from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose


def guarded(app: ASGIApp, host: str, token: str) -> ASGIApp:
    """The token keeps other programs out. Host and Origin keep out other sites in the browser."""
    policy = {
        "Content-Security-Policy": (
            f"default-src 'self'; connect-src 'self' ws://{host}; img-src 'self' data:; "
            "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'; form-action 'none'; "
            "base-uri 'none'"
        ),
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    def is_allowed(scope: Scope) -> bool:
        headers, first = Headers(scope=scope), scope["path"].lstrip("/").partition("/")[0]
        return (
            headers.getlist("host") == [host]
            and set(headers.getlist("origin")) <= {f"http://{host}"}
            and compare_digest(first.encode(), token.encode())
        )

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(policy)
            await send(message)

        refusal = PlainTextResponse("", 403) if scope["type"] == "http" else WebSocketClose()
        await (app if is_allowed(scope) else refusal)(scope, receive, send_with_policy)

    return guard
