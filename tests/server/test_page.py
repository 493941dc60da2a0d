"""The page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from toys import SHEET, tiny_matcher

from samesense import Faq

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
    expect(page.locator("#grid")).to_be_visible()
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
    page.get_by_label("API key").fill("secret")
    page.get_by_role("button").click()
    expect(page.locator("#answer")).to_contain_text(
        f"Score {tiny_matcher('esim').score([('想要苹果', '今天苹果')])[0]:.3f}"
    )
    expect(page.locator("#source")).to_have_text("the net's attention")
    expect(page.locator("#grid td")).to_have_count(16)
