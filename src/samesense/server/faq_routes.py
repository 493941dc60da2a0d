"""The routes that ask an FAQ, and that say whether it helped."""

from dataclasses import replace

from fastapi import FastAPI, HTTPException, Request
from prometheus_client import CollectorRegistry, Counter

from samesense.errors import quote
from samesense.faq.replies import Reply, Suggestion
from samesense.server import schemas
from samesense.server.question_log import QuestionLog
from samesense.server.served import Served
from samesense.server.workers import Workers


def add_faq_routes(
    app: FastAPI, served: Served, workers: Workers, log: QuestionLog | None, registry: CollectorRegistry
) -> None:
    questions = Counter("samesense_questions", "Questions", ["outcome"], registry=registry)

    def public(suggestions: list[Suggestion]) -> list[Suggestion]:
        return [replace(near, fields=served.public(near.fields)) if near.fields else near for near in suggestions]

    @app.post("/ask")
    async def ask(request: schemas.AskRequest, connection: Request) -> Reply:
        """An answer, or null, with the nearest entries."""
        faq = served.faq(request.filter or ())
        reply = await workers.run(
            connection,
            lambda: faq.ask(request.question, request.top, filter=request.filter, min_score=request.min_score),
        )
        questions.labels("declined" if reply.answer is None else "answered").inc()
        if log:
            log.add_reply(request.question, reply)
        shown = public(reply.suggestions), public(reply.choices), served.public(reply.fields)
        return Reply(reply.answer, reply.id, reply.score, *shown)

    @app.post("/feedback")
    async def feedback(request: schemas.FeedbackRequest) -> dict[str, str]:
        """Notes in the log whether a reply helped. It changes nothing in the FAQ."""
        if log is None:
            raise HTTPException(400, "this server keeps no log; start it with --log FILE")
        if request.id is not None and not any(entry.id == request.id for entry in served.faq().entries):
            raise HTTPException(400, f"the FAQ has no entry {quote(request.id)}")
        if not log.add_feedback(request.question, request.id, helpful=request.helpful):
            raise HTTPException(503, "the log cannot be written")
        return {"status": "logged"}
