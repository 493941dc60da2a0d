import json
import warnings

import pytest
from toys import tiny_matcher

from samesense import InputError
from samesense.report.figures import heat_map, saved


@pytest.mark.parametrize("net", ["swift", "lexical", "arc1", "transformer"])
def test_an_effect_is_the_score_less_the_score_without_the_word(net):
    matcher = tiny_matcher(net)
    found = matcher.explain("Buy apple today", "想要 apple")
    whole, without = matcher.score([("buy apple today", "想要 apple"), ("buy today", "想要 apple")])
    assert (found.score, found.left[1].effect) == pytest.approx((whole, whole - without), abs=1e-5)
    assert max(found.left, key=lambda word: word.effect).text == "apple"
    assert [word.text for word in found.right] == ["想要", "apple"]
    assert found.source == ("attention" if net == "swift" else "overlap")


def test_alignment_is_by_word_and_the_same_from_either_side():
    found = tiny_matcher().explain("今天想要苹果", "苹果 buy")
    assert [word.aligned for word in found.left] == [None, None, "苹果"]
    ahead, back = (tiny_matcher("swift").align(*texts) for texts in (("a b pear", "pear"), ("pear", "a b pear")))
    assert [row[0] for row in ahead.weights] == back.weights[0]


def test_classes_are_explained_by_the_predicted_one():
    found = tiny_matcher("lexical", "classify").explain("buy pear", "some pear never")
    assert found.prediction == "refused"
    assert max(found.right, key=lambda word: word.effect).text == "never"


@pytest.mark.parametrize(("left", "message"), [(" ", "blank"), ("pear " * 201, "up to 200 words")])
def test_what_cannot_be_explained_is_refused(left, message):
    with pytest.raises(InputError, match=message):
        tiny_matcher().explain(left, "pear")


def test_the_heat_map_has_a_glyph_for_everything_it_writes():
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each glyph that it lacks
        figure = heat_map(tiny_matcher().explain("怎么开發票 🦊 $ $", "发票 pear"))
        saved(figure, "png")
    assert [label.get_text() for label in figure.axes[2].get_yticklabels()][-3:] == ["U+1F98A", "$", "$"]


def test_the_command(run, model, tmp_path):
    printed = run("explain", model, "buy 苹果", "苹果", "--output", tmp_path / "map.png").out
    assert any(line.split()[:2] == ["苹果", "苹果"] and line.endswith("+" * 10) for line in printed.splitlines())
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads(run("explain", model, "buy 苹果", "苹果", "--json").out)["left"][1]["aligned"] == "苹果"
    assert "name it .png" in run("explain", model, "a", "b", "--output", tmp_path / "map.csv", code=2).err
