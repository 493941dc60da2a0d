import json
import math
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cohere
import httpx
import pytest
from toys import SHEET, tiny_matcher

from samesense import Faq, Matcher
from samesense.runtime.session import Graph
from samesense.server import listener, workers

DOCUMENTS = ["some pear", "fresh apple", "a plum"]


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_score_and_rank_agree_with_python(start, model):
    client, pairs = start(model), [["苹果", "想要苹果"], ["apple", ""]]
    reply = client.post("/score", json={"pairs": pairs}).json()
    assert reply == {"scores": tiny_matcher().score(pairs).tolist(), "predictions": tiny_matcher().predict(pairs)}
    hits = client.post("/rank", json={"query": "buy apple", "candidates": DOCUMENTS, "top": 2}).json()["hits"]
    assert hits == [vars(hit) for hit in tiny_matcher().rank("buy apple", DOCUMENTS, 2)]
    assert client.get("/health").json() == {"status": "ok", "kind": "model", "task": "paraphrase", "entries": None}
    assert {"/score", "/rank", "/ask", "/v1/rerank"} <= set(client.get("/openapi.json").json()["paths"])
    assert client.post("/ask", json={"question": "hi"}).status_code == 400


def test_coheres_own_clients_can_rerank(start, model):
    url = str(start(model, api_key="secret").base_url)
    with httpx.Client(trust_env=False) as transport:
        first, second = (
            kind("secret", base_url=url, httpx_client=transport) for kind in (cohere.Client, cohere.ClientV2)
        )
        documents = [{"text": text} for text in DOCUMENTS]
        (best,) = first.rerank(
            model="any", query="buy apple", documents=documents, top_n=1, return_documents=True
        ).results
        assert (best.index, best.document.text) == (1, "fresh apple")
        assert best.relevance_score == tiny_matcher().rank("buy apple", DOCUMENTS)[0].score
        assert second.rerank(model="any", query="buy plum", documents=DOCUMENTS).results[0].index == 2


def test_ask_is_counted_and_never_logged(start, faq_folder, caplog):
    caplog.set_level("DEBUG", "samesense")
    client = start(faq_folder)
    assert client.post("/ask", json={"question": "reset password"}).json()["answer"] == SHEET[0]["answer"]
    assert client.post("/ask", json={"question": "qzxv"}).json()["answer"] is None
    client.get("/qzxv")
    metrics = client.get("/metrics").text
    assert 'samesense_questions_total{outcome="declined"} 1.0' in metrics
    assert 'samesense_requests_total{route="/ask",status="200"} 2.0' in metrics
    assert "qzxv" not in metrics + caplog.text
    assert client.post("/score", json={"pairs": []}).status_code == 400


def test_limits_get_clear_replies(start, model):
    client = start(model)
    for body, status, message in [
        ({"json": {"pairs": [["a", "b"]] * 1001}}, 422, "at most 1000 items"),
        ({"json": {"pairs": [["a" * 5001, "b"]]}}, 422, "at most 5000 characters"),
        ({"json": {"pairs": [["a"]]}}, 422, "pairs.0"),
        ({"content": b"{", "headers": {"content-type": "application/json"}}, 422, "JSON"),
        ({"content": b" " * (2**20 + 1)}, 413, "1,048,576 bytes"),
        ({"content": iter([b" " * 2**19] * 3)}, 413, "1,048,576 bytes"),
    ]:
        reply = client.post("/score", **body)
        assert (reply.status_code, message in reply.json()["detail"], len(reply.text) < 300) == (status, True, True)


def test_a_full_queue_gets_503_while_health_still_answers(start, model, monkeypatch):
    client, release, score = start(model, threads=1), threading.Event(), Matcher.score
    monkeypatch.setattr(workers, "MOST_WAITING", 2)
    monkeypatch.setattr(Matcher, "score", lambda self, pairs: release.wait(20) and score(self, pairs))
    with ThreadPoolExecutor() as pool:
        held = [pool.submit(client.post, "/score", json={"pairs": []}) for _ in range(2)]
        wait_until(lambda: "samesense_waiting 2.0" in client.get("/metrics").text)
        assert client.post("/score", json={"pairs": []}).status_code == 503
        assert client.get("/health").status_code == 200
        release.set()
    assert [reply.result().status_code for reply in held] == [200, 200]


