"""Pages in a real browser: the system's Chromium. A module names its page in `address`."""

import shutil

import pytest
from support.labs import missing


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        missing("Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, address):
    problems, contexts = [], []

    def visit(fragment="", **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith(address) or problems.append(request)
        )
        page.goto(address + fragment)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert problems == []
