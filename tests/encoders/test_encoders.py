import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from toys import CASES, fruit_pairs
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

import samesense
from samesense import InputError
from samesense.encoders import conversion, transformer
from samesense.encoders.choice import ENGLISH, MULTILINGUAL, choose_encoder, default_encoder
from samesense.example.help_desk import questions
from samesense.search.features import Featurizer
from samesense.text.segmenter import Segmenter

TEXTS = ["where is my refund", "发票", "how do i issue an invoice for a client, please?"]
PAIRS = [(TEXTS[0], TEXTS[2]), (TEXTS[1], "my tax"), ("tax " * 50, "refund " * 40), ("tax", "refund " * 90)]
ARCHITECTURES = ["bert", "xlm-roberta", "distilbert"]


def vectors(model, texts, role="query", **options):
    return Featurizer(Segmenter(), choose_encoder(model, [], threads=1, **options)).vectors(texts, role)


def random_model(kind, architecture, encoder, folder, **settings):
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 64}
    sizes |= {"hidden_dim" if architecture == "distilbert" else "intermediate_size": 48, "initializer_range": 0.15}
    torch.manual_seed(0)
    model = kind.from_config(
        AutoConfig.for_model(architecture, vocab_size=len(tokenizer), pad_token_id=0, **sizes, **settings)
    )
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if name.endswith("bias"):
                weight.normal_(std=0.1)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval(), tokenizer


def inputs(architecture, encoded):
    return {name: ids for name, ids in encoded.items() if architecture != "distilbert" or name != "token_type_ids"}


@torch.no_grad()
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_an_encoder_agrees_with_transformers(architecture, encoder, tmp_path):
    model, tokenizer = random_model(AutoModel, architecture, encoder, tmp_path)
    means = [model(**inputs(architecture, tokenizer(text, return_tensors="pt")))[0].mean(1) for text in TEXTS]
    expected = torch.nn.functional.normalize(torch.cat(means)).numpy()
    assert vectors(tmp_path, TEXTS, float32=True) == pytest.approx(expected, abs=1e-5)
    assert 1e-5 < abs(vectors(tmp_path, TEXTS) - expected).max() < 0.02


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_a_pulled_reranker_agrees_with_transformers_and_can_be_trained_further(architecture, encoder, tmp_path, run):
    model, tokenizer = random_model(
        AutoModelForSequenceClassification, architecture, encoder, tmp_path / "hub", num_labels=1
    )
    cut = {"truncation": True, "max_length": 63 if architecture == "xlm-roberta" else 64, "return_tensors": "pt"}
    with torch.no_grad():
        expected = [model(**inputs(architecture, tokenizer(*pair, **cut))).logits.sigmoid().item() for pair in PAIRS]
    assert samesense.from_pretrained(tmp_path / "hub", float32=True).score(PAIRS) == pytest.approx(expected, abs=1e-5)
    run("pull", tmp_path / "hub", "--out", tmp_path / "model")
    pulled = samesense.load(tmp_path / "model")
    assert (pulled.task, pulled.score(PAIRS)) == ("rank", pytest.approx(expected, abs=0.02))
    further = samesense.train(fruit_pairs(100), init=pulled, settings={"learning_rate": 1e-9}, epochs=1, baseline=False)
    texts, ids = pulled.segmenter.distinct([*PAIRS[0], *PAIRS[1]])
    before, after = (matcher.scorer.outputs(texts, ids[::2], ids[1::2]) for matcher in (pulled, further))
    assert after == pytest.approx(before, abs=0.02)


def test_half_precision_weights_are_read(encoder, tmp_path):
    folder = shutil.copytree(encoder, tmp_path / "half")
    AutoModel.from_pretrained(encoder).bfloat16().save_pretrained(folder)
    assert vectors(folder, TEXTS) == pytest.approx(vectors(encoder, TEXTS), abs=0.02)


