"""The files that other tools export."""

import json

import pandas as pd
import pytest
import xlsxwriter
from toys import CASES, tiny_matcher

from samesense import InputError
from samesense.data.examples import read_examples
from samesense.faq.sheet import read_sheet
from samesense.tables.inputs import read_texts
from samesense.tables.table import read_table

FILES = CASES / "files"
INVOICE = "怎么开发票", "在订单页点击申请发票。"
RENEW = "How do I renew a book?", "Open My Loans and press Renew."


def entries(source, **options):
    return read_sheet(source, options).entries


def written(tmp_path, content, name="faq.txt"):
    (tmp_path / name).write_text(content, "utf-8")
    return tmp_path / name


@pytest.mark.parametrize(
    ("name", "count", "phrasings", "first"),
    [
        ("answer-lost.csv", 3, 9, INVOICE),
        ("index-content.csv", 3, 3, INVOICE),
        ("noted-header.csv", 3, 3, INVOICE),
        ("noted-header-wide.csv", 3, 9, INVOICE),
        ("similar-unknown.csv", 3, 9, INVOICE),
        ("list-cells-faq.json", 3, 9, RENEW),
        ("markdown-table.md", 3, 3, RENEW),
        ("markdown-headings.md", 3, 3, ("Can I return a lamp?", "Yes, within thirty days.")),
        ("intents.yml", 3, 9, (RENEW[0], "renew")),
        ("second-sheet.xlsx", 3, 3, INVOICE),
        ("hidden-sheet.xlsx", 2, 2, ("How do I pay?", "NEW by card")),
        ("big5-euro.csv", 2, 2, ("手續費是多少", "每筆收取€5的費用")),
        ("yes-answers.csv", 3, 3, ("Can I pay by card?", "Yes")),
        ("two-products.csv", 3, 3, ("How do I reset it?", "Hold the pin for 10 s.")),
    ],
)
def test_faq_files(name, count, phrasings, first):
    found = entries(FILES / name)
    assert (len(found), sum(len(entry.phrasings) for entry in found)) == (count, phrasings)
    assert (found[0].phrasings[0], found[0].answer) == first


def test_a_guess_is_announced_with_its_option_and_every_column_is_accounted_for(tmp_path, caplog):
    caplog.set_level("INFO", "samesense")
    sheet = (
        "question,also asked,script,team\nHow do I pay?,Ways to pay,You can pay by card.,a\nLate?,,It costs a fee.,a\n"
    )
    with pytest.raises(InputError, match=r'could be any of "also asked", "script".*--answer'):
        entries(written(tmp_path, sheet + "Refund?,Money back,In ten days.,a\n"))
    first, _ = entries(written(tmp_path, sheet), alternatives="also asked")
    assert (first.phrasings, first.answer) == (["How do I pay?", "Ways to pay"], "You can pay by card.")
    assert 'guessed that "script" holds the answers; if not, give --answer' in caplog.text
    assert 'alternatives "also asked", answer "script"; not searched, only kept as fields: "team"' in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        "Q: How do I pay?\nQ: Ways to pay\nA: By card.\nOr in cash.\n\nQ: Late?\nA: Never.\n",
        "Our FAQ, 2027\r\n\r\n问：How do I pay?\r\n问：Ways to pay\r\n"
        "答：By card.\r\nOr in cash.\r\n问：Late?\r\n答：Never.",
        "# FAQ\n**Q1: How do I pay?**\n**Q2:** Ways to pay\n"
        "**A:** By card.\nOr in cash.\n## More\nQ: Late?\nA: Never.\n",
        "# FAQ\nHello.\n\n| Q | A |\n|:--|--|\n"
        "| How do I pay? \\| Ways to pay | By card.<br>Or in cash. |\n| Late? | Never. |\n",
        'question,answer\n"[""How do I pay?"", ""Ways to pay""]","By card.\nOr in cash."\n"[\'Late?\']",Never.\n',
        json.dumps(
            {
                "result": {
                    "items": [
                        {"n": 1, "faq": {"q": ["How do I pay?", "Ways to pay"], "a": "By card.\nOr in cash."}},
                        {"n": 2, "faq": {"q": ["Late?"], "a": "Never."}},
                    ]
                }
            }
        )
        + "\n\n",
    ],
)
def test_documents_and_lists(tmp_path, content):
    found = [(entry.phrasings, entry.answer) for entry in entries(written(tmp_path, content))]
    assert found == [(["How do I pay?", "Ways to pay"], "By card.\nOr in cash."), (["Late?"], "Never.")]


