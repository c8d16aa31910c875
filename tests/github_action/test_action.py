"""The steps of action.yml, run by bash with the variables that GitHub's runner gives them."""

import json
import re
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import yaml
from support.labs import REPOSITORY, wait_for

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
AWKWARD = 'it\'s "quoted" $(touch ran) `touch ran` $HOME\nand a second line'


class Runner:
    """The venv that the action would install is this one, and its cache is the lab's."""

    def __init__(self, lab):
        self.lab = lab
        self.temp = lab.root.parent / "runner temp"
        python = self.temp / "fixedin-venv/bin/python"
        python.parent.mkdir(parents=True)
        python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        python.chmod(0o755)
        lab.cache.mkdir(exist_ok=True)
        (self.temp / "fixedin-cache").symlink_to(lab.cache)

    def start(self, step="answer", **inputs):
        values = {"runner.temp": str(self.temp), "steps.install.outputs.libraries": ""}
        for name, declared in ACTION["inputs"].items():
            values[f"inputs.{name}"] = inputs.pop(name.replace("-", "_"), declared["default"])
        assert not inputs
        env = self.lab.env | {"RUNNER_TEMP": str(self.temp)}
        for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
            env.pop(name, None)
        for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"):
            env[name] = str(self.temp / name)
            Path(env[name]).write_text("")
        for name, text in STEPS[step]["env"].items():
            env[name] = re.sub(r"\$\{\{ (\S+) \}\}", lambda match: values[match[1]], text)
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[step]["run"]]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=self.lab.root, env=env, **pipes)

    def run(self, step="answer", status=0, **inputs):
        return self.lab.finish(self.start(step, **inputs), status)

    @property
    def summary(self):
        return (self.temp / "GITHUB_STEP_SUMMARY").read_text()

    @property
    def json(self):
        output = (self.temp / "GITHUB_OUTPUT").read_text()
        return json.loads(Path(output.removeprefix("json=").strip()).read_text())


def test_no_expression_is_pasted_into_a_script_and_every_input_is_used():
    scripts = [step["run"] for step in STEPS.values() if "run" in step]
    assert scripts and not any("${{" in script for script in scripts)
    assert set(re.findall(r"inputs\.([\w-]+)", str(STEPS))) == set(ACTION["inputs"])


def test_the_cache_that_fixedin_uses_is_restored_and_saved():
    paths = [step["with"]["path"] for step in STEPS.values() if "cache" in step.get("uses", "")]
    used = [STEPS[name]["env"]["FIXEDIN_CACHE"] for name in ("answer", "prune")]
    assert paths == used and len(set(used)) == 1
    restore = STEPS["restore"]["with"]
    assert restore["key"] == restore["restore-keys"] + "${{ steps.install.outputs.week }}"
    assert "steps.restore.outputs.cache-hit != 'true'" in STEPS["prune"]["if"]


@pytest.mark.slow
def test_a_check_passes_and_then_names_what_differs(lab, index, quick, bwrap):
    lab.widget_matrix(index, "bp")
    quick("matrix")
    runner = Runner(lab)
    runner.run(arguments=f"--engine {bwrap}")
    assert runner.summary.startswith("### No verdict differs")
    assert all(cell["cached"] for cell in runner.json["cells"])
    lab.write("cases/demo/load.py", (lab.root / "cases/demo/safe.py").read_text())
    runner.run(arguments=f"--engine {bwrap}\n--case 'dem*'\n", status=1)
    assert runner.summary.startswith("### 1 cell differs")
    assert "| newly fixed | demo | widget-1.0 | bug | pass |" in runner.summary
    assert "stored runs" in runner.run("prune").out


def test_a_check_that_the_lab_could_not_finish_does_not_read_as_a_pass(lab, index, bwrap):
    lab.widget_matrix(index, "b")
    lab("matrix", "--engine", bwrap)
    lab.write("images/new.toml", 'packages = ["widget==1.0", "other==1.0"]')
    index.status = 401
    runner = Runner(lab)
    runner.run(arguments=f"--engine {bwrap}", status=3)
    assert runner.summary.startswith("### The check is incomplete")
    assert "| demo | new | The package index" in runner.summary


