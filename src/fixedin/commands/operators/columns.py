"""Choosing the releases of the operator table, and running the tests on them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from fixedin import names
from fixedin.commands.operators.suite import OperatorSuite, op_result
from fixedin.errors import BadInput
from fixedin.lab.sweeps import swept_releases
from fixedin.model import Sweep, Trial
from fixedin.models.runtimes import DEFAULT_SWEEPS, runtime_of, searched_range
from fixedin.outcomes import Result, Verdict
from fixedin.probing.prober import Prober
from fixedin.results.operators import OpResult, RuntimeRelease
from fixedin.running.context import Context
from fixedin.running.live_runs import LiveRuns
from fixedin.text import counted

_SIMPLEST_TEST = "relu"
_AT_ONCE = 100  # tests in one question to a live container

ToRun = Sequence[tuple[RuntimeRelease, Sequence[str]]]  # each release, with its tests


def sweeps_of(texts: Sequence[str]) -> list[Sweep]:
    sweeps = []
    for text in texts or DEFAULT_SWEEPS:
        wanted = names.parse(names.requirement(text, "--sweep"))
        package = names.package_for(wanted.name)
        if runtime_of(package) is None:
            raise BadInput(
                f"--sweep: {package} is not a runtime that fixedin can run a model on. "
                "Name one, such as onnxruntime, opencv-python-headless or openvino."
            )
        sweeps.append(Sweep(package, str(wanted.specifier) or searched_range(package), "minor"))
    return sweeps


def releases_in(context: Context, sweeps: Sequence[Sweep]) -> list[RuntimeRelease]:
    """Returns the last release of each minor, with no results yet."""
    chosen = {}
    for sweep in sweeps:
        known = {sweep.package: context.catalog.releases(sweep.package, None, "--sweep")}
        for swept in swept_releases(sweep, known, "--sweep"):
            release = RuntimeRelease(sweep.package, swept.release.version, swept.release.date)
            chosen[release.key] = release
    return list(chosen.values())


def run_columns(
    context: Context, suite: OperatorSuite, wanted: ToRun, keep: Callable[[RuntimeRelease], None]
) -> None:
    """Hands each release to `keep` as soon as it has its results.

    A fresh container first installs it, and shows that it can run a model at all.
    """
    trials = [suite.trial(_SIMPLEST_TEST, *release.key) for release, _ in wanted]
    firsts = Prober(context).results(trials)
    turns = threading.Semaphore(context.runs.jobs)

    def run(number: int) -> None:
        (release, tests), first = wanted[number], firsts[number]
        words = " ".join(release.key)
        if first.verdict not in (Verdict.PASS, Verdict.BUG):
            context.monitor.warn(f"{words} is left out, since it cannot run here: {first.reason}")
            return
        with turns, context.monitor.task(f"running {counted(len(tests), 'test')} on {words}"):
            results = _results(context, suite, trials[number], tests)
        python, where = first.versions["python"], first.where or ""
        keep(replace(release, python=python, where=where, results=results))

    context.runs.each(run, range(len(wanted)))


def _results(
    context: Context, suite: OperatorSuite, trial: Trial, tests: Sequence[str]
) -> Mapping[str, OpResult]:
    assert context.local
    runnable = [test for test in tests if test in suite.runnable]
    results: list[Result] = []
    with ExitStack() as exits:
        live = LiveRuns(context.local, exits, (suite.asset,), Path())
        for start in range(0, len(runnable), _AT_ONCE):
            results += live.run_tests(trial, runnable[start : start + _AT_ONCE])
    ran = dict(zip(runnable, map(op_result, results), strict=True))
    return dict.fromkeys(tests, OpResult.UNTRIED) | ran