def test_a_key_guards_everything_but_the_page_and_health(start, model):
    client = start(model, api_key="secret")
    codes = [
        client.get("/metrics", headers={"Authorization": key}).status_code for key in ("", "Bearer x", "Bearer secret")
    ]
    assert codes == [401, 401, 200]
    assert client.post("/score", json={"pairs": []}).status_code == 401
    assert [client.get(path).status_code for path in ("/", "/health")] == [200, 200]


def test_without_a_key_only_loopback_is_served(start, model, run, monkeypatch):
    client = start(model)
    codes = [
        client.get("/health", headers={"Host": host}).status_code
        for host in ("localhost:1", "[::1]:1", "other.example")
    ]
    assert codes == [200, 200, 403]
    monkeypatch.setenv("SAMESENSE_API_KEY", " ")
    assert "SAMESENSE_API_KEY" in run("serve", "no-such-folder", "--host", "0.0.0.0", code=2).err


def test_an_updated_faq_is_picked_up_with_no_failed_request(start, faq_folder, caplog):
    client, answers, stop = start(faq_folder), [], threading.Event()

    def keep_asking():
        while not stop.is_set():
            answers.append(
                client.post("/ask", json={"question": "filing deadline"}).raise_for_status().json()["answer"]
            )

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(keep_asking)
        try:
            wait_until(lambda: answers)
            Faq.load(faq_folder).updated([SHEET[1] | {"answer": "In May."}], keep=True).save(faq_folder, overwrite=True)
            wait_until(lambda: answers[-1] == "In May.")
            (faq_folder / "samesense.json").write_text("broken")
            wait_until(lambda: "still serving" in caplog.text)
        finally:
            stop.set()
    asking.result()
    assert list(dict.fromkeys(answers)) == ["On 31 March.", "In May."]


