"""Tiny models in the layouts that the hub has, and a hub on loopback."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest


@pytest.fixture
def sentence_model(encoder, tmp_path):
    """The tiny encoder with sentence-transformers' files around it."""

    def make(name="model", pooling="cls_token", modules=(), **settings):
        folder = shutil.copytree(encoder, tmp_path / name)
        kinds = {"Transformer": "", "Pooling": "1_Pooling"} | {kind: f"2_{kind}" for kind in modules}
        listed = [{"type": f"sentence_transformers.models.{kind}", "path": path} for kind, path in kinds.items()]
        (folder / "modules.json").write_text(json.dumps(listed))
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling/config.json").write_text(json.dumps({f"pooling_mode_{pooling}": True}))
        if settings:
            (folder / "config_sentence_transformers.json").write_text(json.dumps(settings))
        return folder

    return make


class Hub(ThreadingHTTPServer):
    """Serves folders as the revisions of owner/model."""

    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.home, self.revisions, self.requests = home, {}, []
        self.dropped, self.is_gated = set(), False

    def run(self, program):
        """In a process of its own, since the hub's library reads its variables once."""
        environment = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}", "HF_HOME": str(self.home)}
        start = "import time; time.sleep = lambda seconds: None\n"  # between the library's retries
        return subprocess.run([sys.executable, "-c", start + program], env=environment, capture_output=True, text=True)


class HubHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        _, _, rest = path.partition("owner/model")
        _, _, revision, *file = (rest or "/revision/main").split("/")
        commits = {name: hashlib.sha1(name.encode()).hexdigest() for name in hub.revisions}
        revision = next((name for name, commit in commits.items() if revision in (name, commit)), None)
        if revision is None:
            return self.reply(404, b"", {"X-Error-Code": "RevisionNotFound"})
        folder, name = hub.revisions[revision], "/".join(file)
        if path.startswith("/api/"):
            files = [{"rfilename": str(file.relative_to(folder))} for file in folder.rglob("*.*")]
            return self.reply(
                200, json.dumps({"id": "owner/model", "sha": commits[revision], "siblings": files}).encode()
            )
        if hub.is_gated:
            return self.reply(401, b"", {"X-Error-Code": "GatedRepo"})
        if name in hub.dropped:
            return self.connection.close()
        if not (folder / name).is_file():
            return self.reply(404, b"", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commits[revision]})
        content = (folder / name).read_bytes()
        return self.reply(200, content, {"X-Repo-Commit": commits[revision], "ETag": hashlib.sha1(content).hexdigest()})

    do_HEAD = do_GET

    def reply(self, status, content, headers=()):
        self.send_response(status)
        for name, value in {**dict(headers), "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path):
    with Hub(tmp_path / "home") as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
