"""The net as training finds it: new, from a pretrained transformer, or from a saved model."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import isqrt
from typing import Any

import numpy as np
import torch
from torch import Tensor

from samesense.errors import InputError, counted
from samesense.matching.matcher import GRAPH, Matcher
from samesense.nets.base import Net, Sizes
from samesense.nets.layers.embedding import Embedding
from samesense.nets.settings import Settings, VectorSettings
from samesense.tasks import TASKS
from samesense.text.subwords import Subwords
from samesense.text.vocabulary import Corpus, Vocabulary
from samesense.training.dataset import Dataset
from samesense.training.export import exported_weights
from samesense.training.hub import Pretrained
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


def build_net(data: Dataset, plan: Plan) -> Built:
    torch.manual_seed(plan.seed)
    if plan.init:
        built = _from_saved(data, plan, plan.init)
    elif plan.pretrained and plan.net_class.vocabulary == "subwords":
        built = _from_pretrained(data, plan, plan.pretrained)
    else:
        built = _new(data, plan)
    _note_cuts(data, built, plan.net)
    return built


def _note_cuts(data: Dataset, built: Built, net: str) -> None:
    limits = built.net.limits
    longest = limits.longest or isqrt(limits.cells)
    cut = int(np.count_nonzero(built.corpus.lengths > longest))
    if cut:
        verb, way_out = ("cut", " (--set length=N reads more)") if limits.longest else ("may cut", "")
        read = limits.described(built.vocabulary.unit)
        log.warning(
            "%s reads %s; %s %s of %s%s", net, read, verb, counted(cut, "text"), f"{len(data.words):,}", way_out
        )


def _sizes(data: Dataset, corpus: Corpus, **given: Any) -> Sizes:
    return Sizes(
        usual_length=max(1, int(np.ceil(np.percentile(corpus.lengths[data.train.distinct_texts()], 99)))),
        outputs=len(data.labels.names) if data.labels.task == "classify" else 1,
        symmetric=TASKS[data.labels.task].symmetric,
        **given,
    )


def _new(data: Dataset, plan: Plan) -> Built:
    settings = plan.settings.suited_to(data.epoch_pairs(plan.settings.negatives), pretrained=bool(plan.pretrained))
    if data.labels.task == "classify":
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
    vocabulary = Subwords(pretrained.tokenizer()[0].to_str().encode(), data.segmenter.joined)
    sizes = _sizes(data, corpus := vocabulary.encode(data.words))
    model = pretrained.model(
        "AutoModelForSequenceClassification", num_labels=sizes.outputs, ignore_mismatched_sizes=True
    )
    config = {key: value for key, value in model.config.to_dict().items() if key not in ("_name_or_path", "auto_map")}
    sizes = replace(sizes, pretrained={"config": config, **pretrained.pair_form()})
    net = plan.net_class(plan.settings, sizes)
    net.get_submodule("model").load_state_dict(model.state_dict())
    return Built(net, plan.settings, sizes, vocabulary, corpus)


def _from_saved(data: Dataset, plan: Plan, saved: Matcher) -> Built:
    """Words and characters that are new, and common enough, join the vocabulary."""
    sizes, vocabulary = Sizes(**saved.config["sizes"]), saved.vocabulary
    if isinstance(plan.settings, VectorSettings) and isinstance(vocabulary, Vocabulary):
        words, characters = vocabulary.words, vocabulary.characters
        found = common_entries(data.word_counts(), plan.settings)
        new_words, new_characters = (
            [entry for entry in new if entry not in known]
            for new, known in zip(found, (set(words), set(characters)), strict=True)
        )
        vocabulary = Vocabulary(
            words[: sizes.words] + new_words + words[sizes.words :],
            characters + new_characters,
            whole_words=vocabulary.whole_words,
        )
        sizes = replace(sizes, words=sizes.words + len(new_words), characters=sizes.characters + len(new_characters))
    net = plan.net_class(plan.settings, sizes)
    _load(net, exported_weights(saved.files[GRAPH]))
    return Built(net, plan.settings, sizes, vocabulary, vocabulary.encode(data.words))


@torch.no_grad()
def _load(net: Net, weights: Mapping[str, Tensor]) -> None:
    """A table may have grown at its end. Parts that only training uses are in no graph, and start anew."""
    own = net.state_dict()
    for name, weight in weights.items():
        if name not in own or own[name].shape[1:] != weight.shape[1:] or own[name].numel() < weight.numel():
            raise InputError(f"--init does not fit this version's net (at {name}); use the model as --teacher")
        own[name].view(-1)[: weight.numel()] = weight.flatten()
