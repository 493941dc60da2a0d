import json

import pytest
from toys import fruit_pairs, write_tsv

import samesense
from samesense import InputError
from samesense.comparison import api
from samesense.nets.lexical import Lexical

QUICK = {"epochs": 1, "threads": 1, "quiet": True}


class Broken(Lexical):
    def forward(self, left, right):
        raise RuntimeError("shapes do not fit")


def test_the_command_gives_spread_cost_and_a_page(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = write_tsv(tmp_path / "a.tsv", fruit_pairs(300)), write_tsv(tmp_path / "b.tsv", fruit_pairs(200, seed=2))
    command = ["compare", files[0], "--test", files[1], "--nets", "lexical, dssm:hidden=8", "--seeds", 2, "--epochs", 1]
    lexical, dssm = json.loads(run(*command, "--json", "--threads", 1).out)["results"]
    runs = [json.loads(line) for line in (tmp_path / "samesense-compare.jsonl").read_text().split("\n") if line]
    first, second = (found["metrics"]["auc"] for found in runs[2:])
    assert (dssm["metrics"]["auc"], dssm["spread"]["auc"]) == pytest.approx(
        ((first + second) / 2, abs(first - second) / 2**0.5)
    )
    alone = samesense.train(files[0], net="lexical", **QUICK)
    assert runs[0]["metrics"]["auc"] == alone.evaluate(files[1])["auc"]
    assert lexical["parameters"] == alone.config["parameters"] != dssm["parameters"]
    printed = run(*command, "--report", "page.html")
    assert printed.err.count("taken from samesense-compare.jsonl") == 4
    assert printed.out.splitlines()[2].startswith("dssm:hidden=8")
    assert "Quality against speed" in (tmp_path / "page.html").read_text("utf-8")


def test_it_carries_on_past_a_failure_and_after_an_interruption(tmp_path, monkeypatch):
    fitted, fit = [], api.fit_and_judge

    def interrupted(data, plan):
        fitted.append((plan.net, plan.seed, data.fingerprint()))
        if len(fitted) == 3:
            raise KeyboardInterrupt
        return fit(data, plan)

    def compare(test):
        options = {"nets": [Broken, "lexical"], "seeds": 2, "record": tmp_path / "runs", **QUICK}
        return samesense.compare(fruit_pairs(200), test, **options).results

    monkeypatch.setattr(api, "fit_and_judge", interrupted)
    with pytest.raises(KeyboardInterrupt):
        compare(fruit_pairs(100, seed=2))
    with (tmp_path / "runs").open("a") as stream:
        stream.write('\n{"run": "cut sh')
    broken, lexical = compare(fruit_pairs(100, seed=2))
    assert (broken.error, lexical.seeds) == ("RuntimeError: shapes do not fit", 2)
    assert [run[:2] for run in fitted[3:]] == [("Broken", 0), ("lexical", 1)]
    assert len({run[2] for run in fitted}) == 1
    compare(fruit_pairs(100, seed=3))
    assert len(fitted) == 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nets": ["lexical", "bert"]}, 'no net "bert"'),
        ({"nets": ["lexical"], "settings": {"units": 3}}, 'none of these nets has the setting "units"'),
        ({"nets": ["abcnn:variant=4"]}, "variant=4"),
        ({"nets": []}, "no nets"),
        ({"seeds": 0}, "--seeds is 0"),
    ],
)
def test_mistakes_are_refused_before_any_training(options, message):
    with pytest.raises(InputError, match=message):
        samesense.compare("missing.csv", "missing.csv", **options)


def test_another_file_is_not_taken_for_the_record(tmp_path):
    before = (pairs := write_tsv(tmp_path / "pairs.tsv", fruit_pairs(100))).read_bytes()
    with pytest.raises(InputError, match="is not a record"):
        samesense.compare(pairs, pairs, nets=["lexical"], record=pairs, **QUICK)
    assert pairs.read_bytes() == before
