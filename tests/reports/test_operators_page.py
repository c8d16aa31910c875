"""results/operators.html in a real browser, with no network."""

import pytest
from support.labs import REPOSITORY


@pytest.fixture
def address():
    return (REPOSITORY / "results/operators.html").as_uri()


def shown_operators(page):
    return page.locator("#operators tbody:visible .name a").all_inner_texts()


@pytest.mark.slow
def test_a_search_leaves_its_operators_and_a_link_opens_the_tests(visit):
    page = visit()
    assert len(shown_operators(page)) > 150
    page.get_by_role("searchbox").fill("gather nd")
    assert shown_operators(page) == ["GatherND"]
    page.get_by_role("searchbox").fill("test_mul_bcast")
    assert "Mul" in shown_operators(page)
    page.locator("#Mul .name a").click()
    page.wait_for_url("**#Mul")
    row = page.locator("#Mul .test", has_text="mul_bcast")
    assert row.locator("td[title]").last.get_attribute("title") == "pass"
    assert row.locator("td.error").count() >= 1


def test_a_link_to_an_operator_shows_it_on_a_phone(visit):
    page = visit("#LogSoftmax", viewport={"width": 390, "height": 800})
    assert 0 <= page.locator("#LogSoftmax .name").first.bounding_box()["y"] < 800
    assert page.locator("#LogSoftmax .test").count() > 5
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_open_regressions_come_first(visit):
    page = visit()
    states = page.locator(".regression summary span").all_inner_texts()
    assert states[0].startswith("still open") and states[-1].startswith("passes on")
    assert page.locator(".regression").first.bounding_box()["y"] < 400
