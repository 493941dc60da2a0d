"""The FastAPI application."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, ProcessCollector, generate_latest
from starlette.middleware.cors import CORSMiddleware

from samesense.errors import InputError
from samesense.runtime.threads import usable_threads
from samesense.server import schemas
from samesense.server.base import base_app
from samesense.server.dify import add_retrieval
from samesense.server.faq_routes import add_faq_routes
from samesense.server.gate import Gate, as_origin
from samesense.server.matcher_routes import add_matcher_routes
from samesense.server.question_log import QuestionLog
from samesense.server.rerank import add_rerank_routes
from samesense.server.served import Served
from samesense.server.workers import Workers

RELOAD_SECONDS = 1.0


def create_app(
    folder: Path,
    *,
    api_key: str | None = None,
    threads: int | None = None,
    log: Path | None = None,
    fields: Sequence[str] = (),
    origins: Sequence[str] = (),
) -> FastAPI:
    """`fields` are the FAQ's columns that callers may see, and `origins` the sites whose pages may call."""
    origins = list(map(as_origin, origins))
    served, workers, registry = Served(folder, fields), Workers(usable_threads(threads)), CollectorRegistry()
    if log and served.current.faq is None:
        raise InputError(f"{folder}: holds a model, and --log keeps the questions of an FAQ; leave it out")

    async def watch() -> None:
        while True:
            await asyncio.sleep(RELOAD_SECONDS)
            await asyncio.to_thread(served.refresh)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        watcher = asyncio.create_task(watch())
        yield
        watcher.cancel()
        workers.pool.shutdown(wait=False, cancel_futures=True)

    app = base_app("page", lifespan)
    app.add_middleware(Gate, api_key=api_key, origins=origins, registry=registry)
    if origins:
        app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"], allow_headers=["*"])
    question_log = QuestionLog(log) if log else None
    add_faq_routes(app, served, workers, question_log, registry)
    add_retrieval(app, served, workers, question_log)
    add_matcher_routes(app, served, workers)
    add_rerank_routes(app, served, workers)
    _add_monitoring(app, served, workers, registry)
    return app


def _add_monitoring(app: FastAPI, served: Served, workers: Workers, registry: CollectorRegistry) -> None:
    ProcessCollector(registry=registry)
    waiting = Gauge("samesense_waiting", "Requests being scored or queued", registry=registry)
    waiting.set_function(lambda: workers.waiting)

    @app.get("/health", response_model_exclude_unset=True)
    async def health() -> schemas.Health:
        matcher, faq = served.current.matcher, served.current.faq
        task = matcher.task if matcher else None
        if faq:
            return schemas.Health(status="ok", kind="faq", task=task, entries=len(faq.entries), version=faq.version)
        return schemas.Health(status="ok", kind="model", task=task, entries=None)

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
