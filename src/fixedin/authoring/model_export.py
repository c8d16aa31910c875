"""The sides of an export whose case is a model: the small model, run by a plain script."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.authoring.model_script import SCRIPT, FailedModel, with_plain_step
from fixedin.authoring.reproducer import ExportedSide
from fixedin.commands.explain.ends import in_one_environment, own_ends
from fixedin.commands.shrink.command import small_model_if_any
from fixedin.commands.shrink.good_sides import RuntimeSide, on_the_model_of
from fixedin.commands.shrink.search import SmallModel
from fixedin.errors import BadInput, FixedinError
from fixedin.lab.placement import with_requirements
from fixedin.locked import Lock
from fixedin.model import Asset, Trial
from fixedin.outcomes import Verdict
from fixedin.probing.prober import Prober
from fixedin.reports.escaping import code_block
from fixedin.reports.shrink_answer import issue_title, shrunk_markdown
from fixedin.results.boundary import Boundary
from fixedin.running.context import Context
from fixedin.text import shell_word

_POST_IT = "Post it only if you may."


@dataclass(frozen=True)
class StoredFiles:
    copy_of: Callable[[Asset], Path]
    left_for: Callable[[Trial, Sequence[Lock], int], tuple[Asset, ...]]  # a step, by those before


@dataclass(frozen=True)
class ModelExport:
    sides: list[ExportedSide]
    title: str | None = None  # None where the model is whole
    sections: Sequence[str] = ()  # of the issue's text


def model_export(context: Context, sides: list[ExportedSide], store: StoredFiles) -> ModelExport:
    failing = sides[0]
    *earlier, last = failing.trial.steps
    if not last.step.runs_a_model or failing.result.steps[-1].status is None:
        raise BadInput(
            "A case with a model is exported only where its last step, the model, fails."
        )
    passing = sides[1].trial if sides[1:] else None
    small = small_model_if_any(Prober(context), failing.trial, passing, is_private=True)
    if small and small.failing:
        sides = _as_plain_scripts(context, _small_sides(context, small, small.failing), (), store)
        _warn_of_what_is_own(context, small)
        return ModelExport(sides, issue_title(small.shrunk), _sections(small, sides, store))
    left = store.left_for(failing.trial, failing.locks, len(earlier))
    sides = _as_plain_scripts(context, sides, left, store)
    context.monitor.warn(f"The folder steps/ holds your whole model. {_POST_IT}")
    return ModelExport(sides)


def _small_sides(context: Context, small: SmallModel, failing: Trial) -> list[ExportedSide]:
    """Only another release of the same runtime can run the same script."""
    prober, trials = Prober(context), [failing]
    bad, good = RuntimeSide.of(context, failing), small.good_side
    if good and good.is_a_release_of(bad):
        passing = on_the_model_of(failing, good.trial.steps[-1])
        if good.trial.steps[-1].spec == good.trial.steps[-2].spec:  # the reference's packages
            passing = with_requirements(failing, [f"{bad.package}=={good.version}"], "--passing")
            passing = replace(passing, label="the passing side")
        trials = _on_one_python_and_numpy(prober, bad, good, [failing, passing])
    results = prober.results(trials)
    sides = [
        ExportedSide(name, trial, context.runs.locks(trial), result)
        for name, trial, result in zip(("failing", "passing"), trials, results, strict=False)
    ]
    return [sides[0], *(side for side in sides[1:] if side.result.verdict is Verdict.PASS)]


def _on_one_python_and_numpy(
    prober: Prober, bad: RuntimeSide, good: RuntimeSide, trials: list[Trial]
) -> list[Trial]:
    boundary = Boundary("fixed", bad.version, good.version, package=bad.package)
    own = prober.until_settled(lambda: own_ends(prober, boundary, trials))
    shared = own and prober.until_settled(lambda: in_one_environment(own))
    if shared is None:
        prober.context.monitor.warn("The two releases could not share one Python and one numpy.")
    return shared.trials if shared else trials


def _as_plain_scripts(
    context: Context, sides: list[ExportedSide], left: tuple[Asset, ...], store: StoredFiles
) -> list[ExportedSide]:
    """One script, with the model that the failing side had, must give each side's verdict."""
    failing = sides[0]
    failed = FailedModel.of(failing.trial.steps[-1].step, failing.result, left, store.copy_of)
    for step in failed.plain_steps():
        trials = [with_plain_step(side.trial, step) for side in sides]
        results = Prober(context).results(trials)
        if [result.verdict for result in results] == [side.result.verdict for side in sides]:
            results[0] = replace(results[0], reason=failing.result.reason)
            return [
                ExportedSide(side.name, trial, side.locks[-1:], result)
                for side, trial, result in zip(sides, trials, results, strict=True)
            ]
    raise FixedinError(
        "A plain script with the failing side's model does not give these verdicts, so nothing was "
        "written. The failure may be flaky, or the passing side may write another model."
    )


def _warn_of_what_is_own(context: Context, small: SmallModel) -> None:
    own = {"names": small.own.names, "weights or inputs": small.own.data}
    kept = " and ".join(words for words, is_kept in own.items() if is_kept)
    if kept:
        text = f"The small model still holds {kept} of yours: with others, it did not fail."
        context.monitor.warn(f"{text} {_POST_IT}")
    else:
        context.monitor.warn("The small model's names, weights and inputs are made up.")


def _sections(small: SmallModel, sides: list[ExportedSide], store: StoredFiles) -> list[str]:
    shrunk = replace(small.shrunk, model="the original model")
    (script,) = (asset for asset in sides[0].trial.assets if asset.name == SCRIPT)
    text = store.copy_of(script).read_text().rstrip("\n")
    commands = [f"uv run steps/{SCRIPT}  # fails"]
    for side in sides[1:]:
        pin = shell_word(f"{shrunk.package}=={side.result.versions[shrunk.package]}")
        commands.append(f"uv run --with {pin} steps/{SCRIPT}  # passes")
    return [
        *("## The model", "", *shrunk_markdown(shrunk), ""),
        *("## The script", "", *code_block(text.split("\n"), "python"), ""),
        *code_block(commands, "sh"),
    ]