@pytest.mark.skipif(os.name == "nt", reason="ends the server with a signal")
def test_the_command_serves_on_loopback(model):
    command = [sys.executable, "-m", "samesense", "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert httpx.post(f"{url}/score", json={"pairs": [["a", "A"]]}, trust_env=False).json()["scores"] == [1]
        finally:
            server.terminate()


def test_our_own_routes_refuse_a_field_that_they_would_ignore(start, faq_folder, model):
    reply = start(faq_folder).post("/ask", json={"question": "reset password", "product": "router"})
    assert (reply.status_code, "product" in reply.json()["detail"]) == (422, True)
    client = start(model)
    assert client.post("/rank", json={"query": "a", "candidates": ["b"], "top_k": 1}).status_code == 422
    assert client.post("/v2/rerank", json={"query": "a", "documents": ["b"], "priority": 1}).status_code == 200
    half_an_emoji = {"content": b'{"pairs": [["\\ud83d", "a"]]}', "headers": {"content-type": "application/json"}}
    assert client.post("/score", **half_an_emoji).status_code == 422


def test_too_much_work_is_refused_at_once(start, model):
    reply = start(model).post("/rank", json={"query": "a " * 2500, "candidates": ["b " * 2500] * 207})
    assert (reply.status_code, "send fewer or shorter texts" in reply.json()["detail"]) == (422, True)


@pytest.fixture
def slow_batches(monkeypatch):
    """Each batch takes a tenth of a second, and is noted."""
    started, call = [], Graph.__call__
    monkeypatch.setattr(Graph, "__call__", lambda *given: started.append(time.sleep(0.1)) or call(*given))
    return started


MANY_BATCHES = {"query": "apple", "candidates": [f"{n} " * 250 for n in range(1000)]}


def test_work_ends_when_its_client_leaves(start, model, slow_batches):
    client = start(model, threads=1)
    with pytest.raises(httpx.ReadTimeout):
        client.post("/rank", json=MANY_BATCHES, timeout=1.5)
    assert client.post("/score", json={"pairs": [["a", "b"]]}, timeout=60).status_code == 200
    assert len(slow_batches) < 40


def test_work_ends_when_its_time_is_up(start, model, slow_batches, monkeypatch):
    monkeypatch.setattr(workers, "LONGEST_SECONDS", 0.3)
    assert start(model).post("/rank", json=MANY_BATCHES).status_code == 504


@pytest.mark.parametrize(
    "sent", [b"", b"POST /sco", b"POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"]
)
def test_a_stalled_connection_is_dropped(start, model, monkeypatch, sent):
    monkeypatch.setattr(listener, "STALL_SECONDS", 0.2)
    with socket.create_connection(("127.0.0.1", start(model).base_url.port), timeout=10) as stalled:
        stalled.sendall(sent)
        assert stalled.recv(1) == b""


def test_a_request_that_waits_for_the_server_has_not_stalled(start, model, slow_batches, monkeypatch):
    monkeypatch.setattr(listener, "STALL_SECONDS", 0.3)
    request = {"query": "apple", "candidates": MANY_BATCHES["candidates"][:60]}
    assert start(model).post("/rank", json=request).status_code == 200


@pytest.mark.skipif(os.name == "nt", reason="ends the server with a signal")
def test_sigterm_ends_a_busy_server_within_ten_seconds(model):
    program = (
        "import time; from samesense.runtime.session import Graph; from samesense.cli.app import main; "
        "call = Graph.__call__; Graph.__call__ = lambda *given: time.sleep(0.3) or call(*given); main()"
    )
    command = [sys.executable, "-c", program, "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor() as pool:
        try:
            url = server.stderr.readline().split()[-1]
            busy = pool.submit(httpx.post, f"{url}/rank", json=MANY_BATCHES, trust_env=False, timeout=30)
            wait_until(lambda: "samesense_waiting 1.0" in httpx.get(f"{url}/metrics", trust_env=False).text)
            server.terminate()
            server.wait(10)
        finally:
            server.kill()
        assert "Traceback" not in server.stderr.read()
        assert busy.result().status_code == 503


def test_cohere_can_name_fields_and_send_long_documents(start, model):
    with httpx.Client(trust_env=False) as transport:
        client = cohere.Client("none", base_url=str(start(model).base_url), httpx_client=transport)
        documents = [{"title": "apple", "text": "plum"}, {"title": "plum", "text": "apple"}]
        by_title, by_text = (
            client.rerank(query="apple", documents=documents, rank_fields=[name]) for name in ("title", "text")
        )
        assert (by_title.results[0].index, by_text.results[0].index) == (0, 1)
        assert len(client.rerank(query="apple", documents=["pear " * 3000]).results) == 1


def test_ragflows_and_text_embeddings_inferences_shapes(start, model):
    client = start(model)
    passages = json.dumps({"query": "苹果", "documents": ["梨" * 1000] * 200, "return_documents": None})
    reply = client.post("/rerank", content=passages, headers={"content-type": "application/json"}).json()
    assert (len(reply["results"]), reply["usage"]["total_tokens"] > 200) == (200, True)
    request = {"query": "buy apple", "texts": DOCUMENTS, "return_text": True}
    best = client.post("/rerank", json=request).json()[0]
    assert best == vars(tiny_matcher().rank("buy apple", DOCUMENTS)[0])
    raw = client.post("/rerank", json=request | {"raw_scores": True}).json()[0]["score"]
    assert 1 / (1 + math.exp(-raw)) == pytest.approx(best["score"])
    long = {"query": "apple", "texts": ["a " * 3000]}
    assert [client.post("/rerank", json=long | {"truncate": cut}).status_code for cut in (False, True)] == [413, 200]
