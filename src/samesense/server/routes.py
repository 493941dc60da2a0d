"""The FastAPI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from uuid import uuid4

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, ProcessCollector, generate_latest

from samesense.errors import InputError
from samesense.faq.model import Reply
from samesense.matching.alignment import Alignment
from samesense.matching.matcher import Matcher
from samesense.runtime.threads import usable_threads
from samesense.server import schemas
from samesense.server.gate import Gate
from samesense.server.served import Served
from samesense.server.workers import Workers

RELOAD_SECONDS = 1.0
_PAGE = {
    "/": ("page.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}


def create_app(folder: Path, *, api_key: str | None = None, threads: int | None = None) -> FastAPI:
    served, workers, registry = Served(folder), Workers(usable_threads(threads)), CollectorRegistry()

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

    # FastAPI's documentation pages load scripts from elsewhere, so only /openapi.json is served.
    app = FastAPI(title="samesense", version=version("samesense"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.add_middleware(Gate, api_key=api_key, registry=registry)
    app.exception_handler(InputError)(_bad_input)
    app.exception_handler(RequestValidationError)(_bad_request)
    _add_scoring(app, served, workers, Counter("samesense_questions", "Questions", ["outcome"], registry=registry))
    _add_monitoring(app, served, workers, registry)
    for path, (name, kind) in _PAGE.items():
        _add_file(app, path, (files(__package__) / name).read_bytes(), kind)
    return app


def _add_scoring(app: FastAPI, served: Served, workers: Workers, questions: Counter) -> None:
    def current_matcher() -> Matcher:
        if (matcher := served.current.matcher) is None:
            raise HTTPException(400, "this FAQ has no matcher; use /ask, or build it with --matcher")
        return matcher

    @app.post("/score")
    async def score(request: schemas.ScoreRequest, connection: Request) -> schemas.ScoreReply:
        """One score for each pair, in order."""
        matcher = current_matcher()
        schemas.check_work(request.pairs)
        scores = await workers.run(connection, lambda: matcher.score(request.pairs))
        predictions = matcher.decide(scores) if matcher.kind.predicts_labels else None
        return schemas.ScoreReply(scores=scores.tolist(), predictions=predictions)

    @app.post("/rank")
    async def rank(request: schemas.RankRequest, connection: Request) -> schemas.RankReply:
        """The candidates that best match the query, best first."""
        matcher = current_matcher()
        schemas.check_work((request.query, text) for text in request.candidates)
        return schemas.RankReply(
            hits=await workers.run(connection, lambda: matcher.rank(request.query, request.candidates, request.top))
        )

    @app.post("/v1/rerank", response_model_exclude_none=True)
    @app.post("/v2/rerank", response_model_exclude_none=True)
    async def rerank(request: schemas.RerankRequest, connection: Request) -> schemas.RerankReply:
        """Ranking, in the shape that Cohere's and Jina's clients use."""
        matcher = current_matcher()
        texts = [document if isinstance(document, str) else document.text for document in request.documents]
        schemas.check_work((request.query, text) for text in texts)
        results = [
            schemas.RerankResult(
                index=hit.index,
                relevance_score=matcher.normalized(hit.score),
                document=schemas.Document(text=hit.text) if request.return_documents else None,
            )
            for hit in await workers.run(connection, lambda: matcher.rank(request.query, texts, request.top_n))
        ]
        return schemas.RerankReply(id=str(uuid4()), model=matcher.saved.net, results=results)

    @app.post("/ask")
    async def ask(request: schemas.AskRequest, connection: Request) -> Reply:
        """An answer, or null, with the nearest entries."""
        if (faq := served.current.faq) is None:
            raise HTTPException(400, "this server holds a model, not an FAQ; use /score or /rank")
        reply = await workers.run(connection, lambda: faq.ask(request.question, request.top))
        questions.labels("declined" if reply.answer is None else "answered").inc()
        return reply

    @app.post("/align")
    async def align(request: schemas.AlignRequest, connection: Request) -> Alignment:
        """Which words of one text go with which of the other."""
        aligner = served.current.faq or current_matcher()
        return await workers.run(connection, lambda: aligner.align(request.left, request.right))


def _add_monitoring(app: FastAPI, served: Served, workers: Workers, registry: CollectorRegistry) -> None:
    ProcessCollector(registry=registry)
    Gauge("samesense_waiting", "Requests being scored or queued", registry=registry).set_function(
        lambda: workers.waiting
    )

    @app.get("/health")
    async def health() -> schemas.Health:
        matcher, faq = served.current.matcher, served.current.faq
        return schemas.Health(
            kind="faq" if faq else "model",
            task=matcher.task if matcher else None,
            entries=len(faq.entries) if faq else None,
        )

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """For Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def _add_file(app: FastAPI, path: str, content: bytes, kind: str) -> None:
    @app.get(path, include_in_schema=False)
    async def file() -> Response:
        return Response(content, media_type=kind, headers=_PAGE_HEADERS)


async def _bad_input(_: Request, error: InputError) -> Response:
    return JSONResponse({"detail": str(error)}, 400)


async def _bad_request(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own reply would echo the whole input."""
    problems = [f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors()[:3]]
    return JSONResponse({"detail": "; ".join(problems)}, 422)
