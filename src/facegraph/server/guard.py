"""What a request must pass before any of its body is read: the token, the size limit and the queue."""

import os
import secrets
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facegraph.server.responses import refusal

MAX_REQUEST_BYTES = 32 * 2**20  # Twice that for a pair of photos.
MAX_PHOTO_BYTES = MAX_REQUEST_BYTES - 4096  # The rest frames the upload.
MAX_REQUESTS = 64

_PAIR_ROUTES = ("/api/verify", "/api/explain")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware. A FastAPI dependency would run only after a stranger's upload had been taken in."""

    def __init__(self, app: ASGIApp, tokens: Iterable[str]) -> None:
        self._app = app
        self._tokens = [os.fsencode(token) for token in tokens if token]
        self._requests = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] != "http" or scope["path"].split("/")[1:2] != ["api"]:
            await self._app(scope, receive, send_with_headers)
        elif response := self._refuse(Headers(scope=scope), limit := _limit(scope["path"])):
            await response(scope, receive, send_with_headers)
        else:
            self._requests += 1
            try:
                await self._app(scope, _limited(receive, limit), send_with_headers)
            finally:
                self._requests -= 1

    def _refuse(self, headers: Headers, limit: int) -> Response | None:
        scheme, _, offered = headers.get("authorization", "").encode("latin-1").partition(b" ")
        is_known = any(secrets.compare_digest(offered.strip(), token) for token in self._tokens)
        if scheme.lower() != b"bearer" or not is_known:
            cause = "Send the server's token as the header 'Authorization: Bearer TOKEN'."
            return refusal(401, cause, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > limit:
            return refusal(413, _too_large(limit))
        if self._requests >= MAX_REQUESTS:
            cause = f"The server is busy with {MAX_REQUESTS} requests. Try again in a moment."
            return refusal(503, cause, {"Retry-After": "1"})
        return None


def _limit(path: str) -> int:
    return MAX_REQUEST_BYTES * (2 if path in _PAIR_ROUTES else 1)


def _too_large(limit: int) -> str:
    return f"This request may hold at most {limit // 2**20} MiB."


def _limited(receive: Receive, limit: int) -> Receive:
    """Count the body as it comes, since a chunked one does not state its length."""
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return receive_within_limit
