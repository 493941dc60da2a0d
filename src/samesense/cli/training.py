"""The commands that need torch."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import samesense
from samesense.cli import options as o
from samesense.cli.printing import print_table
from samesense.errors import InputError, quote


def train(
    pairs: Annotated[str, Argument(metavar="PAIRS", help="A table of pairs, or of texts and their groups.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to save the model in.")],
    dev: Annotated[str | None, Option(metavar="FILE", help="Dev data; by default part of PAIRS is held out.")] = None,
    net: Annotated[str | None, Option(metavar="NAME", help="One of `samesense nets`.")] = None,
    task: Annotated[str | None, Option(metavar="NAME", help="paraphrase, classify, grade or rank.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="See `samesense nets NAME`.")
    ] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="The most epochs; by default 50.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the split and the training.")] = 0,
    vectors: Annotated[Path | None, Option(metavar="FILE", help="GloVe, word2vec or fastText vectors.")] = None,
    dictionary: Annotated[Path | None, Option(metavar="FILE", help="Chinese words to keep whole, one a line.")] = None,
    synonyms: Annotated[Path | None, Option(metavar="FILE", help="Terms that mean the same, a set a line.")] = None,
    baseline: Annotated[bool, Option(help="Also fit `lexical`, to compare with.")] = True,
    resume: Annotated[bool, Option("--resume", help="Carry on an unfinished run.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model in DIR.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Print warnings only.")] = False,
    threads: o.Threads = None,
    left: o.Left = None,
    right: o.Right = None,
    label: o.Label = None,
    positive: o.Positive = None,
    text: o.Text = None,
    group: o.Group = None,
    encoding: o.Encoding = None,
    truncate: o.Truncate = False,
) -> None:
    """Learn which texts match, and save the model."""
    for setting in settings or []:
        if "=" not in setting:
            raise InputError(f"--set {quote(setting)} has no value; write it as KEY=VALUE")
    columns = o.given(left=left, right=right, label=label, positive=positive, text=text, group=group)
    samesense.train(
        pairs,
        out=out,
        dev=dev,
        net=net,
        task=task,
        settings=dict(setting.split("=", 1) for setting in settings or []),
        epochs=epochs,
        seed=seed,
        vectors=vectors,
        dictionary=dictionary or (),
        synonyms=synonyms or (),
        baseline=baseline,
        resume=resume,
        overwrite=overwrite,
        threads=threads,
        quiet=quiet,
        **(columns | o.given(encoding=encoding, truncate=truncate)),
    )


def nets(name: Annotated[str | None, Argument(metavar="[NAME]", help="Show this net's settings.")] = None) -> None:
    """List the nets, or show one net's settings."""
    from inspect import getdoc

    from samesense.nets.catalogue import CATALOGUE, DEFAULT, find_net

    if name is None:
        names = {known: f"{known} (default)" if known == DEFAULT else known for known in CATALOGUE}
        print_table([(names[known], (getdoc(net) or "").split("\n")[0]) for known, net in CATALOGUE.items()])
        return
    net = find_net(name)
    print(getdoc(net), end="\n\n")
    print_table([(f"{key}={default}", meaning) for key, default, meaning in net.settings_class.describe()])


def demo(out: Annotated[Path | None, Option(metavar="DIR", help="Keep the model in this folder.")] = None) -> None:
    """Train on the bundled tax help desk, evaluate, score new pairs, and ask an FAQ."""
    from samesense.cli.printing import print_metrics
    from samesense.example.help_desk import (
        CANDIDATES,
        NEW_PAIRS,
        NEW_QUESTIONS,
        NOTICE,
        QUERY,
        labelled_pairs,
        questions,
    )

    print(NOTICE, end="\n\n", flush=True)
    train_pairs, dev_pairs, test_pairs = labelled_pairs()
    matcher = samesense.train(train_pairs, dev=dev_pairs, out=out, epochs=4)
    print("\nOn pairs of questions that training never saw, where half of the non-matches are near-misses:")
    print_metrics(matcher.evaluate(test_pairs))
    print("\nNew pairs:")
    scores = matcher.score(NEW_PAIRS)
    decided = zip(scores, matcher.decide(scores), NEW_PAIRS, strict=True)
    print_table([(f"{score:.3f}", label, " | ".join(pair)) for score, label, pair in decided])
    print(f"\nThe best matches for {QUERY!r}:")
    print_table([(f"{hit.score:.3f}", hit.text) for hit in matcher.rank(QUERY, CANDIDATES, top=3)])
    print("\nThe same questions as an FAQ, which names the intent or declines:")
    faq = samesense.Faq.build(questions(), encoder=None, quiet=True)
    replies = zip(faq.ask_many(NEW_QUESTIONS), NEW_QUESTIONS, strict=True)
    for reply, question in replies:
        print(f"{reply.score:.3f}  {reply.answer or f'(no answer; nearest: {reply.suggestions[0].id})'}  {question}")
