import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from toys import fruit_pairs, tiny_matcher, write_tsv

from samesense import InputError
from samesense.tables.table import read_table

HOSTILE = [("q1", "q2", "score"), ("=1+1", "@apple", "-5"), ("苹果", "", "007"), ("\x1b[31mpear", "pear [b]", "x")]


def test_train_shows_the_baselines_then_evaluate_prints_json(run, tmp_path):
    pairs = write_tsv(tmp_path / "pairs.tsv", fruit_pairs(200))
    printed = run("train", pairs, "--out", tmp_path / "m", "--epochs=1", "--set=units=8", "--preset=fast")
    assert printed.out == ""
    *notes, commonest, lexical, net, verdict, saved = printed.err.splitlines()
    assert [line.split()[0] for line in (commonest, lexical, net, saved)] == ["commonest", "lexical", "swift", "saved"]
    assert verdict.startswith("lexical beats the best baseline (commonest label)")
    assert any("lexical did better on dev, so it takes the place of swift" in note for note in notes)
    metrics = json.loads(run("evaluate", tmp_path / "m", pairs, "--json").out)
    assert list(metrics) == ["rows", "accuracy", "precision", "recall", "f1", "auc", "ece"]
    assert metrics["rows"] == 200


def test_score_one_pair(run, model):
    expected = tiny_matcher().score([("苹果", "想要苹果")])[0]
    assert float(run("score", model, "苹果", "想要苹果").out) == pytest.approx(expected, abs=1e-6)
    assert json.loads(run("score", model, "apple", "Apple", "--json").out) == {"score": 1, "prediction": 1}


def test_score_a_file_keeps_every_row_and_column_and_makes_no_formula(run, model, tmp_path):
    rows = list(csv.reader(io.StringIO(run("score", model, "--input", write_tsv(tmp_path / "in", HOSTILE)).out)))
    assert rows[0] == ["q1", "q2", "input_score", "score", "prediction"]
    assert [row[:3] for row in rows[1:]] == [["'=1+1", "'@apple", "-5"], *map(list, HOSTILE[2:])]
    assert rows[2][3:] == ["0.0", "0"]


def test_a_ragged_row_gets_no_score_and_costs_the_others_nothing(run, model, tmp_path):
    (tmp_path / "in.csv").write_text("q1,q2\na,A\nwell, a pear,a pear\nb,B\n")
    printed = run("score", model, "--input", tmp_path / "in.csv")
    assert printed.out.splitlines()[1:] == ["a,A,1.0,1", 'well,"a pear,a pear",,', "b,B,1.0,1"]
    assert "row 3: more cells than columns" in printed.err
    assert tiny_matcher().predict(tmp_path / "in.csv") == [1, None, 1]


