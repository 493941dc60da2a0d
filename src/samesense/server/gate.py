"""What stands before every route: the checks of host, site and key, the limit on bodies, and the metrics."""

import re
import secrets
import time
from collections.abc import Sequence
from ipaddress import ip_address

from prometheus_client import CollectorRegistry, Counter, Histogram
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from samesense.errors import InputError, quote
from samesense.server.schemas import MOST_BYTES, MOST_RERANK_BYTES

_OPEN_PATHS = frozenset({"/", "/page.js", "/common.js", "/page.css", "/health"})
_ORIGIN = re.compile(r"\*|[a-z][a-z+-]*://[\w.:\[\]-]+", re.ASCII)
_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def as_origin(given: str) -> str:
    origin = given.lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise InputError(f"--allow-origin is {quote(given)}; give a site with no path, like https://help.example.com")
    return origin


class Gate:
    def __init__(self, app: ASGIApp, api_key: str | None, origins: Sequence[str], registry: CollectorRegistry) -> None:
        self.app, self.api_key, self.origins = app, api_key, origins
        self.requests = Counter("samesense_requests", "Requests", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "samesense_request_seconds", "Time to reply", ["route"], registry=registry, buckets=_BUCKETS
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started, status, received = time.perf_counter(), 500, 0
        most_bytes = MOST_RERANK_BYTES if scope["path"].endswith("/rerank") else MOST_BYTES

        async def counting_receive() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > most_bytes:
                raise HTTPException(413, _too_large(most_bytes))
            return message

        async def noting_send(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await (self._refusal(scope, most_bytes) or self.app)(scope, counting_receive, noting_send)
        finally:
            route = getattr(scope.get("route"), "path", "other")  # never the path itself, which a caller chooses
            self.requests.labels(route, status).inc()
            self.seconds.labels(route).observe(time.perf_counter() - started)

    def _refusal(self, scope: Scope, most_bytes: int) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self.api_key is None:
            # A web page can point a name of its own at 127.0.0.1, and so reach a server that has no key.
            host = headers.get("host", "localhost")
            if not is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0]):
                return JSONResponse({"detail": "without an API key, this server answers to localhost only"}, 403)
            if scope["method"] == "POST" and self._is_from_another_site(headers):
                return JSONResponse({"detail": "another site may not post here, unless --allow-origin names it"}, 403)
        elif scope["path"] not in _OPEN_PATHS:
            scheme, _, key = headers.get("authorization", "").partition(" ")
            has_key = scheme.lower() == "bearer" and bool(key)
            if not (has_key and secrets.compare_digest(key.encode("latin-1"), self.api_key.encode())):
                return _key_refusal(scope["path"], has_key=has_key)
        length = headers.get("content-length", "")
        is_too_large = length.isdecimal() and int(length) > most_bytes
        return JSONResponse({"detail": _too_large(most_bytes)}, 413) if is_too_large else None

    def _is_from_another_site(self, headers: Headers) -> bool:
        """A browser names the page's origin in every POST. A proxy may have changed the host."""
        origin = headers.get("origin")
        if origin is None or origin in self.origins or "*" in self.origins:
            return False
        return headers.get("sec-fetch-site") != "same-origin" and origin.partition("://")[2] != headers.get("host")


def _key_refusal(path: str, *, has_key: bool) -> JSONResponse:
    detail = "the API key is wrong" if has_key else "send the API key in the header Authorization: Bearer KEY"
    if path == "/retrieval":  # Dify takes any other status as a sign that the key works
        return JSONResponse({"error_code": 1002 if has_key else 1001, "error_msg": detail}, 403)
    return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})


def _too_large(most_bytes: int) -> str:
    return f"a request body may have at most {most_bytes:,} bytes; send fewer texts at a time"
