"""`operators --export`: one regression as a reproducer, which needs no fixedin and no onnx."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fixedin.authoring.export import Exported
from fixedin.authoring.folders import refuse_occupied, write_new
from fixedin.authoring.model_script import SCRIPT, FailedModel, with_plain_step
from fixedin.authoring.reproducer import ExportedSide, reproducer_files
from fixedin.commands.operators.columns import sweeps_of
from fixedin.commands.operators.command import OperatorsOptions, stored_table
from fixedin.commands.operators.suite import operator_suite
from fixedin.errors import BadInput, FixedinError
from fixedin.lab.model_steps import ONNX_RELEASE
from fixedin.lab.sweeps import is_in
from fixedin.model import Case, Release, Sweep, Trial
from fixedin.outcomes import Verdict
from fixedin.probing.prober import Prober
from fixedin.reports.escaping import code, code_block
from fixedin.reports.operator_words import export_command, runtime_name
from fixedin.results.layout import Json
from fixedin.results.operators import OperatorTable, Regression
from fixedin.running.context import Context
from fixedin.text import suggestion


def export_regression(context: Context, test: str, wanted: OperatorsOptions) -> Exported:
    if wanted.op or wanted.check:
        flag = "--op" if wanted.op else "--check"
        raise BadInput(f"{flag}: cannot be used with --export. Leave it out.")
    local = context.local
    assert local
    table = stored_table(context, None)
    found = _regression(table, test.removeprefix("test_"), wanted.sweep)
    folder = wanted.out or Path(f"{found.test}-reproducer")
    refuse_occupied(folder, "Remove it, or name another folder with --out.")
    with operator_suite(local) as suite:
        if found.test not in suite.runnable:
            raise BadInput(f"--export: onnx {ONNX_RELEASE} has no test '{found.test}' to run.")
        trials = [
            suite.trial(found.test, found.package, one) for one in (found.after, found.before)
        ]
    sides = _plain_sides(context, trials)
    title = (
        f"{found.op} fails a test of the standard from {runtime_name(found.package)} {found.after}"
    )
    files: dict[str, str | Path] = {}
    files |= reproducer_files(Case(found.test, title, folder, ()), sides, None)
    steps = {f"steps/{asset.name}": local.copy_of(asset) for asset in sides[0].trial.assets}
    about = _about_the_test(table, found, steps[f"steps/{SCRIPT}"].read_text())
    files["ISSUE.md"] = "\n".join([str(files["ISSUE.md"]), *about, ""])
    return Exported(folder, sorted(write_new(folder, files | steps)), sides)


def exported_json(done: Exported) -> Json:
    sides = {side.name: side.result.versions for side in done.sides}
    return {"folder": str(done.folder), "files": done.files, **sides}


def _regression(table: OperatorTable, test: str, sweep: Sequence[str]) -> Regression:
    """--sweep chooses among those of one test, by the release that fails."""
    own = [found for found in table.regressions if found.test == test]
    if not own:
        near = suggestion(test, [found.test for found in table.regressions], cutoff=0.8)
        advice = near or " `fixedin operators --op NAME` lists those of an operator."
        raise BadInput(f"--export: the table has no regression of the test '{test}'.{advice}")
    chosen = own
    if sweep:
        sweeps = sweeps_of(sweep)
        chosen = [found for found in own if any(_fails_in(found, one) for one in sweeps)]
    if len(chosen) != 1:
        commands = "".join(f"\n  {export_command(table, found)}" for found in own)
        raise BadInput(f"--export: name one regression of {test}:{commands}")
    return chosen[0]


def _fails_in(found: Regression, sweep: Sweep) -> bool:
    return found.package == sweep.package and is_in(Release(found.after), sweep.versions)


def _plain_sides(context: Context, trials: Sequence[Trial]) -> list[ExportedSide]:
    """The script that is forwarded is the one that ran, on both releases."""
    assert context.local
    prober = Prober(context)
    (failed,) = prober.results(trials[:1])
    model = FailedModel.of(trials[0].steps[-1].step, failed, (), context.local.copy_of)
    step = next(model.plain_steps())
    plain = [with_plain_step(trial, step) for trial in trials]
    failing, passing = prober.results(plain)
    if not (failed.verdict is failing.verdict is Verdict.BUG and passing.verdict is Verdict.PASS):
        raise FixedinError(
            f"A plain script does not show this regression here, so nothing was written. It gives "
            f"{failing.verdict} as {trials[0].label}, and {passing.verdict} as {trials[1].label}."
        )
    results = {"failing": replace(failing, reason=failed.reason), "passing": passing}
    return [
        ExportedSide(name, trial, context.runs.locks(trial), result)
        for trial, (name, result) in zip(plain, results.items(), strict=True)
    ]


def _about_the_test(table: OperatorTable, found: Regression, script: str) -> list[str]:
    again = table.passes_again(found)
    newest = table.columns[found.package][-1].version
    today = f"It passes on {again}." if again else f"No later release passes, up to {newest}."
    return [
        "## The test",
        "",
        f"This is {code('test_' + found.test)}, one of the ONNX project's operator tests, from "
        f"onnx {ONNX_RELEASE}. It passes on {found.before}, and fails on {found.after}. {today}",
        "",
        *code_block(script.rstrip("\n").split("\n"), "python"),
    ]