def test_a_missing_package_names_its_install_command(run, model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    (tmp_path / "in.xlsx").write_bytes(b"PK\x03\x04")
    assert "run: pip install python-calamine" in run("score", model, "--input", tmp_path / "in.xlsx", code=2).err


@pytest.mark.parametrize("name", ["out.xlsx", "out.parquet", "out.json", "out.jsonl", "out.tsv", "out.csv.gz"])
def test_output_files_read_back(run, model, tmp_path, name):
    run("score", model, "--input", write_tsv(tmp_path / "in", HOSTILE), "--output", tmp_path / name)
    table = read_table(tmp_path / name, {})
    assert table.header == ["q1", "q2", "input_score", "score", "prediction"]
    assert table.strings(0)[:2] == ["'=1+1" if "sv" in name else "=1+1", "苹果"]
    assert table.strings(2)[1] == "007"


def test_classify_gives_each_class_a_column(run, tmp_path):
    tiny_matcher("esim", "classify").save(tmp_path / "m")
    printed = run("score", tmp_path / "m", "--input", write_tsv(tmp_path / "in", [("buy apple", "apple never")]))
    (row,) = csv.DictReader(io.StringIO(printed.out))
    assert list(row) == ["left", "right", "score", "prediction", "p_other", "p_refused", "p_same"]
    assert (row["prediction"], row["score"]) == ("refused", row["p_refused"])


def test_an_output_never_replaces_its_input_and_a_failure_keeps_the_old_output(run, model, tmp_path):
    source, old = write_tsv(tmp_path / "in.tsv", [("a b", "c" * 6000)]), write_tsv(tmp_path / "old.csv", [["kept"]])
    assert "its own input" in run("score", model, "--input", source, "--output", source, code=2).err
    assert "row 1" in run("score", model, "--input", source, "--output", old, code=2).err
    assert old.read_text() == "kept\n"
    assert set(tmp_path.iterdir()) == {source, old}


def test_rank(run, model, tmp_path):
    candidates = write_tsv(tmp_path / "list.txt", [["well, a pear"], ["\x1b[2Jfresh, red apple"], ["a plum, maybe"]])
    (hit,) = json.loads(run("rank", model, "buy apple", "--candidates", candidates, "--top", 1, "--json").out)
    assert (hit["index"], hit["text"]) == (1, "\x1b[2Jfresh, red apple")
    lines = run("rank", model, "buy apple", "--candidates", candidates).out.splitlines()
    assert (len(lines), lines[0]) == (3, f"{hit['score']:.4f}  \\x1b[2Jfresh, red apple")


def test_nets(run):
    assert "swift" in run("nets").out
    assert "blocks=2" in run("nets", "rdn-mesim").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train missing.csv --out m", "missing.csv: No such file"),
        ("train few.tsv --out m", "few.tsv: has 5 usable rows"),
        ("train few.tsv --out few.tsv/m", "cannot be written"),
        ("train pairs.tsv --out m --net bert", 'no net "bert"; choose among swift, lexical'),
        ("train pairs.tsv --out m --task guess", 'no task "guess"'),
        ("train pairs.tsv --out m --set size=3", 'no setting "size"'),
        ("train pairs.tsv --out m --set dropout=2", "dropout=2: input should be less than 1"),
        ("train pairs.tsv --out m --set dropout", "KEY=VALUE"),
        ("train pairs.tsv --out m --epochs 0", "--epochs is 0"),
        ("train pairs.tsv --out m --label gold", 'no column "gold"'),
        ("train pairs.tsv --out m --encoding klingon", 'no encoding "klingon"'),
        ("train pairs.tsv --out m --vectors none.txt", "none.txt: No such file"),
        ("score m one", "give two texts"),
        ("score m one two", "no such folder"),
    ],
)
def test_bad_input_exits_2_with_one_message(run, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_tsv(tmp_path / "few.tsv", fruit_pairs(5))
    write_tsv(tmp_path / "pairs.tsv", fruit_pairs(50))
    assert message in run(*arguments.split(), code=2).err.splitlines()[-1]
    assert len(list(tmp_path.iterdir())) == 2


def test_a_real_process_reads_standard_input_without_a_utf8_locale(model):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "samesense", "score", model, "--input", "-"]
    done = subprocess.run(
        command, input="苹果\t蘋果\n".encode(), capture_output=True, env=os.environ | locale, check=True
    )
    assert done.stdout.decode().splitlines() == ["left,right,score,prediction", "苹果,蘋果,1.0,1"]


def test_an_output_keeps_its_modes_and_replaces_nothing_protected(run, model, tmp_path):
    score = ["score", model, "--input", write_tsv(tmp_path / "in.tsv", [("a b", "c d")]), "--output"]
    (tmp_path / "out.csv").touch(0o600)
    run(*score, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").stat().st_mode & 0o777 == 0o600
    (tmp_path / "out.csv").chmod(0o400)
    assert "read-only" in run(*score, tmp_path / "out.csv", code=2).err
    (tmp_path / "link.json").symlink_to(model / "text.json")
    for part in (model / "config.json", model / "samesense.json", tmp_path / "link.json"):
        assert "part of a saved model" in run(*score, part, code=2).err


def test_a_row_of_blank_cells_scores_as_it_does_in_a_list(run, model, tmp_path):
    (tmp_path / "in.csv").write_text("q1,q2\n,\na,A\n\n,\n")
    assert tiny_matcher().score(tmp_path / "in.csv").tolist() == [0, 1, 0]
    assert run("score", model, "--input", tmp_path / "in.csv").out.splitlines()[1:] == [
        ",,0.0,0",
        "a,A,1.0,1",
        ",,0.0,0",
    ]


def test_an_argument_that_is_not_text_is_refused(run, model, tmp_path):
    undecodable = os.fsdecode("苹果".encode("gbk"))
    candidates = write_tsv(tmp_path / "list.txt", [["a pear"]])
    for command in (["score", "apple"], ["explain", "apple"], ["rank", "--candidates", candidates]):
        assert "not valid text" in run(command[0], model, undecodable, *command[1:], code=2).err
    with pytest.raises(InputError, match="type bytes"):
        tiny_matcher().score([(b"apple", "apple")])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("output", [None, "out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_gets_a_message(model, tmp_path, output):
    command = [sys.executable, "-m", "samesense", "score", model, "--input", write_tsv(tmp_path / "in", HOSTILE)]
    if output:
        (tmp_path / output).symlink_to("/dev/full")
        command += ["--output", tmp_path / output]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, "No space left" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("DefaultCPUAllocator: can't allocate memory")])
def test_running_out_of_memory_gets_a_message(run, model, monkeypatch, error):
    monkeypatch.setattr("samesense.runtime.session.Graph.__init__", Mock(side_effect=error))
    assert "out of memory" in run("score", model, "a", "b", code=2).err
