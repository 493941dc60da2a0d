"""The presets: which nets `train` mixes when none is named."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from os import fspath

import numpy as np

from samesense.encoders.choice import DEFAULTS, ENGLISH, MULTILINGUAL, default_encoder, find_model
from samesense.encoders.hub import DownloadError
from samesense.encoders.sentence import NAMES
from samesense.encoders.transformer import Transformer
from samesense.errors import InputError, listing, quote
from samesense.matching.matcher import Matcher
from samesense.nets.encoder import EncoderSettings
from samesense.nets.settings import FEW_PAIRS, Settings
from samesense.nets.transformer import TransformerSettings
from samesense.pulling import pulled_encoder
from samesense.text.scripts import is_han
from samesense.training.dataset import Dataset
from samesense.training.plan import Folder, Plan, is_pulled_encoder

ENCODER, CROSS_ENCODER = "encoder", "transformer"
PRESETS = {"fast": (), "balanced": (ENCODER,), "best": (ENCODER, CROSS_ENCODER)}
"""The nets that follow the small one."""
_SETTINGS: dict[str, type[Settings]] = {ENCODER: EncoderSettings, CROSS_ENCODER: TransformerSettings}
_CROSS_ENCODERS = {
    "en": "FacebookAI/roberta-base",
    "en, ranking": "cross-encoder/ms-marco-MiniLM-L12-v2",
    "zh": "google-bert/bert-base-chinese",
    "other": "FacebookAI/xlm-roberta-base",
}
_MOST_WORK = 1e13
"""Of one tuning of the encoder: tokens times the layers' weights. Two cores with bfloat16 need about 90 seconds."""
_SHORTENED_LAYERS, _ROWS_TO_SHORTEN = 10, 600
"""With so many rows to tune on, the multilingual encoder is better, and faster, without the top two of its layers."""
_CROSS_ENCODER_EPOCHS, _CROSS_ENCODER_PAIRS = 3, 60_000
"""It takes fewer epochs where those already show it about so many pairs."""
_FOR_FEW_PAIRS = {"learning_rate": 3e-5, "decay": True}
_FOR_MANY_PAIRS = {"learning_rate": 5e-5, "decay": True, "batch_size": 64, "frozen": 0.34}
_SAMPLED_TEXTS = 2000
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Preset:
    name: str
    slow_nets: tuple[str, ...]
    encoder: Matcher | Folder
    """A name or a folder, "auto", or a model to start from."""
    cross_encoder: Matcher | Folder | None
    settings: Mapping[str, Mapping[str, object]]
    """By net."""

    def small_plan(
        self, make_plan: Callable[..., Plan], init: Matcher | None, *, pretrained: Folder | None, **options: object
    ) -> Plan:
        """`pretrained` starts the small net's vectors, unless it is the cross-encoder."""
        own_start = next((part for net, part in init.parts().items() if net not in _SETTINGS), None) if init else None
        table = None if CROSS_ENCODER in self.slow_nets else pretrained
        return make_plan(None, self.settings.get(""), init=own_start, pretrained=table, **options)

    def slow_plans(self, data: Dataset, make_plan: Callable[..., Plan]) -> list[Plan]:
        """The downloads happen now. A model that the user did not name is done without, if it cannot be had."""
        texts = data.train.distinct_texts()
        sample = [data.segmenter.joined(data.words[at]) for at in texts[:: 1 + len(texts) // _SAMPLED_TEXTS]]
        planners = {ENCODER: self._encoder_plan, CROSS_ENCODER: self._cross_encoder_plan}
        named = {ENCODER: self.encoder not in ("auto", *DEFAULTS), CROSS_ENCODER: self.cross_encoder is not None}
        plans: list[Plan] = []
        for net in self.slow_nets:
            try:
                plan = planners[net](data, sample, partial(make_plan, net))
            except DownloadError as error:
                if named[net]:
                    raise
                log.warning("%s. Going on as --preset %s", error, "balanced" if plans else "fast")
                break
            # One segmenter serves the whole mix.
            plans.append(replace(plan, reads_as_written=False, settings_prefix=f"{net}."))
        return plans

    def _encoder_plan(self, data: Dataset, sample: list[str], make_plan: Callable[..., Plan]) -> Plan:
        start, settings = self.encoder, self.settings.get(ENCODER, {})
        if not isinstance(start, Matcher):
            model = find_model(start, sample, "--encoder")
            log.info("encoder: %s", model.name)
            start = pulled_encoder(model, float32=EncoderSettings.parse(settings).float32, threads=1)
        if is_pulled_encoder(start) and start.saved.pretrained == MULTILINGUAL and data.size >= _ROWS_TO_SHORTEN:
            settings = {"layers": _SHORTENED_LAYERS, **settings}
        plan = make_plan(settings, init=start)
        return plan if "epoch_size" in settings else _bounded(plan, sample)

    def _cross_encoder_plan(self, data: Dataset, sample: list[str], make_plan: Callable[..., Plan]) -> Plan:
        settings = self.settings.get(CROSS_ENCODER, {})
        if isinstance(self.cross_encoder, Matcher):
            return make_plan(settings, init=self.cross_encoder)
        name = fspath(self.cross_encoder or _CROSS_ENCODERS[_language(sample, ranks=data.labels.kind.ranks)])
        log.info("cross-encoder: %s", name)
        usual = _FOR_MANY_PAIRS if data.size > 2 * FEW_PAIRS else _FOR_FEW_PAIRS
        plan = make_plan({**usual, **settings}, pretrained=name)
        epochs = round(_CROSS_ENCODER_PAIRS / data.epoch_pairs(plan.settings.negatives))
        return replace(plan, epochs=min(max(epochs, 1), _CROSS_ENCODER_EPOCHS))


def choose_preset(
    name: str | None,
    *,
    has_net: bool,
    encoder: Folder | None,
    pretrained: Folder | None,
    init: Matcher | None,
    has_teacher: bool,
    settings: Mapping[str, object],
) -> Preset | None:
    """None where one net is trained: one that is named, or that of `init`."""
    if name is not None and name not in PRESETS:
        raise InputError(f"there is no preset {quote(name)}; choose among {listing(PRESETS)}")
    if has_net:
        if name or encoder:
            raise InputError("--net trains one net, and --preset and --encoder choose a mix; give one or the other")
        return None
    starts = {net: part for net, part in init.parts().items() if net in _SETTINGS} if init else {}
    if init and not (name or encoder or init.saved.stages or is_pulled_encoder(init)):
        return None
    if isinstance(encoder, str) and encoder.lower() == "none":
        name, encoder = name or "fast", None
        slow_nets = tuple(net for net in PRESETS[name] if net != ENCODER)
    else:
        wants_a_small_net = (has_teacher or pretrained) and not (encoder or starts)
        name = name or ("best" if CROSS_ENCODER in starts else "fast" if wants_a_small_net else "balanced")
        slow_nets = PRESETS[name]
    if encoder and (ENCODER not in slow_nets or ENCODER in starts):
        raise InputError(f"{'--init has its own' if starts else '--preset fast has no'} encoder; leave out --encoder")
    if starts and not starts.keys() & set(slow_nets) and init and not init.saved.stages:
        raise InputError(f"--preset {name} has no use for the {init.saved.net} in --init; leave out one of them")
    return Preset(
        name=name,
        slow_nets=slow_nets,
        encoder=starts.get(ENCODER) or encoder or "auto",
        cross_encoder=starts.get(CROSS_ENCODER) or (pretrained if CROSS_ENCODER in slow_nets else None),
        settings=_settings_by_net(settings, slow_nets),
    )


def _settings_by_net(settings: Mapping[str, object], slow_nets: tuple[str, ...]) -> dict[str, dict[str, object]]:
    """`encoder.length` is the encoder's. Keys without a net's name are the small net's, and stand under ""."""
    by_net: dict[str, dict[str, object]] = defaultdict(dict)
    for key, value in settings.items():
        net, _, name = key.rpartition(".")
        if net and net not in slow_nets:
            raise InputError(f"the setting {quote(key)} is for {net}, which this preset does not train; leave it out")
        by_net[net][name] = value
    for net in by_net.keys() - {""}:
        _SETTINGS[net].parse(by_net[net])
    return dict(by_net)


def _language(sample: list[str], *, ranks: bool) -> str:
    if default_encoder(sample) == ENGLISH:
        return "en, ranking" if ranks else "en"
    return "zh" if sum(any(map(is_han, text)) for text in sample) > 0.8 * len(sample) else "other"


def _bounded(plan: Plan, sample: list[str]) -> Plan:
    """The bound is on work, not on the clock, so that a busy machine gives the same model."""
    start = plan.pulled or plan.init
    assert start
    assert isinstance(plan.settings, EncoderSettings)
    saved = Transformer(start.files, NAMES, threads=1)
    lengths = np.array([len(saved.tokenizer.ids(text)) for text in sample]).clip(max=plan.settings.length)
    work_a_pair = 2 * (lengths.mean() + 2) * (start.saved.parameters - saved.table_size)
    epoch_size = max(1, int(_MOST_WORK / plan.epochs / work_a_pair))
    return replace(plan, settings=plan.settings.model_copy(update={"epoch_size": epoch_size}), keeps_checkpoints=False)
