"""`samesense.from_pretrained`: a matcher with no training."""

import logging
from os import PathLike

from samesense.data.labels import Labels
from samesense.encoders.choice import find_model
from samesense.encoders.conversion import Tokenizing, most_tokens, network_files, pair_config, pretrained_network
from samesense.encoders.hub import Pretrained
from samesense.log import show_notes
from samesense.matching.config import CONFIG, MatcherConfig
from samesense.matching.cross_encoder import NAMES
from samesense.matching.matcher import Matcher
from samesense.matching.scorers import text_file
from samesense.store import Files
from samesense.tasks import CLASSIFY, RANK
from samesense.text.batching import Limits
from samesense.text.segmenters import WrittenSegmenter

log = logging.getLogger(__name__)


def from_pretrained(
    name: str | PathLike[str], *, float32: bool = False, threads: int | None = None, quiet: bool = False
) -> Matcher:
    """A pretrained model as it is. BERT and XLM-R models need no torch.

    Args:
        name: A reranker's Hugging Face name or folder.
        float32: Keep the weights in float32, not in int8.
        threads: Cores to use; by default all that are available.
        quiet: Print warnings only.
    """
    with show_notes(logging.WARNING if quiet else logging.INFO):
        pretrained = find_model(name, [], "NAME")
        if not any(kind.endswith("ForSequenceClassification") for kind in pretrained.config.get("architectures") or ()):
            raise pretrained.unusable("it is no reranker")
        return Matcher(_reranker_files(pretrained, float32=float32), threads)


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
