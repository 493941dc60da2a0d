"""The page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from toys import SHEET, tiny_matcher

from samesense import Faq
from samesense.faq.verdicts import VerdictSheet
from samesense.server.review import review_app

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as launched:
        yield launched


def test_a_question_gets_its_answer_as_text_with_no_outside_request(browser, start, tmp_path):
    Faq.build([*SHEET, {"question": f"What is {MARKUP}?", "answer": MARKUP}], encoder=None).save(tmp_path / "faq")
    url, page, requested = str(start(tmp_path / "faq").base_url), browser.new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(url)
    page.get_by_label("Question").fill(f"so what is {MARKUP}")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("#answer")).to_have_text(MARKUP)
    expect(page.locator("#list tr")).to_have_count(5)
    assert page.locator("img, b").count() == 0
    page.get_by_label("Question").fill("qzxv")
    page.get_by_role("button", name="Ask").click()
    expect(page.locator("#answer")).to_have_text("No answer.")
    assert all(address.startswith(url) for address in requested)


def test_a_pair_gets_its_score_and_the_nets_alignment_once_the_key_is_given(browser, start, tmp_path):
    tiny_matcher("esim").save(tmp_path / "model")
    page = browser.new_page()
    page.goto(str(start(tmp_path / "model", api_key="secret").base_url))
    page.locator("#first").fill("想要苹果")
    page.locator("#second").fill("some pear\n今天 苹果")
    page.get_by_role("button").click()
    expect(page.locator("#error")).to_have_text("This server needs its API key.")
    page.get_by_label("API key").fill("密码")
    page.get_by_role("button").click()
    expect(page.locator("#error")).to_have_text("That API key is wrong.")
    page.get_by_label("API key").fill("secret")
    page.get_by_role("button").click()
    expect(page.locator("#answer")).to_contain_text(
        f"Score {tiny_matcher('esim').score([('想要苹果', '今天苹果')])[0]:.3f}"
    )
    expect(page.locator("#answer")).to_contain_text("a match (the threshold is")
    expect(page.locator("#source")).to_have_text("the net's attention")
    expect(page.locator("#grid td")).to_have_count(16)


def test_in_chinese_an_entry_opens_its_link_works_and_failures_are_explained(browser, start, tmp_path):
    sheet = [*SHEET, {"question": "怎么下载应用", "answer": "见 https://example.com/app。javascript:alert(1)"}]
    Faq.build(sheet, encoder=None).save(tmp_path / "faq")
    page = browser.new_page(locale="zh-CN")
    page.goto(str(start(tmp_path / "faq").base_url))
    page.get_by_label("问题").fill("应用")
    page.get_by_role("button", name="提问").click()
    page.get_by_text("怎么下载应用").click()
    expect(page.locator("#list a")).to_have_attribute("href", "https://example.com/app")
    expect(page.locator("#list a")).to_be_visible()
    page.route("**/ask", lambda route: route.fulfill(status=502, body="<html>"))
    page.get_by_role("button").click()
    expect(page.locator("#error")).to_contain_text("502")
    page.route("**/ask", lambda route: route.abort())
    page.get_by_role("button").click()
    expect(page.locator("#error")).to_contain_text("连接不上")


def test_a_review_takes_one_key_a_verdict_and_loses_none(browser, start, tmp_path):
    faq, path = Faq.build(SHEET, encoder=None), tmp_path / "verdicts.csv"
    sheet = VerdictSheet(path, faq)
    sheet.add(faq.review(["lost password", "=qzxv", MARKUP, "an app?"]))
    asked = [row["question"] for row in sheet.rows]
    page = browser.new_page()

    def press(key, then):
        page.keyboard.press(key)
        expect(page.locator("#question")).to_have_text(asked[then])

    page.goto(str(start(app=review_app(faq, sheet)).base_url))
    press("Shift", then=0)
    press("1", then=1)
    press("2", then=2)
    press("u", then=1)
    press("0", then=2)
    press("n", then=2)
    page.keyboard.type("On both stores.")
    page.reload()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#question")).to_have_text(asked[3])

    restarted = start(app=review_app(faq, VerdictSheet(path, faq)))
    page.goto(str(restarted.base_url))
    expect(page.locator("#progress")).to_have_text("3 / 4")
    forged = {"row": 3, "question": asked[3], "verdict": "none"}
    assert restarted.post("/verdict", json=forged, headers={"Origin": "https://example.com"}).status_code == 403
    checked = [(row.question, row.id is None, row.answer) for row in faq.learned(path).checked]
    assert checked == [(asked[0], False, None), (asked[1], True, None), (asked[2], False, "On both stores.")]
