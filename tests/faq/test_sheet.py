import pytest
import xlsxwriter

from samesense import InputError
from samesense.faq.entry import Entry
from samesense.faq.sheet import read_sheet

PAY, LATE = ["How do I pay?", "Ways to pay"], ["Can I file late?"]


def read(tmp_path, content, **options):
    (tmp_path / "faq.csv").write_text(content, "utf-8")
    return read_sheet(tmp_path / "faq.csv", options)


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("question,answer\nHow do I pay?,By card.\nCan I file late?,No.\nWays to pay,By card.\n", None),
        ("How do I pay?\tBy card.\nCan I file late?\tNo.\nWays to pay\tBy card.\n", None),
        ('Answer,Question\nBy card.,"How do I pay?\nWays to pay"\nNo.,Can I file late?\n', None),
        ("Questions,Answers\nHow do I pay? | Ways to pay,By card.\nCan I file late?,No.\n", None),
        ("标准问,相似问,答案\nHow do I pay?,Ways to pay；How do I pay?,By card.\nCan I file late?,,No.\n", None),
        ("question 1,question 2,answer\nHow do I pay?,Ways to pay,By card.\nCan I file late?,,No.\n", None),
        (
            "No.,category,question,variants,answer\n"
            "1,tax,How do I pay?,Ways to pay,By card.\n2,tax,Can I file late?,,No.\n",
            None,
        ),
        ("id,question,answer\n7,How do I pay?,By card.\n7.0,Ways to pay,\n9,Can I file late?,No.\n", ["7", "9"]),
        ("intent,text,answer\np,How do I pay?,By card.\nq,Can I file late?,No.\np,Ways to pay,By card.\n", ["p", "q"]),
    ],
)
def test_sheets_as_teams_keep_them(tmp_path, content, ids):
    first, second = ids or (PAY[0], LATE[0])
    found = [(entry.id, entry.answer, entry.phrasings) for entry in read(tmp_path, content).entries]
    assert found == [(first, "By card.", PAY), (second, "No.", LATE)]


@pytest.mark.parametrize("header", ["text,category", "utterance,intent", "text,label"])
def test_an_intent_is_its_own_answer(tmp_path, header):
    sheet = read(tmp_path, f"{header}\nHow do I pay?,pay\nCan I file late?,late\nWays to pay,pay\n")
    assert sheet.entries == [Entry("pay", "pay", PAY), Entry("late", "late", LATE)]


def test_an_answer_merged_across_rows_belongs_to_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "faq.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:B1", "Our help desk")
        sheet.write_column("A2", ["question", *PAY, *LATE])
        sheet.write_column("B2", ["answer", None, None, "No."])
        sheet.merge_range("B3:B4", "By card.")
    assert read_sheet(tmp_path / "faq.xlsx", {}).entries == [
        Entry(PAY[0], "By card.", PAY),
        Entry(LATE[0], "No.", LATE),
    ]


def test_rows_without_an_answer_are_skipped_by_number(tmp_path, caplog):
    assert len(read(tmp_path, "question,answer\nHow do I pay?,By card.\nA draft?,\n").entries) == 1
    assert "no question or no answer: row 3" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,question,answer\n1,a?,Yes\n1,b?,No\n", 'rows 2, 3: the entry "1" has different answers'),
        ("How do I pay?\nCan I file late?\n", "--text and with --answer or --group"),
        ("question,answer\nHow do I pay?,\n", "no complete entry"),
    ],
)
def test_unclear_sheets(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_an_entry_keeps_its_id_when_its_question_or_its_answer_changes(tmp_path):
    old = [Entry("one", "By card.", PAY), Entry("two", "Not after March.", LATE), Entry("New?", "Gone.", ["Old?"])]
    sheet = read(tmp_path, "question,answer\nNew?,Fresh.\nCan I file late?,Yes.\nPaying?,By card.\n")
    assert [entry.id for entry in sheet.continuing(old)] == ["New? (2)", "two", "one"]


@pytest.mark.parametrize(
    ("cell", "count"),
    [
        ("How do I pay?\nCan I pay by card?", 2),
        ("reset password|forgot password", 2),
        ("退款|怎么退货", 2),
        ("怎么开发票\n发票如何开具", 2),
        ("What is a | b?\nWhat is a pipe?", 2),
        ("Hi team\nwhere is my order", 1),
        ("你好\n我的卡被偷了", 1),
        ("我的卡被偷了\n怎么办", 1),
        ("My card was stolen.\nPlease block it", 1),
        ("My card was stolen\nWhat should I do?", 1),
        ("Where is my order?\nThanks", 1),
        ("How do I change the address\nprinted on my invoice", 1),
        ("Is x | y valid?", 1),
        ("why does `ls | wc` count wrong", 1),
    ],
)
def test_a_cell_is_split_only_into_questions_that_stand_alone(cell, count):
    (entry,) = read_sheet([{"question": cell, "answer": "An answer."}], {}).entries
    assert len(entry.phrasings) == count
