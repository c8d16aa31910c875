import pytest
from support.labs import script

THREAD = "import threading; threading.Thread(target=widget.check).start()"
SWALLOWED = "try: widget.check()\nexcept Exception as error: print(error)"


@pytest.mark.slow
@pytest.mark.parametrize("body", [THREAD, SWALLOWED])
def test_a_printed_signature_passes_with_a_note_and_bad_output_finds_it(lab, index, quick, body):
    lab.use(index)
    index.history("widget", "bbp")
    lab.write("repro.py", script("import widget\n" + body, "widget"))
    done = quick("bisect", "repro.py", "widget", "--signature", "the bug", status=1)
    assert "--bad-output 'the bug'" in done.notes and "--bad-output 'the bug'" in done.err
    found = quick("bisect", "repro.py", "widget", "--bad-output", "the bug").json
    assert (found["pin"], found["bad_output"]) == (">=1.2", "the bug")


def test_bad_output_in_a_case_file(lab, index, quick):
    lab.use(index)
    index.history("widget", "bop")
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write("cases/c/case.toml", 'steps = ["step.py"]\nbad_output = "^the bug$"')
    body = "import widget\ntry: widget.check()\nexcept ValueError as error: print(error)"
    lab.write("cases/c/step.py", script(body, "widget"))
    assert list(quick("matrix").cells().values()) == ["bug", "other", "pass"]


def test_a_signature_that_matches_a_warning_shows_the_real_error_too(lab, quick):
    lab.write("repro.py", script("import warnings; warnings.warn('the bug')\n{}['key']"))
    done = quick("run", "repro.py", "--signature", "the bug")
    assert done.json["verdict"] == "bug"
    assert "the bug" in done.json["reason"] and "KeyError: 'key'" in done.json["reason"]
    assert "KeyError: 'key'" in done.notes


@pytest.mark.slow
def test_a_pattern_that_would_never_end_is_refused(lab, quick):
    lab.write("repro.py", script("print('a' * 108_000 + '! failed'); raise SystemExit('the bug')"))
    assert quick("run", "repro.py", "--signature", ".*the bug").json["verdict"] == "bug"
    said = quick("run", "repro.py", "--signature", r"(\w+\s*)+failed", status=2).err
    assert "took more than 5 s" in said
