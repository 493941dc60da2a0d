"""Inputs that are legal but extreme take memory in proportion to their size."""

import subprocess
import sys

import pytest
from toys import tiny_matcher

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
START = """
import random, re, sys, samesense
from pathlib import Path
rng = random.Random(0)
def chinese(length):
    return "".join(chr(rng.randrange(0x4E00, 0x5E00)) for _ in range(length))
"""
END = """
print(int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) // 1024)
"""


def peak_megabytes(program, *arguments):
    done = subprocess.run([sys.executable, "-c", START + program + END, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return int(done.stdout.split()[-1])


def test_the_longest_pair_even_where_it_expands(tmp_path):
    tiny_matcher("swift").save(tmp_path / "model")
    program = "samesense.load(sys.argv[1]).score([(chinese(5000), chinese(5000)), ('㍿' * 5000, '㍿' * 4999 + 'a')])"
    assert peak_megabytes(program, tmp_path / "model") < 300


def test_a_short_query_is_compared_with_the_whole_of_a_long_text(caplog):
    long = "今天" * 2490
    first, second = tiny_matcher("swift").score([("苹果", long + "苹果"), ("苹果", long + "香蕉")])
    assert first != second
    assert "cut" not in caplog.text
    tiny_matcher("swift").score([(long, long + "苹果")])
    assert "cut 2 texts" in caplog.text


def test_one_text_in_ten_thousand_intents(model):
    program = (
        "rows = [{'text': text, 'intent': n} for n in range(10_000) for text in ('hello', f'about {n}')]\n"
        "samesense.load(sys.argv[1]).evaluate(rows)"
    )
    assert peak_megabytes(program, model) < 400


def test_duplicates_among_long_texts():
    assert peak_megabytes("samesense.dedupe([chinese(3000) for _ in range(600)], encoder=None)") < 600


def test_an_faq_of_random_chinese_phrasings():
    program = "samesense.Faq.build([{'text': chinese(15), 'intent': n % 400} for n in range(4000)], encoder=None)"
    assert peak_megabytes(program) < 700
