import json

import pytest
from transformers import AutoModel

from samesense.encoders.choice import choose_encoder

ENCODE = """
from samesense.encoders.choice import choose_encoder
print(choose_encoder("owner/model{}", [], threads=1).encode(["my tax refund"])[0].tolist())
"""


def from_hub(hub, revision=""):
    done = hub.run(ENCODE.format(revision))
    assert done.returncode == 0, done.stderr
    return pytest.approx(json.loads(done.stdout), abs=1e-6)


def from_folder(folder):
    return choose_encoder(folder, [], threads=1).encode(["my tax refund"])[0]


def test_weights_that_another_library_cached_are_not_taken_for_the_whole_model(hub, sentence_model, encoder):
    hub.revisions["main"] = sentence_model()
    names = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    hub.run(f"from huggingface_hub import hf_hub_download as get\nfor name in {names}: get('owner/model', name)")
    offline = hub.run("import os; os.environ['HF_HUB_OFFLINE'] = '1'" + ENCODE.format(""))
    assert "cannot download owner/model" in offline.stderr
    assert from_folder(hub.revisions["main"]) == from_hub(hub) != from_folder(encoder)


def test_a_dropped_connection_is_made_good_by_the_next_run_and_then_no_network_is_used(hub, sentence_model):
    hub.revisions["main"] = sentence_model()
    hub.dropped = {"1_Pooling/config.json"}
    failed = hub.run(ENCODE.format("")).stderr
    assert "downloading owner/model from 127.0.0.1" in failed
    assert "HF_ENDPOINT" in failed.splitlines()[-1]
    hub.dropped = set()
    assert from_folder(hub.revisions["main"]) == from_hub(hub)
    hub.requests.clear()
    next(hub.home.glob("assets/**/encoder.onnx")).write_bytes(b"damaged")
    assert from_folder(hub.revisions["main"]) == from_hub(hub)
    assert hub.requests == []


def test_shards_and_revisions(hub, sentence_model):
    hub.revisions = {"main": sentence_model(), "v1": sentence_model("old", pooling="mean_tokens")}
    whole = from_folder(sharded := hub.revisions["v1"])
    AutoModel.from_pretrained(hub.revisions["main"]).save_pretrained(sharded, max_shard_size="60KB")
    (sharded / "model.safetensors").unlink(missing_ok=True)
    assert len(list(sharded.glob("model-*.safetensors"))) > 1
    assert whole == from_hub(hub, "@v1") != from_folder(hub.revisions["main"])
    assert "no such revision" in hub.run(ENCODE.format("@v2")).stderr


def test_a_gated_model_says_so(hub, sentence_model):
    hub.revisions["main"], hub.is_gated = sentence_model(), True
    assert "HF_TOKEN" in hub.run(ENCODE.format("")).stderr.splitlines()[-1]


def test_without_torch_another_architecture_is_refused_before_its_weights_are_fetched(hub, sentence_model):
    hub.revisions["main"] = folder = sentence_model()
    (folder / "config.json").write_text(json.dumps({"model_type": "mpnet"}))
    assert "without torch" in hub.run("import sys; sys.modules['torch'] = None" + ENCODE.format("")).stderr
    assert not any("safetensors" in path for path in hub.requests)
