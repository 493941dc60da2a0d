"""Reranking, in the shapes that Cohere's, Jina's, RAGFlow's and Text Embeddings Inference's clients use."""

import math
from typing import Any, Literal
from uuid import uuid4

import numpy as np
from fastapi import FastAPI, HTTPException, Request
from pydantic import BaseModel, Field, PositiveInt

from samesense.errors import quote
from samesense.matching.rules import NEARLY_ONE
from samesense.server.schemas import MOST_ITEMS, check_work
from samesense.server.served import Loaded, Served
from samesense.server.workers import Workers
from samesense.tables.cells import as_text
from samesense.tables.inputs import plain_texts
from samesense.tables.table import LONGEST_TEXT

Document = dict[str, Any]


class RerankRequest(BaseModel):
    query: str
    documents: list[str | Document] = Field(max_length=MOST_ITEMS)
    top_n: PositiveInt | None = None
    rank_fields: list[str] | None = Field(None, description='The keys of a document to read; by default "text".')
    return_documents: bool | None = None
    model: str | None = Field(None, description="Ignored: a server holds one model.")


class RerankResult(BaseModel):
    index: int
    relevance_score: float
    document: Document | None = None


class Usage(BaseModel):
    total_tokens: int = Field(description="The words that were compared, with the query's counted for each document.")


class RerankReply(BaseModel):
    id: str
    model: str
    results: list[RerankResult]
    usage: Usage


class TextsRequest(BaseModel):
    """Text Embeddings Inference's."""

    query: str
    texts: list[str] = Field(max_length=MOST_ITEMS)
    truncate: bool | None = None
    truncation_direction: Literal["right", "Right", "left", "Left"] = "right"
    raw_scores: bool = False
    return_text: bool = False


class TextResult(BaseModel):
    index: int
    score: float
    text: str | None = None


def add_rerank_routes(app: FastAPI, served: Served, workers: Workers) -> None:
    @app.post("/v1/rerank", response_model_exclude_none=True)
    @app.post("/v2/rerank", response_model_exclude_none=True)
    async def rerank(request: RerankRequest, connection: Request) -> RerankReply:
        """A long query or document is cut."""
        loaded = served.current
        documents = [{"text": given} if isinstance(given, str) else given for given in request.documents]
        whole = [_text_of(given, request.rank_fields or ["text"], at) for at, given in enumerate(request.documents)]
        query, *texts = (text[:LONGEST_TEXT] for text in (request.query, *whole))
        check_work((query, text) for text in texts)

        def job() -> tuple[list[tuple[int, float]], int]:
            ranked, words = _ranked(loaded, query, texts), loaded.segmenter.words
            return ranked, len(words(query)) * len(texts) + sum(len(words(text)) for text in texts)

        ranked, word_count = await workers.run(connection, job)
        results = [
            RerankResult(
                index=at,
                relevance_score=score,
                document={"text": whole[at]} | documents[at] if request.return_documents else None,
            )
            for at, score in ranked[: request.top_n]
        ]
        name = loaded.matcher.saved.net if loaded.matcher else "faq"
        return RerankReply(id=str(uuid4()), model=name, results=results, usage=Usage(total_tokens=word_count))

    @app.post("/rerank", response_model_exclude_none=True)
    async def either(request: RerankRequest | TextsRequest, connection: Request) -> RerankReply | list[TextResult]:
        """With `documents`, as /v1/rerank. With `texts`, as Text Embeddings Inference."""
        if isinstance(request, RerankRequest):
            return await rerank(request, connection)
        given, loaded = [request.query, *request.texts], served.current
        if not request.truncate and max(map(len, given)) > LONGEST_TEXT:
            raise HTTPException(413, f"a text may have {LONGEST_TEXT:,} characters; send truncate: true to cut it")
        kept = slice(LONGEST_TEXT) if request.truncation_direction.lower() == "right" else slice(-LONGEST_TEXT, None)
        query, *texts = (text[kept] for text in given)
        check_work((query, text) for text in texts)
        return [
            TextResult(
                index=at,
                score=_log_odds(score) if request.raw_scores else score,
                text=request.texts[at] if request.return_text else None,
            )
            for at, score in await workers.run(connection, lambda: _ranked(loaded, query, texts))
        ]


def _text_of(document: str | Document, fields: list[str], index: int) -> str:
    if isinstance(document, str):
        return document
    if not document.keys() & set(fields):
        raise HTTPException(422, f"documents.{index}: has no {quote(fields[0])}; name its keys in rank_fields")
    return "\n".join(as_text(document[name]) for name in fields if document.get(name) is not None)


def _ranked(loaded: Loaded, query: str, texts: list[str]) -> list[tuple[int, float]]:
    """Each text's index and its score from 0 to 1, best first."""
    if loaded.matcher:
        return [(hit.index, loaded.matcher.normalized(hit.score)) for hit in loaded.matcher.rank(query, texts)]
    assert loaded.faq
    scores = loaded.faq.similarities(plain_texts([query], "the query", {})[0], plain_texts(texts, "the text", {}))
    return [(at, float(scores[at])) for at in np.argsort(-scores, kind="stable").tolist()]


def _log_odds(score: float) -> float:
    inside = min(max(score, 1 - NEARLY_ONE), NEARLY_ONE)
    return math.log(inside / (1 - inside))
