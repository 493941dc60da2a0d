import json
import stat

import pytest
from toys import SHEET

from samesense import Faq, InputError
from samesense.server import question_log, routes

PRODUCTS = [
    {"product": name, "year": year, "question": "How do I reset it?", "answer": answer, "internal note": "SECRET"}
    for name, year, answer in (("router", 2020, "Hold the pin."), ("camera", 2024, "Menu > Reset."))
]


@pytest.fixture
def products(tmp_path):
    Faq.build(PRODUCTS, encoder=None).save(tmp_path / "products")
    return tmp_path / "products"


def test_only_named_columns_leave_the_server(start, products):
    request = {"question": "how do I reset it", "filter": {"product": "camera"}}
    assert start(products).post("/ask", json=request).json()["fields"] == {}
    client = start(products, fields=["Product"])
    reply = client.post("/ask", json=request)
    assert (reply.json()["answer"], reply.json()["fields"]) == ("Menu > Reset.", {"product": "camera"})
    others = [
        client.post("/ask", json={"question": "how do I reset it"}),
        client.post("/ask", json=request | {"filter": {"model": "x"}}),
        client.post("/retrieval", json={"query": "reset"}),
    ]
    assert [other.status_code for other in others] == [200, 400, 200]
    assert not any("SECRET" in seen.text or "internal" in seen.text for seen in (reply, *others))
    assert client.get("/health").json()["version"] == Faq.load(products).version
    with pytest.raises(InputError, match='no column "colour"'):
        routes.create_app(products, fields=["colour"])


@pytest.mark.parametrize("name", ["asked.jsonl", "asked.log", "asked.csv"])
def test_the_log_is_private_and_teaches_only_through_learn(start, faq_folder, tmp_path, name):
    log, version = tmp_path / name, Faq.load(faq_folder).version
    client, entry = start(faq_folder, log=log), Faq.load(faq_folder).entries[1].id
    for question in ("reset password", 'a "b",\nc\u2028d'):
        client.post("/ask", json={"question": question})
    assert client.post("/feedback", json={"question": "qzxv", "helpful": True, "id": entry}).status_code == 200
    assert client.post("/feedback", json={"question": "qzxv", "helpful": True, "id": "nothing"}).status_code == 400
    assert [json.loads(line)["helpful"] for line in log.read_bytes().splitlines()] == [None, None, True]
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    faq = Faq.load(faq_folder)
    assert faq.version == version
    assert faq.learned(log).entries == faq.entries
    assert {row.question for row in faq.review(log)} == {"reset password", 'a "b",\nc\u2028d', "qzxv"}


def test_the_log_is_bounded_optional_and_never_another_file(start, faq_folder, tmp_path, monkeypatch):
    assert "--log" in start(faq_folder).post("/feedback", json={"question": "a", "helpful": False}).text
    monkeypatch.setattr(question_log, "MOST_BYTES", 1000)
    client = start(faq_folder, log=tmp_path / "log.jsonl")
    for number in range(40):
        client.post("/ask", json={"question": f"question {number}"})
    assert [path.stat().st_size <= 1000 for path in tmp_path.glob("log*")] == [True, True]
    (tmp_path / "faq.csv").write_text("question,answer\n")
    for path in (tmp_path / "faq.csv", faq_folder / "log.jsonl"):
        with pytest.raises(InputError, match="log"):
            routes.create_app(faq_folder, log=path)


def test_only_an_allowed_site_may_call(start, faq_folder):
    site, request = {"Origin": "https://help.example.com"}, {"question": "reset password"}
    assert start(faq_folder).post("/ask", json=request, headers=site).status_code == 403
    client = start(faq_folder, origins=["https://help.example.com/"], api_key="secret")
    asking = site | {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    assert client.options("/ask", headers=asking).headers["access-control-allow-origin"] == site["Origin"]
    other = client.post("/ask", json=request, headers={"Origin": "https://other.example.com"})
    assert "access-control-allow-origin" not in other.headers


def test_difys_retrieval(start, products):
    client = start(products, fields=["year"], api_key="secret")
    assert client.post("/retrieval", headers={"Authorization": "Bearer x"}).json()["error_code"] == 1002
    client.headers["Authorization"] = "Bearer secret"

    def retrieve(*conditions, query="how to reset it", joined="and"):
        keys = "name", "comparison_operator", "value"
        condition = {"logical_operator": joined, "conditions": [dict(zip(keys, c, strict=True)) for c in conditions]}
        setting = {"top_k": 5, "score_threshold": 0.3}
        request = {"knowledge_id": "a", "query": query, "retrieval_setting": setting, "metadata_condition": condition}
        reply = client.post("/retrieval", json=request)
        return sorted(record["metadata"]["year"] for record in reply.json()["records"]) if reply.is_success else None

    assert retrieve() == ["2020", "2024"]
    assert retrieve(query="qzxv") == []
    assert retrieve(("year", ">", 2021)) == retrieve((["product"], "is", "Camera")) == ["2024"]
    assert retrieve(("year", ">", 2021), ("year", "<", 2021)) == []
    assert retrieve(("year", ">", 2021), ("product", "is", "router"), joined="or") == ["2020", "2024"]
    assert retrieve(("internal note", "start with", "S")) is None


def test_an_faq_reranks_without_a_matcher(start, faq_folder):
    request = {"query": "reset my password", "documents": [row["question"] for row in reversed(SHEET)], "top_n": 1}
    assert start(faq_folder).post("/v2/rerank", json=request).json()["results"][0]["index"] == 4
