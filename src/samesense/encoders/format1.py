"""An FAQ's encoder, from the files of format 1 to today's. Its graph and its float32 weights stay as they are."""

import json
from dataclasses import asdict

import safetensors.numpy

from samesense.encoders.sentence import NAMES
from samesense.encoders.transformer import CONFIG, HUB_TOKENIZER, TABLE, TransformerConfig, array_file
from samesense.store import to_json


def migrate_encoder(files: dict[str, bytes], name: str | None) -> None:
    """In place, so that the token table is never held more than twice."""
    if "tokens.safetensors" not in files:
        return
    from tokenizers import Tokenizer

    table = safetensors.numpy.load(files.pop("tokens.safetensors"))["tokens"]
    files[NAMES[TABLE]] = array_file(table)
    del table
    files[NAMES[HUB_TOKENIZER]] = files.pop("tokenizer.json")
    described = json.loads(files[NAMES[HUB_TOKENIZER]])
    # Only the special tokens are wanted, and a real vocabulary takes a second to load.
    described["model"] = {"type": "WordLevel", "vocab": {"a": 0}, "unk_token": "a"}
    example = Tokenizer.from_str(json.dumps(described | {"added_tokens": [], "padding": None})).encode("a")
    text = [at for at, sequence in enumerate(example.sequence_ids) if sequence is not None]
    specials = [example.ids[: text[0]], example.ids[text[-1] + 1 :]]
    config = TransformerConfig(
        name=name, int8=False, most_tokens=described["truncation"]["max_length"], specials=specials
    )
    files[NAMES[CONFIG]] = to_json(asdict(config), 2)
