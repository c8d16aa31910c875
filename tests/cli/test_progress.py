"""A log gets one line a finding, and a terminal a few lines that change."""

from contextlib import ExitStack
from types import SimpleNamespace

from fixedin.cli import progress
from fixedin.outcomes import Result, Verdict

TRIAL = SimpleNamespace(label="widget 1.0", comparison=None)
PASSED = Result(Verdict.PASS)


def test_the_log_of_a_search_has_no_line_for_a_run(capsys):
    log = progress.PlainProgress(lists_cells=False)
    with log.task("running it", announce=False) as news:
        news("half done")
        log.finished(TRIAL, PASSED, 1, 2)
    log.note("found: broke in widget 1.1")
    assert capsys.readouterr().err == "found: broke in widget 1.1\n"


def test_the_log_of_a_matrix_has_a_line_for_each_cell(capsys):
    progress.PlainProgress(lists_cells=True).finished(TRIAL, PASSED, 1, 2)
    assert capsys.readouterr().err == "[1/2] widget 1.0: pass\n"


def test_a_log_is_not_silent_for_minutes(capsys, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(progress, "time", clock)
    log = progress.PlainProgress(lists_cells=False)
    clock.monotonic = lambda: 61
    for _ in range(3):
        log.finished(TRIAL, PASSED, 1, 2)
    assert capsys.readouterr().err == "still working; the last step was widget 1.0: pass\n"


def test_a_terminal_shows_five_lines_however_much_is_under_way():
    display = progress.LiveProgress(lists_cells=False)
    with ExitStack() as tasks:
        for number in range(30):
            tasks.enter_context(display.task(f"installing {number}"))
        display.finished(TRIAL, PASSED, 1, 2)
        lines = display._render().plain.splitlines()
    assert len(lines) == 5
    assert lines[0].endswith("installing 0") and lines[-1] == "last result: widget 1.0: pass"
