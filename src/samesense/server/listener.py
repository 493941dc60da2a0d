"""Serving on a socket."""

import asyncio
import logging
import os
import socket

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from samesense.errors import InputError
from samesense.server.gate import is_loopback

KEY_VARIABLE = "SAMESENSE_API_KEY"
STALL_SECONDS = 15
_MOST_CONNECTIONS = 1024
_GRACE_SECONDS = 5  # for requests under way when the server is told to stop
log = logging.getLogger(__name__)


def checked_key(host: str) -> str | None:
    api_key = os.environ.get(KEY_VARIABLE, "").strip() or None
    if api_key is None and not is_loopback(host):
        raise InputError(f"--host {host} would let others in; set {KEY_VARIABLE} to a secret that clients must send")
    return api_key


def serve(app: ASGIApp, what: object, host: str, port: int) -> None:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port} ({error}); choose another --host or --port") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an ACK
        log.info("serving %s at http://%s:%d", what, f"[{host}]" if ":" in host else host, listener.getsockname()[1])
        http_server(app).run([listener])


def http_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_Impatient,
        log_level="warning",
        access_log=False,
        limit_concurrency=_MOST_CONNECTIONS,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)


class _Impatient(H11Protocol):
    """Drops a client that stalls in sending a request or in reading a reply. uvicorn would wait for ever."""

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_timer()

    def on_response_complete(self) -> None:
        self._restart_timer()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(STALL_SECONDS, self._drop_if_stalled)

    def _drop_if_stalled(self) -> None:
        has_whole_request = self.cycle and not self.cycle.more_body and not self.cycle.response_complete
        if has_whole_request and not self.flow.write_paused:  # the wait is the server's
            self._restart_timer()
        else:
            self.transport.abort()
