"""`samesense.from_pretrained`: a matcher with no training."""

import logging
from math import prod
from os import PathLike

from samesense.data.labels import Labels
from samesense.encoders.choice import converted, find_model
from samesense.encoders.conversion import (
    Tokenizing,
    most_tokens,
    network_files,
    pair_config,
    portable_config,
    pretrained_network,
)
from samesense.encoders.hub import Pretrained
from samesense.encoders.recipe import read_recipe
from samesense.log import job_notes
from samesense.matching.config import CONFIG, MatcherConfig
from samesense.matching.cross_encoder import NAMES
from samesense.matching.matcher import Matcher
from samesense.matching.scorers import text_file
from samesense.store import Files
from samesense.tasks import CLASSIFY, PARAPHRASE, RANK, Calibration
from samesense.text.batching import Limits
from samesense.text.segmenters import WrittenSegmenter

_GENERAL_CALIBRATION = Calibration(slope=5.6, offset=-2.97)
"""Of the similarity: a logistic fit on 600 dev pairs each of MSRP, BQ, BANKING77 and ths_finance."""
log = logging.getLogger(__name__)


def from_pretrained(
    name: str | PathLike[str], *, float32: bool = False, threads: int | None = None, quiet: bool = False
) -> Matcher:
    """A pretrained model as it is. BERT and XLM-R models need no torch.

    Args:
        name: "en", "multilingual", or the Hugging Face name or folder of a sentence encoder or a reranker.
        float32: Keep the weights in float32, not in int8.
        threads: Cores to use; by default all that are available.
        quiet: Print warnings only.
    """
    with job_notes(quiet=quiet):
        pretrained = find_model(name, [], "NAME")
        if any(kind.endswith("ForSequenceClassification") for kind in pretrained.config.get("architectures") or ()):
            return Matcher(_reranker_files(pretrained, float32=float32), threads)
        log.info("%s: the threshold is a general one; check it on your own pairs with `evaluate`", pretrained.name)
        return pulled_encoder(pretrained, float32=float32, threads=threads)


def pulled_encoder(pretrained: Pretrained, *, float32: bool, threads: int | None) -> Matcher:
    """It is also where the `encoder` net starts."""
    files = converted(pretrained, float32=float32)
    config = MatcherConfig(
        net="encoder",
        scorer="encoder",
        settings={"float32": float32},
        labels=Labels(PARAPHRASE.name),
        parameters=sum(map(prod, pretrained.weight_shapes())),
        pretrained=pretrained.name,
        sizes={"pretrained": {"config": portable_config(pretrained.config), "pooling": read_recipe(pretrained).head}},
        calibration=_GENERAL_CALIBRATION,
    )
    return Matcher({CONFIG: config.to_json(), **text_file(WrittenSegmenter(dropped="")), **files}, threads)


def _reranker_files(pretrained: Pretrained, *, float32: bool) -> Files:
    """The same as those of a trained `transformer`, so that `--init` can start from them."""
    labels = _labels(pretrained)
    network = pretrained_network(pretrained, "classifier")
    tokenizing = Tokenizing.of(pretrained, NAMES, texts=2)
    description = tokenizing.description(pretrained.config)
    config = MatcherConfig(
        net="transformer",
        scorer="cross-encoder",
        settings={"float32": float32},
        labels=labels,
        parameters=network.parameters,
        pretrained=pretrained.name,
        sizes={"usual_length": 1, "outputs": labels.outputs, "symmetric": False, "pretrained": description},
        limits=Limits(joined=True),
    )
    form = pair_config(pretrained.name, description, most_tokens(pretrained), float32=float32)
    files = {CONFIG: config.to_json(), **text_file(WrittenSegmenter(dropped="")), **tokenizing.files}
    return files | network_files(network, form, NAMES)


def _labels(pretrained: Pretrained) -> Labels:
    """A model with several outputs, such as one for entailment, classifies."""
    named = pretrained.config.get("id2label") or {str(at): at for at in range(pretrained.config.get("num_labels", 2))}
    if len(named) == 1:
        return Labels(RANK.name)
    return Labels(CLASSIFY.name, tuple(named[key] for key in sorted(named, key=int)))
