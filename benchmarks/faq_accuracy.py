"""The FAQ with default settings on the test traffic of public sets: as it is built, and as it learns from a log."""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from faq_sets import SETS, FaqSet, Rows

from samesense import Faq

UNANSWERABLE_SHARE = 0.2
BUILT = ["sofmattress", "curekart", "covid", "stackfaq", "ths-1", "banking77", "clinc150", "ths"]
LOG_SIZE, ROUNDS, VERDICTS = 4000, 4, 50


def figures(faq: Faq, traffic: Rows) -> dict[str, float]:
    """`precision` is for traffic of which a fifth has no answer, where any has none."""
    results = faq.evaluation([{"question": text, "id": entry} for text, entry in traffic]).results
    has_answer = np.array([result.expected is not None for result in results])
    is_first = np.array([result.place == 0 for result in results])
    is_answered = np.array([result.reply.answer is not None for result in results])
    unanswerable = UNANSWERABLE_SHARE / max(1, (~has_answer).sum())
    shares = np.where(has_answer, (1 - UNANSWERABLE_SHARE) / has_answer.sum(), unanswerable)
    return {
        "top-1": is_first[has_answer].mean(),
        "rightly answered": (is_first & is_answered)[has_answer].mean(),
        "precision": shares @ (is_first & is_answered) / (shares @ is_answered),
        "precision as it is": is_first[is_answered].mean(),
    }


def show(title: str, faq: Faq, traffic: Rows) -> None:
    print(f"{title:<50}", *(f"{name} {value:.3f} " for name, value in figures(faq, traffic).items()), flush=True)


def reviewed(faq: Faq, log: Rows) -> Faq:
    """The data set's labels stand in for a person's verdicts."""
    truth = dict(log)
    for _ in range(ROUNDS):
        picked = faq.review(list(truth), VERDICTS)
        verdicts = [
            {"question": p.question, "verdict": truth[p.question] or "none", "picked": p.picked} for p in picked
        ]
        faq = faq.learned(verdicts, quiet=True)
    return faq


def learning_from_one_phrasing(name: str, given: FaqSet, faq: Faq) -> None:
    log = given.log[:LOG_SIZE]
    show(name, faq, given.test)
    faq = faq.learned([text for text, _ in log], quiet=True)
    show(f"{name}, an unchecked log", faq, given.test)
    at_random = [{"question": text, "verdict": entry} for text, entry in Random(0).sample(log, ROUNDS * VERDICTS)]
    show(f"{name}, and 200 random verdicts", faq.learned(at_random, quiet=True), given.test)
    show(f"{name}, and 200 picked ones instead", reviewed(faq, log), given.test)


def learning_from_real_traffic(name: str, given: FaqSet, faq: Faq) -> None:
    """The dev half is the log, and no test question is in it."""
    faq = faq.learned([text for text, _ in given.dev], quiet=True)
    show(f"{name}, after 200 verdicts", reviewed(faq, given.dev), given.test)


def whole(name: str, given: FaqSet) -> FaqSet:
    """BANKING77's dev questions are part of its usual training set."""
    return replace(given, phrasings=given.phrasings + given.dev) if name == "banking77" else given


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=[*BUILT, "banking77-1", "clinc150-1"])
    parser.add_argument("--no-tune", action="store_true")
    given = parser.parse_args()
    for name in given.sets:
        data = whole(name, SETS[name](given.data))

        def build(data: FaqSet) -> Faq:
            return Faq.build(data.sheet(), tune=not given.no_tune, quiet=True)

        faq = build(data)
        if name in ("banking77-1", "clinc150-1"):
            learning_from_one_phrasing(name, data, faq)
            continue
        show(name, faq, data.test)
        if name in ("sofmattress", "curekart"):
            learning_from_real_traffic(name, data, faq)
        if name in ("covid", "stackfaq", "ths-1"):
            show(f"{name}, a fifth of its entries removed", build(data.with_gaps()), data.with_gaps().test)


if __name__ == "__main__":
    main()
