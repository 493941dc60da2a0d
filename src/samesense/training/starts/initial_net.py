"""The net as training finds it: new, from a pretrained transformer, or from a saved model."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import isqrt
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor

from samesense.encoders.conversion import Tokenizing
from samesense.encoders.hub import Pretrained
from samesense.encoders.sentence import NAMES as ENCODER_NAMES
from samesense.encoders.transformer import GRAPH as TRANSFORMER_GRAPH
from samesense.encoders.transformer import HUB_TOKENIZER, Transformer, open_tokenizer
from samesense.errors import InputError, counted
from samesense.export.int8 import named_weights
from samesense.export.tracing import TRACED_PREFIX
from samesense.matching.cross_encoder import NAMES, CrossEncoderScorer
from samesense.matching.matcher import Matcher
from samesense.matching.scorers import FORMAT_1_TOKENIZER, GRAPH, NetScorer
from samesense.matching.tuned_encoder import HEAD, TunedEncoderScorer
from samesense.nets.base import Net, Sizes
from samesense.nets.layers.embedding import Embedding
from samesense.nets.settings import Settings, VectorSettings
from samesense.store import Files
from samesense.text.subwords import Subwords
from samesense.text.vocabulary import Corpus, Vocabulary
from samesense.training.dataset import Dataset
from samesense.training.export import exported_weights
from samesense.training.plan import Plan
from samesense.training.starts.vectors import common_entries, starting_vectors

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Built:
    net: Net
    settings: Settings
    """Those that the net really has."""
    sizes: Sizes
    vocabulary: Vocabulary | Subwords
    corpus: Corpus
    tokenizer_files: Files = field(default_factory=dict)


def build_net(data: Dataset, plan: Plan) -> Built:
    torch.manual_seed(plan.seed)
    if plan.init:
        built = _from_saved(data, plan, plan.init)
    elif plan.pulled:
        built = _from_pulled(data, plan, plan.pulled)
    elif plan.pretrained and plan.net_class.vocabulary == "subwords":
        built = _from_pretrained(data, plan, plan.pretrained)
    else:
        built = _new(data, plan)
    _note_cuts(data, built, plan)
    return built


def _note_cuts(data: Dataset, built: Built, plan: Plan) -> None:
    limits = built.net.limits
    longest = limits.longest or isqrt(limits.cells)
    cut = int(np.count_nonzero(built.corpus.lengths > longest))
    if cut:
        verb, way_out = (
            ("cut", f" (--set {plan.settings_prefix}length=N reads more)") if limits.longest else ("may cut", "")
        )
        read = limits.described(built.vocabulary.unit)
        log.warning(
            "%s reads %s; %s %s of %s%s", plan.net, read, verb, counted(cut, "text"), f"{len(data.words):,}", way_out
        )


def _sizes(data: Dataset, corpus: Corpus, **given: Any) -> Sizes:
    return Sizes(
        usual_length=max(1, int(np.ceil(np.percentile(corpus.lengths[data.train.distinct_texts()], 99)))),
        outputs=data.labels.outputs,
        symmetric=data.labels.kind.symmetric,
        **given,
    )


def _new(data: Dataset, plan: Plan) -> Built:
    settings = plan.settings.suited_to(data.epoch_pairs(plan.settings.negatives), pretrained=bool(plan.pretrained))
    if data.labels.kind.has_classes:
        settings = settings.suited_to_classes(len(data.labels.names))
    start, spare = None, 0
    if isinstance(settings, VectorSettings):
        start = starting_vectors(data, settings, plan)
        settings, spare = settings.model_copy(update={"word_dim": start.words.shape[1]}), start.spare_words
    vocabulary = start.vocabulary if start else Vocabulary([], [])
    corpus = vocabulary.encode(data.words)
    sizes = _sizes(
        data, corpus, words=len(vocabulary.words) - spare, spare_words=spare, characters=len(vocabulary.characters)
    )
    torch.manual_seed(plan.seed)
    net = plan.net_class(settings, sizes)
    for module in net.modules():
        if start and isinstance(module, Embedding):
            module.start(torch.from_numpy(start.words), torch.from_numpy(start.characters))
    net.prepare(corpus, data.train)
    return Built(net, settings, sizes, vocabulary, corpus)


def _from_pretrained(data: Dataset, plan: Plan, pretrained: Pretrained) -> Built:
    tokenizing = Tokenizing.of(pretrained, NAMES, texts=2)
    vocabulary = Subwords(open_tokenizer(tokenizing.files, NAMES), data.segmenter.joined)
    corpus = vocabulary.encode(data.words)
    model = pretrained.torch_model(
        "AutoModelForSequenceClassification", num_labels=data.labels.outputs, ignore_mismatched_sizes=True
    )
    sizes = _sizes(data, corpus, pretrained=tokenizing.description(model.config.to_dict()))
    net = plan.net_class(plan.settings, sizes)
    net.get_submodule("model").load_state_dict(model.state_dict())
    return Built(net, plan.settings, sizes, vocabulary, corpus, tokenizing.files)


def _from_pulled(data: Dataset, plan: Plan, pulled: Matcher) -> Built:
    saved = Transformer(pulled.files, ENCODER_NAMES, threads=1)
    vocabulary = Subwords(saved.tokenizer, data.segmenter.joined)
    corpus = vocabulary.encode(data.words)
    before, after = saved.config.specials
    prompt = saved.tokenizer.ids(saved.config.prompts.get("query", "").strip())
    described = {"specials": [before + prompt, after], "room": saved.config.room - len(prompt)}
    sizes = _sizes(data, corpus, pretrained=pulled.saved.sizes["pretrained"] | described)
    net = plan.net_class(plan.settings, sizes)
    lacking = [name for name in _load_transformer(net.get_submodule("model"), saved) if not name.endswith(".bias")]
    if lacking:
        raise InputError(f"cannot tune {pulled.saved.pretrained} (at {lacking[0]}); choose another encoder")
    return Built(net, plan.settings, sizes, vocabulary, corpus, saved.tokenizer_files)


def _from_saved(data: Dataset, plan: Plan, start: Matcher) -> Built:
    sizes, scorer = Sizes(**start.saved.sizes), start.scorer
    if isinstance(scorer, CrossEncoderScorer | TunedEncoderScorer):
        net = plan.net_class(plan.settings, sizes)
        _load_transformer(net.get_submodule("model"), scorer.transformer)
        if HEAD in start.files:
            _load(net.get_submodule("head"), exported_weights(start.files[HEAD]))
        corpus = scorer.subwords.encode(data.words)
        return Built(net, plan.settings, sizes, scorer.subwords, corpus, scorer.transformer.tokenizer_files)
    assert isinstance(scorer, NetScorer)
    vocabulary = scorer.vocabulary
    tokenizer_files = {}
    if isinstance(vocabulary, Subwords):  # a transformer of format 1
        tokenizer_files = {NAMES[HUB_TOKENIZER]: start.files[FORMAT_1_TOKENIZER]}
    elif isinstance(plan.settings, VectorSettings):
        vocabulary, sizes = _grown(vocabulary, sizes, data, plan.settings)
    net = plan.net_class(plan.settings, sizes)
    _load(net, exported_weights(start.files[GRAPH]))
    return Built(net, plan.settings, sizes, vocabulary, vocabulary.encode(data.words), tokenizer_files)


def _grown(old: Vocabulary, sizes: Sizes, data: Dataset, settings: VectorSettings) -> tuple[Vocabulary, Sizes]:
    """Words and characters that are new, and common enough, join the vocabulary. Spare words stay last."""
    common_words, common_characters = common_entries(data.word_counts(), settings)
    known_words, known_characters = set(old.words), set(old.characters)
    new_words = [word for word in common_words if word not in known_words]
    new_characters = [character for character in common_characters if character not in known_characters]
    words = old.words[: sizes.words] + new_words + old.words[sizes.words :]
    vocabulary = Vocabulary(words, old.characters + new_characters, whole_words=old.whole_words)
    return vocabulary, replace(sizes, words=sizes.words + len(new_words), characters=len(vocabulary.characters))


@torch.no_grad()
def _load_transformer(model: Any, saved: Transformer) -> list[str]:
    """Names the weights that the graph lacks. Those in int8 come back to within their rounding."""
    weights = named_weights(onnx.load_from_string(saved.files[saved.names[TRANSFORMER_GRAPH]]))
    own = model.state_dict()
    renamed = {name.removeprefix(TRACED_PREFIX): array for name, array in weights.items()}
    renamed |= {name.removeprefix(f"{model.base_model_prefix}."): array for name, array in renamed.items()}
    _load(model, {name: torch.tensor(array) for name, array in renamed.items() if name in own})
    table = model.get_input_embeddings().weight
    table.detach().numpy()[:] = saved.token_vectors(slice(None))
    return [name for name, weight in model.named_parameters() if weight is not table and name not in renamed]


@torch.no_grad()
def _load(net: torch.nn.Module, weights: Mapping[str, Tensor]) -> None:
    """A table may have grown at its end. Parts that only training uses are in no graph, and start anew."""
    own = net.state_dict()
    for name, weight in weights.items():
        if name not in own or own[name].shape[1:] != weight.shape[1:] or own[name].numel() < weight.numel():
            raise InputError(f"--init does not fit this version's net (at {name}); use the model as --teacher")
        own[name].view(-1)[: weight.numel()] = weight.flatten()
