"""A file as people really save it reads like a clean one."""

import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from samesense import InputError
from samesense.data.examples import read_examples
from samesense.tables.inputs import read_texts
from samesense.tables.table import read_table

ROWS = [
    ("怎么开发票，要带什么材料", "发票如何开具", 1),
    ("NA", "null", 0),
    ("007", "learn C# fast", 0),
    ("'90s music", 'say "hi", please; now', 1),
    ("个人所得税什么时候申报", "退税多久能到账", 0),
    ('"Well" is a word', "two\nlines", 1),
]
HEADER = ("sentence1", "sentence2", "label")


def delimited(rows, separator=",", end="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, **options).writerows(rows)
    return text.getvalue()


def read(tmp_path, content, name="pairs[1].csv", **options):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return as_rows(read_examples(path, options))


def as_rows(examples):
    count = len(examples.numbers)
    return list(zip(examples.texts[:count], examples.texts[count:], examples.targets.tolist(), strict=True))


CLEAN = delimited([HEADER, *ROWS])
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
VARIANTS = {
    "clean": CLEAN,
    **{f"separator {mark!r}": delimited([HEADER, *ROWS], mark) for mark in "\t;|"},
    **{f"no header {mark!r}": delimited(ROWS, mark) for mark in ",\t;"},
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "gbk")},
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": delimited([HEADER, *ROWS], end="\r\n"),
    "all quoted": delimited([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "excel hint": "sep=;\n" + delimited([HEADER, *ROWS], ";"),
    "blank rows": delimited([(), HEADER, *ROWS[:2], ("", "", ""), (), *ROWS[2:], ("", "", "")]),
    "title": delimited([("Question pairs, March",), (), HEADER, *ROWS]),
    "padded title": delimited([("Label review", "", ""), ("Exported", "2026-03-01", ""), HEADER, *ROWS]),
    "shouted header": delimited([(" SENTENCE 1", "Sentence_2", "LABEL "), *ROWS]),
    "chinese header": delimited([("问题1", "问题2", "标签"), *ROWS]),
    "unknown header": delimited([("foo", "bar", "baz"), *ROWS]),
    "pandas defaults": pd.DataFrame(ROWS).to_csv(),
    "label first": delimited([(label, a, b) for a, b, label in ROWS]),
    "label between": delimited([(a, label, b) for a, b, label in ROWS]),
    "sides reversed": delimited([row[::-1] for row in [HEADER, *ROWS]]),
    "ids": delimited([("id", "qid1", *HEADER), *((n, n + 9, *row) for n, row in enumerate(ROWS))]),
    "unnamed ids": delimited([(n + 10, *row) for n, row in enumerate(ROWS)]),
    "notes": delimited([(*HEADER, "note"), (*ROWS[0], "checked twice"), *ROWS[1:]]),
    "empty columns": delimited([("", *row, "", "") for row in [HEADER, *ROWS]]),
    "one long row": delimited([HEADER, (*ROWS[0], "extra"), *ROWS[1:]]),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json": json.dumps(RECORDS, indent=1),
    "json of lists": json.dumps(ROWS),
    "json under a key": json.dumps({"version": 2, "data": RECORDS}),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_like_the_clean_file(tmp_path, variant):
    assert read(tmp_path, VARIANTS[variant]) == ROWS


def test_workbooks_parquet_and_data_in_memory(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_excel(tmp_path / "pairs.xlsx", index=False, startrow=2, startcol=1, engine="xlsxwriter")
    frame.to_parquet(tmp_path / "pairs.parquet")
    for source in (tmp_path / "pairs.xlsx", tmp_path / "pairs.parquet", frame, pd.DataFrame(ROWS), ROWS, RECORDS):
        assert as_rows(read_examples(source, {})) == ROWS


@pytest.mark.parametrize("separator", ["\t", ","])
def test_bare_quotes_cost_no_rows(tmp_path, separator):
    rows = [('"It is late', "He left", 1), ("She came", 'on time"', 0), ('"Yes" he said', '5" nails', 1)]
    rows.append(('"Both sides', 'of a tab"', 0))
    rows = rows if separator == "\t" else [rows[0], rows[2], ("x y", "z w", 0)]
    assert read(tmp_path, "".join(separator.join(map(str, row)) + "\n" for row in rows)) == rows


@given(
    rows=st.lists(st.tuples(*[st.text('ab 中,;"\n|', min_size=1).map(lambda text: f"x{text}")] * 2), min_size=1),
    separator=st.sampled_from(",;\t"),
)
def test_whatever_a_spreadsheet_writes_comes_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(delimited([HEADER[:2], *rows], separator), "utf-8")
    assert list(zip(*read_table(path, {}).columns, strict=True)) == rows


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("1.0", "0.0"),
        ("TRUE", "false"),
        ("yes", "No "),
        ("Y", "N"),
        ("是", "否"),
        ("1", "-1"),
        ("duplicate", "not_duplicate"),
    ],
)
def test_labels_as_people_type_them(tmp_path, yes, no):
    assert read(tmp_path, delimited([(a, b, yes if label else no) for a, b, label in ROWS])) == ROWS


def test_decimal_commas_are_grades(tmp_path):
    assert [row[2] for row in read(tmp_path, "a b;c d;3,5\ne f;g h;1\ni j;k l;4,25\n")] == [3.5, 1, 4.25]


def test_unknown_label_names_need_positive(tmp_path):
    content = delimited([HEADER, *((a, b, "keep" if label else "toss") for a, b, label in ROWS)])
    with pytest.raises(InputError, match=r'"keep", "toss".*--positive'):
        read(tmp_path, content)
    assert read(tmp_path, content, positive="keep") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        ("q1,q2,label\n", "no rows"),
        ("question2,label\na b,1\nc d,0\n", "cannot tell the two text columns"),
        ("one text\nanother\n", "has one column"),
        ("q1,q2,note\na b,c d,look at this\ne f,g h,and this\n", 'no label column among "q1", "q2", "note".*--label'),
        ("q1,q2,score,judgment\na,b,1.5,E\nc,d,2,N\ne,f,3,C\n", '"score", "judgment"; name one with --label'),
        ("q1,q2,label\na,b,1\nc,d,1\n", 'every label is "1"'),
        ("q1,q2,label\n" + "a,b,1\nc,d,0\n" * 9 + "e,f,maybe\n", 'row 20: the label "maybe"'),
        ("q1,q2,label\na,b,1\nc," + "d" * 5001 + ",0\n", 'row 3, "q2".*--truncate'),
        ('{"q1": "a"}\n{"q1": "b"}\n{"q1": \n', "line 3: not valid JSON"),
        (gzip.compress(CLEAN.encode())[:-20], "gzip file is damaged"),
        (b"PK\x03\x04 not really", "not a readable workbook"),
        (b"PAR1 not really", "Parquet file is damaged"),
        (bytes(range(256)), "not utf-8 text"),
    ],
)
def test_bad_files_name_the_file_the_cause_and_the_way_out(tmp_path, content, message):
    with pytest.raises(InputError, match=rf"pairs\[1\]\.csv.*{message}"):
        read(tmp_path, content)


