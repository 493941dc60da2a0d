"""What the service and the review page share: error replies, and a page with its files."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from samesense.errors import InputError
from samesense.store import own_version

_MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}


def base_app(page: str, lifespan: Callable[[FastAPI], AbstractAsyncContextManager[None]] | None = None) -> FastAPI:
    # FastAPI's documentation pages load scripts from elsewhere, so only /openapi.json is served.
    app = FastAPI(title="samesense", version=own_version(), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.exception_handler(InputError)(_bad_input)
    app.exception_handler(RequestValidationError)(_bad_request)
    _add_file(app, "/", f"{page}.html")
    for name in (f"{page}.js", "common.js", "page.css"):
        _add_file(app, f"/{name}", name)
    return app


def _add_file(app: FastAPI, path: str, name: str) -> None:
    content = (files(__package__) / "static" / name).read_bytes()

    @app.get(path, include_in_schema=False)
    async def file() -> Response:
        return Response(content, media_type=_MEDIA_TYPES[name.partition(".")[2]], headers=_PAGE_HEADERS)


async def _bad_input(_: Request, error: InputError) -> Response:
    return JSONResponse({"detail": str(error)}, 400)


async def _bad_request(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own reply would echo the whole input."""
    problems = [f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors()[:3]]
    return JSONResponse({"detail": "; ".join(problems)}, 422)