def test_headings_under_a_question_belong_to_its_answer_and_those_above_name_its_section(tmp_path):
    content = "# Help\nWelcome.\n## Paying\n### 1. How do I *pay*?\nSo:\n"
    content += "#### Step one\n```\n# no heading\n```\n### Fees\nNone.\n"
    pay, fees = entries(written(tmp_path, content))
    assert (pay.phrasings, pay.answer) == (["How do I pay?"], "So:\n#### Step one\n```\n# no heading\n```")
    assert (fees.answer, fees.fields) == ("None.", {"section": "Paying"})


def test_a_cell_may_hold_what_looks_like_a_document(tmp_path):
    answer = "## Steps\n\n| a | b |\n|---|---|\nQ: why?\nA: so."
    pd.DataFrame({"question": ["How?"], "answer": [answer]}).to_csv(tmp_path / "faq.csv", index=False)
    assert entries(tmp_path / "faq.csv")[0].answer == answer


def test_rasa_entities_lose_their_marks_and_responses_become_answers(tmp_path):
    nlu = 'version: "3.1"\nnlu:\n- intent: faq/no\n  examples: |\n    - to [Oslo](city) or [Rome]{"entity": "city"}\n'
    (entry,) = entries(written(tmp_path, nlu + "- synonym: x\nresponses:\n  utter_faq/no:\n  - text: Not there.\n"))
    assert (entry.id, entry.phrasings, entry.answer) == ("faq/no", ["to Oslo or Rome"], "Not there.")


def test_a_sheet_can_be_named_and_an_answer_keeps_its_link(tmp_path):
    assert entries(FILES / "hidden-sheet.xlsx", sheet="old")[0].answer == "OLD by card"
    assert read_texts(FILES / "second-sheet.xlsx", {"sheet": 1}) == ["每行一个问题", "请不要改表头"]
    with pytest.raises(InputError, match='no sheet "x"; give --sheet one of "old", "FAQ"'):
        entries(FILES / "hidden-sheet.xlsx", sheet="x")
    with xlsxwriter.Workbook(tmp_path / "faq.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["question", "How do I pay?"])
        sheet.write("B1", "answer")
        sheet.write_url("B2", "https://example.com/pay#card", string="See our guide")
    assert entries(tmp_path / "faq.xlsx")[0].answer == "See our guide (https://example.com/pay#card)"


@pytest.mark.parametrize(
    ("name", "matches", "negatives"), [("list-cells-train.jsonl", 48, 72), ("numbered-negatives.csv", 24, 48)]
)
def test_a_querys_candidates_on_one_row(name, matches, negatives):
    examples = read_examples(FILES / name, {})
    assert (examples.labels.task, examples.targets.sum(), (examples.targets == 0).sum()) == ("rank", matches, negatives)
    assert not any("[" in text for text in examples.texts)
    assert tiny_matcher("lexical", "rank").evaluate(FILES / name)["queries"] == 24


def test_lists_of_candidates_with_a_list_of_labels_and_lists_where_a_text_is_needed():
    rows = [{"query": f"q {n}", "docs": ["a b", "c d"], "labels": [0, 1]} for n in range(3)]
    assert read_examples(rows, {}).targets.tolist() == [0, 1] * 3
    with pytest.raises(InputError, match="holds lists"):
        tiny_matcher().score(rows)


def test_a_dash_is_no_class(caplog):
    assert read_examples(FILES / "dash-label.jsonl", {}).labels.names == ("contradiction", "entailment", "neutral")
    assert 'with the label "-"' in caplog.text


def test_trailing_cells_of_a_tab_file_are_no_split_text():
    table = read_table(FILES / "ragged-tail.tsv", {})
    assert (len(table), table.shifted, table.strings(2)[4]) == (30, set(), "The blanket costs 7 pounds less.")


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("id,subject\n1,my card is lost\n2,where is my bill\n", ["my card is lost", "where is my bill"]),
        ("Tickets in May,\n,\nticket_id,question\n1,my card is lost\n", ["my card is lost"]),
        ("Hi, I lost my id\nYes, my card\n", ["Hi, I lost my id", "Yes, my card"]),
    ],
)
def test_a_list_is_a_table_under_any_plain_header(tmp_path, content, texts):
    from samesense.tables.inputs import read_texts

    (tmp_path / "list.csv").write_text(content, "utf-8")
    assert read_texts(tmp_path / "list.csv", {}) == texts