def test_incomplete_rows_are_skipped_by_number(tmp_path, caplog):
    content = "q1,q2,label\na,b,1\n,d,0\ne,f,\n\ng,h\ni, with a comma,j,0\nk,l,0\n"
    assert read(tmp_path, content) == [("a", "b", 1), ("k", "l", 0)]
    assert "1 row with a blank text: row 3" in caplog.text
    assert "2 rows with a blank label: rows 4, 6" in caplog.text
    assert "row 7: more cells than columns" in caplog.text


GROUPED = [(f"question {n} here", f"intent_{n % 3}") for n in range(12)]
PAIRS = [(f"question {n}?", f"reply {n}.") for n in range(12)]


@pytest.mark.parametrize(
    ("rows", "shape", "task"),
    [
        (GROUPED, "grouped texts", "paraphrase"),
        ([("category", "text"), *(row[::-1] for row in GROUPED)], "grouped texts", "paraphrase"),
        ([("text", "label"), *((text, name[-1]) for text, name in GROUPED)], "grouped texts", "paraphrase"),
        ([("question", "faq_id"), *((text, name[-1]) for text, name in GROUPED)], "grouped texts", "paraphrase"),
        (
            [("question", "intent", "answer"), *((*row, f"See {row[1]}") for row in GROUPED)],
            "grouped texts",
            "paraphrase",
        ),
        (PAIRS, "matching pairs", "rank"),
        ([("id", "question", "answer"), *((n, *row) for n, row in enumerate(PAIRS))], "matching pairs", "rank"),
        ([(*row, f"wrong {n}") for n, row in enumerate(PAIRS)], "triples", "rank"),
        ([("anchor", "positive", "negative"), *((*row, "no idea") for row in PAIRS)], "triples", "rank"),
        (
            [(*row, ["entails", "neutral", "denies"][n % 3]) for n, row in enumerate(PAIRS)],
            "labelled pairs",
            "classify",
        ),
        ([(*row, n % 5 + 1) for n, row in enumerate(PAIRS)], "labelled pairs", "grade"),
    ],
)
def test_the_shape_picks_the_task(tmp_path, rows, shape, task):
    (tmp_path / "data.csv").write_text(delimited(rows), "utf-8")
    examples = read_examples(tmp_path / "data.csv", {})
    assert (examples.shape, examples.labels.task, len(examples.numbers)) == (shape, task, 12)
    assert examples.texts[0].startswith("question 0")


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("Yes, you can\nNo, never\n\nWell, maybe\n", ["Yes, you can", "No, never", "Well, maybe"]),
        ('text\n"Yes, you can"\nNA\n', ["Yes, you can", "NA"]),
        ('id,answer\n1,"Yes, you can"\n2,No\n', ["Yes, you can", "No"]),
        ("17\tfirst one\n18\tsecond one\n", ["first one", "second one"]),
        ("reset my password\n2024\n2025\n", ["reset my password", "2024", "2025"]),
        ("Match, set and game\nSame here\n", ["Match, set and game", "Same here"]),
        ("What is my user id\nHow do I pay\n", ["What is my user id", "How do I pay"]),
        ("[urgent] call me\n{name} here\n", ["[urgent] call me", "{name} here"]),
    ],
)
def test_lists_of_texts(tmp_path, content, texts):
    (tmp_path / "list.txt").write_text(content, "utf-8")
    assert read_texts(tmp_path / "list.txt", {}) == texts
