import csv
import io
from dataclasses import replace
from xml.etree import ElementTree

from markdown_it import MarkdownIt
from support.results import HOSTILE, bisection, result, results

from fixedin.outcomes import Failure
from fixedin.reports.bisect_answer import bisect_markdown, bisect_text
from fixedin.reports.html import matrix_html
from fixedin.reports.markdown import matrix_markdown
from fixedin.reports.tabular import matrix_csv, matrix_junit
from fixedin.reports.terminal import matrix_text, run_text
from fixedin.text import one_line


def test_a_crash_shows_the_scripts_line_and_the_librarys_frames():
    telling = ['  File "/case/load.py", line 2 in <module>', '  Binary file "/opt/env/a.so", at f']
    log = "\n".join([*telling, *['  Binary file "/opt/env/bin/python", at +0x1f'] * 30])
    shown = run_text(replace(result("b"), log=log))
    assert "\n".join(["[30 lines left out; --log shows all]", *telling]) in shown


def test_hostile_text_stays_text():
    made = results("boue", HOSTILE, fix="pppp")
    found = bisection({"1.0": "b"}, text=HOSTILE)
    for text in (matrix_text(made), run_text(result("b", text=HOSTILE)), bisect_text(found)):
        assert "[bold]x[/bold]" in text
        assert text.replace("\n", "").isprintable()
    for text in (matrix_markdown(made), bisect_markdown(found)):
        page = MarkdownIt().enable("table").render(text)
        assert "<script" not in page and "a|b `c` red" in page
    assert page.count("<td") == 4
    failure = ElementTree.fromstring(matrix_junit(made).encode()).find(".//failure")
    assert "<script>" in failure.get("message") and "]]>" in failure.text
    row = next(csv.DictReader(io.StringIO(matrix_csv(made))))
    assert row["reason"].startswith("'=1+1 <script>") and row["title"].startswith("'=")


def test_junit_counts():
    root = ElementTree.fromstring(matrix_junit(results("pbofuen")).encode())
    assert root.attrib == {"name": "fixedin", "tests": "6", "failures": "3", "errors": "1"}
    assert root.find("testsuite").get("skipped") == "1"


def test_junit_has_only_the_attributes_that_the_strict_schema_allows():
    """They are from junit-10.xsd, of Jenkins's xUnit plugin."""
    counts = {"name", "tests", "failures", "errors"}
    allowed = {
        "testsuites": counts | {"time"},
        "testsuite": counts | {"time", "skipped"},
        "testcase": {"name", "classname", "time"},
        "failure": {"type", "message"},
        "error": {"type", "message"},
        "skipped": {"type", "message"},
    }
    root = ElementTree.fromstring(matrix_junit(results("pbofuen")).encode())
    assert {element.tag for element in root.iter()} == set(allowed)
    for element in root.iter():
        assert set(element.attrib) <= allowed[element.tag], element.tag
    assert counts <= set(root.find("testsuite").attrib)


def test_the_page_is_the_same_whatever_state_its_compiled_template_is_in(tmp_path, monkeypatch):
    made = results("bop", text=HOSTILE)
    monkeypatch.setenv("FIXEDIN_CACHE", str(tmp_path))
    page = matrix_html(made)
    (compiled,) = tmp_path.glob("notes/page-*")
    whole = compiled.read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr("jinja2.Environment.compile")
        assert matrix_html(made) == page
    for length in (0, 20, len(whole) // 2):
        compiled.write_bytes(whole[:length])
        assert matrix_html(made) == page
    monkeypatch.setenv("FIXEDIN_CACHE", str(compiled / "under-a-file"))
    assert matrix_html(made) == page


def test_a_run_shows_a_long_error_once():
    error = "ValueError: " + " ".join(f"word{number}" for number in range(90))
    failure = Failure(error, "ValueError: word0")
    failed = replace(result("b"), reason=one_line(error), failures=(failure,))
    shown = run_text(replace(failed, log=f"Traceback (most recent call last):\n{error}\n"))
    assert shown.count("word89") == 1
    assert "\nbug: ValueError, as above\n" in shown
    assert "--signature 'ValueError: word0'" in shown
    assert run_text(replace(failed, log="another ending")).count("word89") == 1
