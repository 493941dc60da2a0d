"""The page on which a person gives verdicts. Each is in the sheet before the page moves on."""

from fastapi import FastAPI, HTTPException
from prometheus_client import CollectorRegistry
from pydantic import BaseModel, NonNegativeInt

from samesense.errors import quote
from samesense.faq.feedback import NEW, NEW_ANSWER, NONE, PICKED, VERDICT
from samesense.faq.model import Faq
from samesense.faq.verdicts import VerdictSheet
from samesense.server.base import base_app
from samesense.server.gate import Gate
from samesense.server.schemas import OwnRequest, Text


class Offer(BaseModel):
    id: str
    question: str
    answer: str


class Row(BaseModel):
    question: str
    similar: str
    picked: str
    suggestions: list[Offer]
    verdict: str
    new_answer: str


class Review(BaseModel):
    file: str
    rows: list[Row]


class Verdict(OwnRequest):
    row: NonNegativeInt
    question: Text
    """Guards against a page that is left over from another review."""
    verdict: Text
    new_answer: Text = ""


class Search(OwnRequest):
    text: Text


def review_app(faq: Faq, sheet: VerdictSheet) -> FastAPI:
    app = base_app("review")
    app.add_middleware(Gate, api_key=None, origins=(), registry=CollectorRegistry())
    answers = {entry.id: entry.answer for entry in faq.entries}

    def offers(row: dict[str, str]) -> list[Offer]:
        suggested = ((row[f"id_{number}"], row[f"suggestion_{number}"]) for number in (1, 2, 3))
        return [Offer(id=name, question=text, answer=answers[name]) for name, text in suggested if name in answers]

    @app.get("/rows")
    async def rows() -> Review:
        return Review(
            file=str(sheet.path),
            rows=[
                Row(
                    question=row["question"],
                    similar=row["similar"],
                    picked=row[PICKED],
                    suggestions=offers(row),
                    verdict=row[VERDICT],
                    new_answer=row[NEW_ANSWER],
                )
                for row in sheet.rows
            ],
        )

    @app.post("/verdict")
    async def verdict(given: Verdict) -> dict[str, str]:
        """A blank one takes the verdict back."""
        if given.row >= len(sheet.rows) or sheet.rows[given.row]["question"] != given.question:
            raise HTTPException(409, "this page is from another review; reload it")
        if given.verdict not in ("", NONE, NEW) and given.verdict not in answers:
            raise HTTPException(400, f"the FAQ has no entry {quote(given.verdict)}")
        new_answer = given.new_answer.strip()
        if (new_answer and given.verdict != NEW) or (not new_answer and given.verdict == NEW and NEW not in answers):
            raise HTTPException(400, f"the verdict {NEW} goes with a {NEW_ANSWER}")
        sheet.decide(given.row, given.verdict, new_answer)
        return {"status": "saved"}

    @app.post("/search")
    async def search(given: Search) -> list[Offer]:
        found = faq.ask(given.text, top=5).suggestions
        return [Offer(id=near.id, question=near.question, answer=near.answer) for near in found]

    return app
