import html
import re

import pytest
from toys import fruit_pairs, task_pairs, tiny_matcher, write_tsv

from samesense.report.pages import evaluation_page


def tables(page):
    """Each section's rows of cells, by its title."""
    sections = re.findall(r"<h2>(.*?)</h2>(.*?)</section>", page, re.DOTALL)
    return {
        title: [
            list(map(html.unescape, re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row))) for row in body.split("<tr>")[1:]
        ]
        for title, body in sections
    }


def test_the_page_shows_a_wrong_label_first_and_keeps_text_as_text(run, model, tmp_path):
    hostile = "<script>alert(1)</script> {{ 7 * 7 }} apple"
    rows = [*fruit_pairs(100, seed=2), (hostile, hostile.upper(), 0)]
    printed = run("evaluate", model, write_tsv(tmp_path / "test.tsv", rows), "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    found = tables(page)
    assert found["Most confident mistakes"][1] == ["101", hostile, hostile.upper(), "0", "1.0"]
    (_, right_no, wrong_yes), (_, wrong_no, right_yes) = found["Confusion matrix"][1:]
    assert int(right_no) + int(wrong_yes) == 51
    assert f"{(int(right_no) + int(right_yes)) / 101:.4f}" == found["Figures"][1][1] == printed.out.split()[3]
    assert len(found["Most confident mistakes"]) - 1 == int(wrong_yes) + int(wrong_no)
    assert "<script" not in page.lower()
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:"] * 2


@pytest.mark.parametrize("task", ["classify", "grade", "rank"])
def test_every_task_has_a_page(task):
    matcher = tiny_matcher("lexical", task)
    judged = matcher.evaluation(matcher.read(task_pairs(task, 200, seed=2), {}))
    found = tables(evaluation_page(matcher, judged).decode())
    assert sum(int(cell) for row in found["Confusion matrix"][1:] for cell in row[1:]) == len(judged.pairs)
    assert {"Calibration", "Most confident mistakes"} <= found.keys()
