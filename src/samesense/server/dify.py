"""An FAQ as an external knowledge base of Dify's."""

import operator
from collections.abc import Callable
from typing import Literal

from fastapi import FastAPI, HTTPException, Request
from pydantic import BaseModel, Field

from samesense.errors import listing, quote
from samesense.faq.model import Faq
from samesense.faq.replies import Reply
from samesense.server.question_log import QuestionLog
from samesense.server.served import Served
from samesense.server.workers import Workers
from samesense.tables.cells import as_number, as_text, label_key
from samesense.tables.table import LONGEST_TEXT


def _numeric(compare: Callable[[float, float], bool]) -> Callable[[str, str], bool]:
    def holds(cell: str, value: str) -> bool:
        a, b = as_number(cell), as_number(value)
        return a is not None and b is not None and compare(a, b)

    return holds


_COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "is": operator.eq,
    "is not": operator.ne,
    "contains": operator.contains,
    "not contains": lambda cell, value: value not in cell,
    "start with": str.startswith,
    "end with": str.endswith,
    "empty": lambda cell, _: not cell,
    "not empty": lambda cell, _: bool(cell),
    "=": _numeric(operator.eq),
    "≠": _numeric(operator.ne),
    ">": _numeric(operator.gt),
    "<": _numeric(operator.lt),
    "≥": _numeric(operator.ge),
    "≤": _numeric(operator.le),
}


class Condition(BaseModel):
    name: str | tuple[str]
    comparison_operator: str
    value: str | int | float | None = None

    @property
    def column(self) -> str:
        return self.name if isinstance(self.name, str) else self.name[0]


class MetadataCondition(BaseModel):
    logical_operator: Literal["and", "or"] | None = "and"
    conditions: list[Condition] | None = Field(None, max_length=20)


class RetrievalSetting(BaseModel):
    top_k: int = Field(default=3, ge=1, le=100)
    score_threshold: float | None = Field(default=None, ge=0, le=1)


class RetrievalRequest(BaseModel):
    knowledge_id: str | None = Field(None, description="Ignored: a server holds one FAQ.")
    query: str
    retrieval_setting: RetrievalSetting = RetrievalSetting()
    metadata_condition: MetadataCondition | None = None


class Record(BaseModel):
    content: str
    score: float
    title: str
    metadata: dict[str, str]


class RetrievalReply(BaseModel):
    records: list[Record]


def add_retrieval(app: FastAPI, served: Served, workers: Workers, log: QuestionLog | None) -> None:
    @app.post("/retrieval")
    async def retrieval(request: RetrievalRequest, connection: Request) -> RetrievalReply:
        """The nearest entries. Their scores are relevance, which does not fall when several entries fit."""
        given = request.metadata_condition or MetadataCondition(conditions=None)
        faq = served.faq([condition.column for condition in given.conditions or ()])
        question, setting = request.query[:LONGEST_TEXT], request.retrieval_setting

        def job() -> list[Reply]:
            return [faq.ask(question, setting.top_k, filter=wanted) for wanted in _filters(faq, served, given)]

        replies = await workers.run(connection, job)
        if log:
            log.add_reply(question, max(replies, key=lambda reply: reply.score))
        found = {near.id: near for reply in replies for near in reply.suggestions}
        records = [
            Record(
                content=f"{near.question}\n{near.answer}",
                score=near.relevance,
                title=near.question,
                metadata=served.public(near.fields) | {"id": near.id},
            )
            for near in sorted(found.values(), key=lambda near: -near.relevance)
            if near.relevance >= (setting.score_threshold or 0)
        ]
        return RetrievalReply(records=records[: setting.top_k])


def _filters(faq: Faq, served: Served, given: MetadataCondition) -> list[dict[str, set[str]]]:
    """An entry meets the condition if it passes any of these."""
    filters = [{label_key(one.column): _fitting_values(faq, served, one)} for one in given.conditions or ()]
    if filters and given.logical_operator == "or":
        return filters
    joined: dict[str, set[str]] = {}
    for wanted in filters:
        joined |= {column: values & joined.get(column, values) for column, values in wanted.items()}
    return [joined]


def _fitting_values(faq: Faq, served: Served, condition: Condition) -> set[str]:
    name = condition.comparison_operator
    if name not in _COMPARISONS:
        raise HTTPException(400, f"the comparison {quote(name)} is not supported; use {listing(_COMPARISONS)}")
    if name != "is" and not served.public({condition.column: ""}):  # "contains" could spell out a hidden column
        raise HTTPException(400, f'only "is" works on {quote(condition.column)}, unless --field names it')
    value = label_key(as_text(condition.value))
    return {cell for cell in faq.fields.values(condition.column) if _COMPARISONS[name](cell, value)}
