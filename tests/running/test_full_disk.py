"""What the lab says once the disk is full."""

import errno
import os
import shutil

import pytest
from support.labs import script

from fixedin.commands.run import run
from fixedin.errors import LabError
from fixedin.lab.folder import Lab
from fixedin.monitor import Monitor
from fixedin.outcomes import Verdict
from fixedin.outside.processes import Finished, check_disk
from fixedin.request.adjustments import Adjustments
from fixedin.running.runner import result_of
from fixedin.running.services import Options
from fixedin.running.workbench import Workbench


def test_a_copy_that_fails_for_many_files_is_one_sentence(tmp_path):
    def full(_source, target):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), target)

    (tmp_path / "from").mkdir()
    for name in "abc":
        (tmp_path / "from" / name).touch()
    with pytest.raises(shutil.Error) as raised:
        shutil.copytree(tmp_path / "from", tmp_path / "to", copy_function=full)
    result = result_of(raised.value)
    assert result.verdict is Verdict.ERROR
    assert result.reason.startswith(f"No space left on device at {tmp_path}/to/")
    assert result.reason.count("No space") == 1 and "fixedin cache --prune" in result.reason


def test_a_helper_program_that_meets_it_gives_no_verdict():
    with pytest.raises(OSError, match="No space left"):
        check_disk(
            Finished(2, "", "error: Failed to install: No space left on device (os error 28)")
        )
    check_disk(Finished(1, "", "error: No solution found"))


def test_it_is_not_said_that_nothing_was_run_once_a_step_has(lab, index, bwrap, monkeypatch):
    monkeypatch.setenv("FIXEDIN_CACHE", str(lab.cache))
    monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
    index.add("widget", "1.0", "2024-03-01")
    index.add("widget", "1.1", "2024-03-02", size=10**15)
    case = lab.write("repro.py", script("import widget", "widget"))
    with Workbench(Lab(lab.root), Options(engine=bwrap), Monitor()) as bench:
        run(bench.context, case, Adjustments(requires=["widget==1.0"]), repeat=1)
        with pytest.raises(LabError, match=r"of disk.* Finished runs are kept\.$"):
            run(bench.context, case, Adjustments(requires=["widget==1.1"]), repeat=1)
