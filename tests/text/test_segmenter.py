import pytest
from hypothesis import given
from hypothesis import strategies as st
from opencc import OpenCC
from toys import NOT_EQUAL

from samesense import InputError
from samesense.text.segmenter import Segmenter
from samesense.text.segmenters import WrittenSegmenter

words = Segmenter().words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("发票如何开具呢？", "发票 如何 开具"),
        ("在APP交100元", "在 app 交 100 元"),
        ("I don't know; it’s 3.5%!", "i do n't know it 's 3.5 %"),
        ("learn C++ or C#", "learn c + + or c #"),
        ("-5 or 5, covid-19", "− 5 or 5 covid 19"),
        ("Un café à Zürich", "un café à zürich"),
        ("मुझे हिंदी पसंद", "मुझे हिंदी पसंद"),
        ("Где мой возврат?", "где мой возврат"),
        ("去酒吧吧", "去 酒吧"),
        ("吗？", "吗 ?"),
        (" \t\u200b\u3000", ""),
    ],
)
def test_words(text, expected):
    assert words(text) == tuple(expected.split())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("ＡＢＣ１２３", "abc123"),
        ("怎 么 开\u3000发 票", "怎么开发票"),
        ("怎麼開發票", "怎么开发票"),
        ("裡面的帳號看著不對", "里面的账号看着不对"),
        ("cafe\u0301", "CAFÉ"),
        ("fixed width\x00\x00", "fixed width"),
        ("交 100 元", "交100元"),
    ],
)
def test_forms_of_one_text_are_equal(first, second):
    assert words(first) == words(second)


@pytest.mark.parametrize(
    ("first", "second"),
    [("-5", "5"), ("3.5", "35"), (".5", "5"), ("能退吗", "不能退吗"), ("a != b", "a = b"), ("🦊", "🐙"), ("?", "!")],
)
def test_meaning_is_kept(first, second):
    assert words(first) != words(second)


@pytest.mark.parametrize("region", ["s2t", "s2tw", "s2hk"])
def test_the_example_reads_the_same_in_traditional_characters(region):
    from samesense.example.help_desk import labelled_pairs

    convert = OpenCC(region).convert
    assert [text for text in {pair[0] for pair in labelled_pairs()[0]} if words(convert(text)) != words(text)] == []


@given(st.text(st.characters(exclude_categories=["Cf", "Cc", "Zs", "Zl", "Zp", "Mn"]), min_size=1))
def test_visible_text_never_comes_out_empty_and_outer_spaces_do_not_count(text):
    assert words(text)
    assert words(f"  {text}\n") == words(text)


def test_dictionary_keeps_a_word_whole_in_that_segmenter_only():
    assert "微粒贷" in Segmenter(dictionary=["微粒貸"]).words("微粒贷怎么开通")
    assert "微粒贷" not in words("微粒贷怎么开通")


def test_synonyms_become_their_lines_first_term():
    segmenter = Segmenter(synonyms=[["个税", "个人所得税"], ["VAT", "value added tax"], ["levy", "value"]])
    assert segmenter.words("个人所得税怎么交") == segmenter.words("个税怎么交")
    assert segmenter.words("Value-added tax value valued") == ("vat", "levy", "valued")


def test_a_synonym_on_two_lines_is_refused():
    with pytest.raises(InputError, match='"b" stands on two lines'):
        Segmenter(synonyms=[["a", "b"], ["c", "b"]])


@pytest.mark.parametrize("sign", ["不", "7", "%"])
def test_signs_that_carry_meaning_cannot_be_dropped(sign):
    with pytest.raises(InputError, match="meaning"):
        Segmenter(dropped=sign)


def test_common_simplified_characters_stay_as_they_are():
    assert words("怎麼 什么") == ("怎么", "什么")


@given(st.lists(st.sampled_from([*"an't sdD15.,-!=_:/()\x1c\t", "n't", "'s"]), max_size=20).map("".join))
def test_the_short_cut_for_ascii_changes_nothing(text):
    keeping = Segmenter(dropped="", simplified={"麼": "么"})
    assert keeping.words(text + " é") == (*keeping.words(text), "é")


@pytest.mark.parametrize(("first", "second"), NOT_EQUAL)
def test_a_sign_that_changes_the_meaning_reaches_the_net(first, second):
    assert words(first) != words(second)
    assert words(f"Hello, {first}?") == ("hello", *words(first))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("WHERE IS MY E-MAIL?!", "where is my e mail"),
        ("Well - I paid (by card), twice...", "well i paid by card twice"),
        ('It says "error 5".', "it says error 5"),
        ("hello , how are you ?", "Hello, how are you?"),
        ("Is 5G faster? 10 GB, 2 Kg", "is 5g faster 10 gb 2 kg"),
        ("余额是－￥５０！", "余额是-¥50"),
        ("请问：【发票】怎么开？（急）", "请问发票怎么开，急"),
        ("怎么办！APP打不开~", "怎么办app打不开"),
        ("Open at 9:00.", "open at 9:00"),
        ("由於", "由于"),
        ("看著", "看着"),
        ("著作權歸誰", "著作权归谁"),
        ("為甚麼沒有回覆", "为什么没有回复"),
        ("帐号", "账号"),
    ],
)
def test_ordinary_case_width_script_and_punctuation_do_not_matter(first, second):
    assert words(first) == words(second)


@pytest.mark.parametrize(
    "text", ["著作权归谁", "甚至", "乾县在哪", "乾隆", "杯盘狼藉", "覆盖范围", "帐篷", "鲁迅著", "幺妹", "瞭望"]
)
def test_simplified_text_keeps_its_spelling(text):
    assert "".join(words(text)) == Segmenter().spelling(text) == text


def test_a_pretrained_model_gets_spelling_and_spacing_as_written():
    segmenter = WrittenSegmenter(dropped="", synonyms=[["VAT", "value added tax"]])
    text = "my  e-mail isn't on 5g (10² ms), 帐号 著作权\tvalue added tax!"
    assert segmenter.joined(segmenter.words(text)) == "my e-mail isn't on 5g (10² ms),帐号著作权vat!"
