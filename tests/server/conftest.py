import socket
import threading
from contextlib import ExitStack

import httpx
import pytest
from toys import SHEET

from samesense import Faq
from samesense.server import routes
from samesense.server.listener import http_server


@pytest.fixture
def faq_folder(tmp_path):
    Faq.build(SHEET, encoder=None).save(tmp_path / "faq")
    return tmp_path / "faq"


@pytest.fixture
def start(monkeypatch):
    """Serve a folder on a free loopback port, and return a client for it."""
    monkeypatch.setattr(routes, "RELOAD_SECONDS", 0.02)
    with ExitStack() as stack:

        def start(folder=None, app=None, **options):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = http_server(app or routes.create_app(folder, **options))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return stack.enter_context(
                httpx.Client(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", trust_env=False)
            )

        yield start
