"""Distillation: a teacher's scores for the training pairs, and for further pairs made from the training texts alone."""

import logging
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from samesense.arrays import Floats, Ints
from samesense.data.labels import Labels
from samesense.data.pairs import Pairs, split_codes
from samesense.errors import InputError, counted, listing, quote
from samesense.matching.matcher import Matcher
from samesense.nets.settings import Settings
from samesense.search.collection import Collection
from samesense.text.packing import Packed
from samesense.text.segmenter import Words
from samesense.training.dataset import Dataset
from samesense.training.loop.objectives import Objective

_NEIGHBOURS = 4
_TEACHER_SHARE = 0.5  # of a labelled pair's target
_CHUNK = 8192
log = logging.getLogger(__name__)


def check_teacher(teacher: Matcher, labels: Labels) -> None:
    if teacher.kind.has_classes != labels.kind.has_classes:
        raise InputError(f"the --teacher's task is {teacher.task}, which cannot teach {labels.task}; choose another")
    if labels.kind.has_classes and list(map(str, teacher.labels)) != list(map(str, labels.names)):
        theirs, ours = (listing(map(quote, names)) for names in (teacher.labels, labels.names))
        raise InputError(f"the --teacher's classes are {theirs}, and the file's are {ours}; make them the same")


def taught_by(teacher: Matcher, data: Dataset, settings: Settings, seed: int) -> Dataset:
    """The dataset with `taught` pairs: its own, whose targets move towards the teacher's, and the mined ones."""
    rng, task = np.random.default_rng(seed), data.labels.kind
    own = Objective(task, data.train, settings.model_copy(update={"transitive": 0})).labelled(rng)
    near = _near_pairs(own, data, settings.mined // 2, rng)
    *edited, new_texts = _edited_pairs(own, data, teacher, settings.mined - len(near[0]), rng)
    left, right = (np.concatenate(sides) for sides in zip((own.left, own.right), near, edited, strict=True))
    log.info("the teacher scores %s and %s more", counted(len(own), "training pair"), f"{len(left) - len(own):,}")
    targets = _shares(teacher, data.spellings + new_texts, left, right)
    labelled = np.eye(targets.shape[1])[own.targets.astype(int)] if task.has_classes else own.targets
    targets[: len(own)] += (1 - _TEACHER_SHARE) * (labelled - targets[: len(own)])
    words = Packed.of([*data.words, *map(data.segmenter.words, new_texts)])
    return replace(
        data, words=words, taught=Pairs(left, right, targets), spellings=data.spellings + new_texts, starts={}
    )


def _shares(teacher: Matcher, texts: list[str], left: Ints, right: Ints) -> Floats:
    found = []
    for start in range(0, len(left), _CHUNK):
        sides = ([texts[at] for at in side[start : start + _CHUNK]] for side in (left, right))
        found.append(teacher.normalized_scores(*sides))
        if start + _CHUNK < len(left):
            log.info("the teacher has scored %s of %s", f"{start + _CHUNK:,}", counted(len(left), "pair"))
    return np.concatenate(found)


def _near_pairs(own: Pairs, data: Dataset, count: int, rng: Generator) -> tuple[Ints, Ints]:
    """Pairs in which one text has given way to another that resembles it."""
    texts = own.distinct_texts()
    ends = Collection.of_words([data.words[at] for at in texts], None, 1).neighbours(_NEIGHBOURS)
    hosts, guests = texts[np.concatenate(ends)], texts[np.concatenate(ends[::-1])]
    order = hosts.argsort(kind="stable")
    hosts, guests = hosts[order], guests[order]
    rows = rng.integers(len(own), size=2 * count)
    sides = np.stack([own.left[rows], own.right[rows]])
    changed = rng.integers(2, size=len(rows)) if not data.labels.kind.ranks else np.ones(len(rows), int)
    cells = changed, np.arange(len(rows))
    first, last = hosts.searchsorted(sides[cells]), hosts.searchsorted(sides[cells], side="right")
    sides[cells] = np.append(guests, 0)[first + rng.integers(np.maximum(last - first, 1))]
    found = Pairs(sides[0], sides[1], np.zeros(len(rows)))[(last > first) & (sides[0] != sides[1])]
    return split_codes(rng.permutation(np.setdiff1d(found.codes(symmetric=False), own.codes(symmetric=False)))[:count])


def _edited_pairs(
    own: Pairs, data: Dataset, teacher: Matcher, count: int, rng: Generator
) -> tuple[Ints, Ints, list[str]]:
    """Pairs in which a stretch of one text is cut, or replaced from the other text or a third. The new texts follow."""

    def words(text: int) -> Words:
        return teacher.segmenter.plain.words(data.spellings[text])

    def stretch(text: Words) -> slice:
        size = int(rng.integers(1, max(1, len(text) // 3) + 1))
        return slice(start := int(rng.integers(max(1, len(text) - size + 1))), start + size)

    rows = rng.integers(len(own), size=count)
    sides, texts = np.stack([own.left[rows], own.right[rows]], axis=1).astype(np.int64), []
    for pair in sides:
        side, kind = rng.integers(2), rng.integers(3)
        text, source = words(pair[side]), words(pair[1 - side] if kind == 1 else rng.choice(own.right))
        cut = stretch(text)
        texts.append(
            teacher.segmenter.plain.joined(
                text[: cut.start] + (source[stretch(source)] if kind else ()) + text[cut.stop :] or text
            )
        )
        pair[side] = len(data.words) + len(texts) - 1
    return sides[:, 0], sides[:, 1], texts
