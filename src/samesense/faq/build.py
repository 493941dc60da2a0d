"""Entries to the files of a saved FAQ. This needs scikit-learn but not torch."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib import resources
from importlib.metadata import version

import numpy as np
import safetensors.numpy

from samesense.arrays import Floats, Ints
from samesense.errors import InputError, counted
from samesense.faq.calibration import Material, tune
from samesense.faq.conflicts import review
from samesense.faq.heads import affords_heads, learn
from samesense.faq.parts import ARRAYS, CONFIG, ENTRIES, Parts, answer_numbers
from samesense.faq.sheet import Entry
from samesense.search.features import Features
from samesense.store import Files, to_json
from samesense.text.packing import fingerprints

log = logging.getLogger(__name__)


def build_files(
    entries: Sequence[Entry],
    unanswerable: Sequence[str],
    precision: float,
    parts: Parts,
    known: Mapping[str, Floats],
    columns: Mapping[str, str],
) -> Files:
    """`known` holds the vectors of texts that need not be encoded again."""
    if not 0.5 <= precision < 1:
        raise InputError(f"--precision is {precision}; give a share from 0.5 up to, but not including, 1")
    phrasings = [text for entry in entries for text in entry.phrasings]
    owners = np.arange(len(entries)).repeat([len(entry.phrasings) for entry in entries])
    log.info("%s entries with %s", f"{len(entries):,}", counted(len(phrasings), "phrasing"))
    # Gibberish and off-topic questions, model-written, that every FAQ is tuned to decline.
    strays = (resources.files("samesense.faq") / "strays.txt").read_text("utf-8").splitlines()
    texts = [*phrasings, *unanswerable, *strays]
    words = [parts.featurizer.segmenter.words(text) for text in texts]
    features = Features.of(words, _vectors(texts, parts, known))
    if not features.counts[: len(phrasings)].nnz:
        raise InputError("every question of the FAQ is blank; name their column with --text")

    def rerank(left: Ints, right: Ints) -> Floats:
        return parts.rerank([texts[at] for at in left], [texts[at] for at in right])

    tuning = tune(
        Material(features, owners, len(unanswerable), answer_numbers(entries), rerank if parts.matcher else None),
        precision,
    )
    bank = learn(features[: len(phrasings)], owners, has_heads=affords_heads(owners))
    used = ", ".join(f"{name} {weight:.2f}" for name, weight in tuning.weights.items() if weight)
    if figures := tuning.held_out:
        log.info("signals: %s", used)
        log.info(
            "on %s held-out phrasings: top-1 %.3f, %.0f%% answered, precision %.3f",
            f"{figures['questions']:,}", figures["top1"], 100 * figures["answered"], figures["precision"],
        )  # fmt: skip
        if figures["precision"] < precision - 0.005:
            log.warning("that is short of the precision of %g; add phrasings, or merge entries that overlap", precision)
    else:
        log.info("too few entries have several phrasings to fit weights or measure precision; signals: %s", used)
    config = {
        "samesense": version("samesense"),
        "encoder": None,
        "precision": precision,
        "columns": columns,
        **asdict(tuning),
        **review(entries, words[: len(phrasings)], bank),
    }
    arrays = bank.arrays() | {"fingerprints": fingerprints(words[: len(phrasings)])}
    if features.vectors is not None:
        arrays["other_vectors"] = features.vectors[len(phrasings) :]
    content = {"entries": [vars(entry) for entry in entries], "unanswerable": list(unanswerable), "strays": strays}
    return {
        **parts.files(),
        CONFIG: to_json(config, 2),
        ENTRIES: to_json(content),
        ARRAYS: safetensors.numpy.save(arrays),
    }


def _vectors(texts: Sequence[str], parts: Parts, known: Mapping[str, Floats]) -> Floats | None:
    if parts.featurizer.encoder is None:
        return None
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        log.info("encoding %s", counted(len(new), "text"))
        known = {**known, **dict(zip(new, np.array(parts.featurizer.vectors(new)), strict=True))}
    return np.stack([known[text] for text in texts])