@pytest.fixture
def project(lab, index):
    """Its check fails since widget 1.1. With any argument but the awkward one, it always passes."""
    lab.use(index)
    index.history("widget", "pb")
    lab.write(f"{AWKWARD}/requirements.txt", "widget\n")
    check = f"import sys, widget\nif sys.argv[1:] == [{AWKWARD!r}]:\n    widget.check()\n"
    lab.write(f"{AWKWARD}/check.py", check)
    for folder in (".", AWKWARD):
        lab.write(f"{folder}/json.py", "raise SystemExit('a module of the project was imported')")
    return {
        "working_directory": AWKWARD,
        "test_command": f"python -P check.py \\\n  {shlex.quote(AWKWARD)}\n",
    }


@pytest.mark.slow
def test_why_names_the_release_and_awkward_inputs_arrive_unchanged(lab, project, bwrap):
    runner = Runner(lab)
    log = runner.run(arguments=f"--engine {bwrap} --python 3.12", **project).out
    assert runner.json["broke"] == {"package": "widget", "before": "1.0", "after": "1.1"}
    assert runner.summary.startswith("### Broke in widget 1.1")
    assert not list(lab.root.rglob("ran"))
    first, *messages, last = log.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert any("Broke in widget 1.1" in line for line in messages)


@pytest.mark.slow
def test_an_upgrade_puts_its_answer_and_its_diff_in_the_summary(lab, index, bwrap):
    lab.use(index)
    index.history("widget", "ppb")
    lab.write("requirements.txt", "widget==1.0\n")
    lab.write("check.py", "import widget\nwidget.check()\n")
    runner = Runner(lab)
    options = f"--engine {bwrap} --python 3.12"
    runner.run(upgrade="true", test_command="python check.py", arguments=options)
    assert runner.summary.startswith("### 1 package can be upgraded; 1 is held back")
    assert "```diff\n" in runner.summary and "\n-widget==1.0\n+widget==1.1\n" in runner.summary
    assert runner.json["held"][0]["first_bad"] == "1.2"


def test_a_cancelled_job_stops_fixedin(lab, index, project, bwrap):
    index.held_pages["widget"] = threading.Event()
    runner = Runner(lab)
    process = runner.start(arguments=f"--engine {bwrap} --python 3.12", **project)
    wait_for(lambda: "/simple/widget/" in index.requests)
    process.send_signal(signal.SIGINT)
    lab.finish(process, 130)
    assert "interrupted" in runner.summary


@pytest.mark.parametrize(
    ("inputs", "said"),
    [
        ({"test_command": "pytest 'a"}, "test-command: no closing quotation"),
        ({"test_command": "pytest a\npytest b"}, "test-command: it must be one command"),
        ({"test_command": "pytest && touch ran"}, "write bash -c"),
        ({"test_command": "FAST=1 pytest"}, "write bash -c"),
        ({"upgrade": "weekly"}, "upgrade: must be true or false"),
        ({"arguments": "-- pytest"}, "Put the command in test-command"),
        ({"arguments": '"--$(touch ran)"'}, r"--\$\(touch ran\)"),
        ({"arguments": "--chek"}, "Did you mean '--check'"),
        ({"working_directory": "$(touch ran)\n```"}, r"(?m)^````\nworking-directory: there is no"),
    ],
)
def test_bad_input_is_explained_in_the_summary(plain_lab, inputs, said):
    runner = Runner(plain_lab)
    runner.run(status=2, **inputs)
    assert runner.summary.startswith("### fixedin gave no answer")
    assert re.search(said, runner.summary)
    assert not (plain_lab.root / "ran").exists()


def test_the_cache_size_is_data_too(plain_lab):
    done = Runner(plain_lab).run("prune", cache_size='"; touch ran; $(touch ran)', status=2)
    assert "with its unit" in done.err
    assert not (plain_lab.root / "ran").exists()
