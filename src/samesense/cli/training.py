"""The commands that need torch."""

from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import samesense
from samesense.cli import options as o
from samesense.cli.printing import print_json, print_metrics, print_table
from samesense.cli.reading import LABELLED, reads

if TYPE_CHECKING:
    from samesense.tables.table import ReadOptions

_DEMO_PAIRS = 600  # about as many as people have


@reads(*LABELLED)
def train(
    pairs: o.Pairs,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to save the model in.")],
    dev: o.Dev = None,
    preset: Annotated[str | None, Option(metavar="NAME", help="fast, balanced (the default) or best.")] = None,
    encoder: Annotated[str | None, Option(metavar="NAME", help="The preset's encoder; by default by language.")] = None,
    net: Annotated[str | None, Option(metavar="NAME", help="One of `samesense nets`, in place of a preset.")] = None,
    task: o.Task = None,
    settings: o.Settings = None,
    epochs: o.Epochs = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the split and the training.")] = 0,
    vectors: o.Vectors = None,
    pretrained: o.Pretrained = None,
    teacher: Annotated[Path | None, Option(metavar="DIR", help="A saved model to learn from as well.")] = None,
    init: Annotated[Path | None, Option(metavar="DIR", help="A saved model to train further.")] = None,
    hard_negatives: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="Mine a ranking's negatives in this cosine band.")
    ] = None,
    dictionary: Annotated[Path | None, Option(metavar="FILE", help="Chinese words to keep whole, one a line.")] = None,
    synonyms: Annotated[Path | None, Option(metavar="FILE", help="Terms that mean the same, a set a line.")] = None,
    baseline: Annotated[bool, Option(help="With --net or --init, also fit `lexical` to compare with.")] = True,
    resume: Annotated[bool, Option("--resume", help="Carry on an unfinished run.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the model in DIR.")] = False,
    quiet: o.Quiet = False,
    device: o.Device = "auto",
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Learn which texts match, and save the model."""
    from samesense.nets.settings import assignments

    samesense.train(
        pairs,
        out=out,
        dev=dev,
        preset=preset,
        encoder=encoder,
        net=net,
        task=task,
        settings=assignments(settings or []),
        epochs=epochs,
        seed=seed,
        vectors=vectors,
        pretrained=pretrained,
        teacher=teacher,
        init=init,
        hard_negatives=hard_negatives,
        device=device,
        dictionary=dictionary or (),
        synonyms=synonyms or (),
        baseline=baseline,
        resume=resume,
        overwrite=overwrite,
        threads=threads,
        quiet=quiet,
        **reading,
    )


@reads(*LABELLED)
def compare(
    pairs: o.Pairs,
    test: Annotated[str, Option(metavar="FILE", help="Labelled data to measure each net on.")],
    nets: Annotated[
        str | None, Option(metavar="A,B", help="Names, each with any settings of its own: esim,abcnn:variant=1.")
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Runs of each net.")] = 3,
    as_json: o.Json = False,
    report: o.Report = None,
    record: Annotated[Path, Option(metavar="FILE", help="Finished runs, which are not run again.")] = Path(
        "samesense-compare.jsonl"
    ),
    dev: o.Dev = None,
    task: o.Task = None,
    settings: o.Settings = None,
    epochs: o.Epochs = None,
    vectors: o.Vectors = None,
    pretrained: o.Pretrained = None,
    quiet: o.Quiet = False,
    device: o.Device = "auto",
    threads: o.Threads = None,
    *,
    reading: "ReadOptions",
) -> None:
    """Train several nets on the same split, and set their quality beside their cost."""
    from samesense.nets.settings import assignments
    from samesense.tables.writing import file_writer

    write = report and file_writer(report, ["html", "htm"], [pairs, test, dev])
    found = samesense.compare(
        pairs,
        test,
        nets=nets,
        seeds=seeds,
        dev=dev,
        task=task,
        settings=assignments(settings or []),
        epochs=epochs,
        vectors=vectors,
        pretrained=pretrained,
        record=record,
        device=device,
        threads=threads,
        quiet=quiet,
        **reading,
    )
    if as_json:
        print_json(asdict(found))
    else:
        print_table(found.table())
    if write:
        from samesense.report.pages import comparison_page

        write(comparison_page(found))
    if all(result.error for result in found.results):
        raise Exit(1)


def nets(name: Annotated[str | None, Argument(metavar="[NAME]", help="Show this net's settings.")] = None) -> None:
    """List the nets, or show one net's settings."""
    from inspect import getdoc

    from samesense.nets.catalogue import CATALOGUE, find_net

    if name is None:
        print_table([(known, (getdoc(net) or "").split("\n")[0]) for known, net in CATALOGUE.items()])
        return
    _, net = find_net(name)
    print(getdoc(net), end="\n\n")
    print_table([(f"{key}={default}", meaning) for key, default, meaning in net.settings_class.describe()])


def demo(out: Annotated[Path | None, Option(metavar="DIR", help="Keep the model in this folder.")] = None) -> None:
    """Train on the bundled tax help desk, evaluate, score new pairs, and ask an FAQ."""
    from samesense.encoders.hub import DownloadError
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
    train_pairs, _, test_pairs = labelled_pairs()
    matcher = samesense.train(Random(0).sample(train_pairs, _DEMO_PAIRS), out=out)
    print("\nOn pairs of questions that training never saw, where half of the non-matches are near-misses:")
    print_metrics(matcher.evaluate(test_pairs))
    print("\nNew pairs:")
    scores = matcher.score(NEW_PAIRS)
    decided = zip(scores, matcher.decide(scores), NEW_PAIRS, strict=True)
    print_table([(f"{score:.3f}", label, " | ".join(pair)) for score, label, pair in decided])
    print(f"\nThe best matches for {QUERY!r}:")
    print_table([(f"{hit.score:.3f}", hit.text) for hit in matcher.rank(QUERY, CANDIDATES, top=3)])
    print("\nThe same questions as an FAQ, which names the intent or declines:")
    try:
        faq = samesense.Faq.build(questions())
    except DownloadError:
        faq = samesense.Faq.build(questions(), encoder=None)
    replies = zip(faq.ask_many(NEW_QUESTIONS), NEW_QUESTIONS, strict=True)
    for reply, question in replies:
        print(f"{reply.score:.3f}  {reply.answer or f'(no answer; nearest: {reply.suggestions[0].id})'}  {question}")
