"""What stands before every route: the host and key checks, the limit on bodies, and the metrics."""

import secrets
import time
from ipaddress import ip_address

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from samesense.server.schemas import MOST_BYTES

_OPEN_PATHS = frozenset({"/", "/page.js", "/page.css", "/health"})
_TOO_LARGE = f"a request body may have at most {MOST_BYTES:,} bytes; send fewer texts at a time"
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Gate:
    def __init__(self, app: ASGIApp, api_key: str | None, registry: CollectorRegistry) -> None:
        self.app, self.api_key = app, api_key
        self.requests = Counter("samesense_requests", "Requests", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "samesense_request_seconds", "Time to reply", ["route"], registry=registry, buckets=_BUCKETS
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status, received = time.perf_counter(), 500, 0

        async def counting_receive() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def noting_send(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await (self._refusal(scope) or self.app)(scope, counting_receive, noting_send)
        finally:
            route = getattr(scope.get("route"), "path", "other")  # never the path itself, which a caller chooses
            self.requests.labels(route, status).inc()
            self.seconds.labels(route).observe(time.perf_counter() - started)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self.api_key is None:
            # A web page can point a name of its own at 127.0.0.1, and so reach a server that has no key.
            host = headers.get("host", "localhost")
            if not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
                return JSONResponse({"detail": "without an API key, this server answers to localhost only"}, 403)
        elif scope["path"] not in _OPEN_PATHS:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(key.encode("latin-1"), self.api_key.encode()):
                detail = {"detail": "send the API key in the header Authorization: Bearer KEY"}
                return JSONResponse(detail, 401, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        return JSONResponse({"detail": _TOO_LARGE}, 413) if length.isdecimal() and int(length) > MOST_BYTES else None