def test_a_vector_in_int8_depends_on_its_text_alone(encoder):
    texts = [row["text"] for row in questions()]
    alone = choose_encoder(encoder, [], threads=2)
    assert alone.encode(texts)[::20] == pytest.approx(np.vstack([alone.encode([t]) for t in texts[::20]]), abs=1e-5)


def test_unsigned_weights_give_the_same_vectors(encoder, monkeypatch):
    """A CPU without VNNI takes this way."""
    usual = vectors(encoder, TEXTS)
    monkeypatch.setattr(transformer, "saturates", lambda probe: True)
    assert vectors(encoder, TEXTS) == pytest.approx(usual, abs=1e-6)


def test_prompts_go_by_role(sentence_model):
    plain = sentence_model("plain")
    prompts = {"query": "my ", "passage": "the ", "other": "tax "}
    prompted = choose_encoder(sentence_model(prompts=prompts, default_prompt_name="other"), [], threads=1)
    found = [encode(["refund"])[0] for encode in (prompted.encode_query, prompted.encode_document, prompted.encode)]
    expected = choose_encoder(plain, [], threads=1).encode([f"{prompt}refund" for prompt in prompts.values()])
    assert np.array(found) == pytest.approx(expected, abs=1e-5)
    only_default = sentence_model("default", prompts={"other": "tax "}, default_prompt_name="other")
    assert vectors(only_default, ["refund"]) == pytest.approx(vectors(plain, ["tax refund"]), abs=1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"modules": ["LayerNorm"]}, "LayerNorm"),
        ({"modules": ["Dense"]}, "Dense"),
        ({"pooling": "max_tokens"}, "pools"),
    ],
)
def test_a_step_that_would_be_left_out_is_refused(sentence_model, changes, message):
    with pytest.raises(InputError, match=message):
        vectors(sentence_model(**changes), TEXTS)


def test_a_model_too_large_to_export_is_refused_before_training(encoder, monkeypatch):
    monkeypatch.setattr(conversion, "MOST_GRAPH_BYTES", 1000)
    with pytest.raises(InputError, match="an ONNX graph holds 2 GiB"):
        samesense.train("never read.csv", net="transformer", pretrained=encoder)


def test_width_script_and_case_do_not_move_a_vector(encoder):
    assert vectors(encoder, ["發 票 ＴＡＸ"]) == pytest.approx(vectors(encoder, ["发票tax"]), abs=1e-6)


def test_texts_that_differ_only_as_unknown_tokens_are_no_match(encoder):
    fox, again, octopus = vectors(encoder, ["🦊", "🦊", "🐙"])
    assert fox @ again == pytest.approx(1)
    assert fox @ octopus < 0.4


def test_the_encoder_says_what_it_cut(encoder, caplog):
    vectors(encoder, ["tax " * 100, "tax"])
    assert "first 64 tokens of a text; cut 1 text" in caplog.text


def test_a_mistyped_folder_is_not_tried_on_the_hub(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        vectors(tmp_path / "missing", TEXTS)
    with pytest.raises(InputError, match=r"cannot use .* choose another --encoder"):
        vectors(tmp_path, TEXTS)


def test_an_encoder_needs_no_torch(encoder):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'transformers']))\n"
        "import samesense; print(samesense.dedupe(['my tax', 'My tax!', 'refund'], encoder=sys.argv[1]).group.tolist())"
    )
    done = subprocess.run([sys.executable, "-c", program, encoder], capture_output=True, check=True)
    assert json.loads(done.stdout) == [1, 1, 2]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["How do I pay?", "Where is my café receipt?"], ENGLISH),
        ((CASES / "results/encoder-choice.txt").read_text("utf-8").splitlines(), ENGLISH),
        (["How do I pay?", "怎么开发票"], MULTILINGUAL),
        (["How do I pay?", "Где мой возврат?"], MULTILINGUAL),
        (["¿Dónde está mi reembolso?", "No puedo pagar"], MULTILINGUAL),
    ],
)
def test_the_default_encoder_follows_the_language(texts, expected):
    assert default_encoder(texts) == expected
