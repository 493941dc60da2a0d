import re

import pytest
from hypothesis import settings
from toys import tiny_matcher

from samesense.cli.app import main
from samesense.example.help_desk import questions

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A saved paraphrase model."""
    folder = tmp_path_factory.mktemp("saved") / "model"
    tiny_matcher().save(folder)
    return folder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A folder with a tiny BERT whose weights are random, so that only shared words make texts alike."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny-bert")
    words = re.findall(r"[a-z]+|\S", " ".join(row["text"] for row in questions()).lower())
    vocabulary = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])
    BertTokenizer({word: at for at, word in enumerate(vocabulary)}).save_pretrained(folder)
    sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    torch.manual_seed(0)
    bert = BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **sizes))
    with torch.no_grad():
        bert.embeddings.word_embeddings.weight[5:] *= 30
    bert.save_pretrained(folder)
    return folder


@pytest.fixture
def run(capsys):
    """Run the command line, check its exit code, and return what it printed."""

    def run(*arguments, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert stopped.value.code == code, printed.err
        return printed

    return run
