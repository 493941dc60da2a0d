"""The routes that score, rank and align."""

from fastapi import FastAPI, Request

from samesense.matching.alignment import Alignment
from samesense.server import schemas
from samesense.server.served import Served
from samesense.server.workers import Workers


def add_matcher_routes(app: FastAPI, served: Served, workers: Workers) -> None:
    @app.post("/score")
    async def score(request: schemas.ScoreRequest, connection: Request) -> schemas.ScoreReply:
        """One score for each pair, in order."""
        matcher = served.matcher()
        schemas.check_work(request.pairs)
        scores = await workers.run(connection, lambda: matcher.score(request.pairs))
        predictions = matcher.decide(scores) if matcher.kind.predicts_labels else None
        return schemas.ScoreReply(scores=scores.tolist(), predictions=predictions)

    @app.get("/scale")
    async def scale() -> schemas.Scale:
        """How to read a score."""
        matcher = served.matcher()
        labels = matcher.saved.labels
        threshold = matcher.threshold if matcher.kind.is_equivalence else None
        return schemas.Scale(low=labels.low, high=labels.high, threshold=threshold, labels=matcher.labels)

    @app.post("/rank")
    async def rank(request: schemas.RankRequest, connection: Request) -> schemas.RankReply:
        """The candidates that best match the query, best first."""
        matcher = served.matcher()
        schemas.check_work((request.query, text) for text in request.candidates)
        hits = await workers.run(connection, lambda: matcher.rank(request.query, request.candidates, request.top))
        return schemas.RankReply(hits=hits)

    @app.post("/align")
    async def align(request: schemas.AlignRequest, connection: Request) -> Alignment:
        """Which words of one text go with which of the other."""
        aligner = served.current.faq or served.matcher()
        return await workers.run(connection, lambda: aligner.align(request.left, request.right))
