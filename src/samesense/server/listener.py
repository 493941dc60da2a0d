"""Serving on a socket."""

import logging
import socket
from pathlib import Path

import uvicorn

from samesense.errors import InputError
from samesense.server.gate import is_loopback
from samesense.server.routes import create_app

KEY_VARIABLE = "SAMESENSE_API_KEY"
_MOST_CONNECTIONS = 1024
log = logging.getLogger(__name__)


def serve(folder: Path, host: str, port: int, api_key: str | None, threads: int | None) -> None:
    api_key = (api_key or "").strip() or None
    if api_key is None and not is_loopback(host):
        raise InputError(f"--host {host} would let others in; set {KEY_VARIABLE} to a secret that clients must send")
    app = create_app(folder, api_key=api_key, threads=threads)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port} ({error}); choose another --host or --port") from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an ACK
        log.info("serving %s at http://%s:%d", folder, f"[{host}]" if ":" in host else host, listener.getsockname()[1])
        config = uvicorn.Config(app, log_level="warning", access_log=False, limit_concurrency=_MOST_CONNECTIONS)
        uvicorn.Server(config).run([listener])
