"""results/index.html in a real browser: the system's Chromium."""

from dataclasses import replace

import pytest
from support.results import HOSTILE, bisection, results

from fixedin.reports.publish import publish
from fixedin.results.matrix import ImageInfo
from fixedin.results.merging import merged


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    odd = results("u" * 19 + "b", HOSTILE, case="odd")
    made, _ = merged(results("obb" + "p" * 17, fix="p" * 20), [("", odd)])
    probes = {"1.1.5": "b", "1.2.5": "b", "1.3.0": "p", "1.9.5": "p"}
    found = bisection(probes, ("fixed", "1.2.5", "1.3.0"), unprobed=["1.4.0", "1.5.0"])
    images = (*made.images, ImageInfo("gadget", subjects=("gadget",)))
    cells = (*made.cells, replace(made.cells[1], image="gadget"))
    publish(folder, lambda _: replace(made, bisections=(found,), images=images, cells=cells))
    return (folder / "index.html").as_uri()


def test_answers_come_first_with_a_timeline_and_the_cause(visit):
    page = visit()
    first = page.locator("article").first
    assert "fixed in widget 1.3.0" in first.inner_text()
    assert first.bounding_box()["y"] < page.locator(".grid").first.bounding_box()["y"]
    assert [first.locator(s).count() for s in ("circle:not(.inferred)", "circle.inferred")] == [
        21,  # the 20 columns, and the one probe that is none of them
        2,
    ]
    first.get_by_text("Fixed: widget").click()
    assert "The cause is widget" in first.inner_text()
    assert first.locator(".facts tr").last.inner_text().split() == ["dep", "1", "2"]


def test_a_cells_link_opens_its_log_with_the_match(visit):
    page = visit("#demo@widget-1.1")
    dialog = page.locator("dialog[open]")
    for fact in ("python 3.12.1", "widget-1.1.5.lock", "2024-01-01"):
        assert fact in dialog.inner_text()
    assert "fixedin run demo --image widget-1.1 --rerun" in dialog.inner_text()
    assert dialog.locator("mark").evaluate("mark => mark.previousSibling.data").endswith("\nE: ")


def test_equal_columns_are_folded_until_opened(visit):
    first = visit().locator("article").first
    headings = [
        " ".join(text.split()) for text in first.locator("th[scope=col]:visible").all_inner_texts()
    ]
    assert headings == ["widget 1.0.5", "widget 1.1.5 to 1.2.5", "widget 1.3.5 to 1.19.5", "gadget"]
    first.get_by_text("Every column").click()
    assert first.locator(".whole td a:visible").count() == 41


def test_filters(visit):
    page = visit()

    def shown(**choices):
        for name in ("case", "package", "verdict"):
            page.select_option(f"[name={name}]", choices.get(name, ""))
        return int(page.locator("output").inner_text().split()[0]), page.locator(
            "article:visible"
        ).count()

    assert shown() == (61, 2)
    assert shown(case="odd") == (20, 1)
    assert page.locator("td a:visible").all_inner_texts() == ["unavailable", "bug"]
    assert shown(verdict="bug") == (4, 2)
    assert shown(package="gadget") == (1, 1)
    assert shown(case="odd", verdict="pass") == (0, 0)


def test_the_keyboard_reaches_a_log_and_comes_back(visit):
    page = visit()

    def focused():
        return page.evaluate("document.activeElement.getAttribute('href')")

    for _ in range(30):
        page.keyboard.press("Tab")
        if focused() == "#demo@widget-1.0":
            break
    for key in ("ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    for _ in range(2):
        page.keyboard.press("Enter")
        assert "demo/fix in widget-1.2: pass" in page.locator("dialog[open]").inner_text()
        page.keyboard.press("Escape")
        page.wait_for_url(lambda url: "#" not in url)
        assert focused() == "#demo/fix@widget-1.2"


def test_hostile_text_stays_text(visit):
    page = visit("#odd@widget-1.19")
    assert "<script>window.pwned=1</script> a|b `c` red" in page.locator("dialog .log").inner_text()
    assert page.evaluate("[window.pwned, document.scripts.length]") == [None, 1]


def test_verdicts_differ_without_colour(visit):
    page = visit()
    kinds = ("pass", "bug", "other", "unavailable")
    assert len({page.locator(f"td a.{kind}").first.inner_text() for kind in kinds}) == 4


def test_dark_mode_and_a_phone(visit):
    page = visit(color_scheme="dark", viewport={"width": 360, "height": 700}, is_mobile=True)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 27)"
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_link_works_without_scripts(visit):
    assert (
        visit("#demo@widget-1.1", java_script_enabled=False).locator(".cell:visible").count() == 1
    )
