"""A case together with what the user changed about it: the start of run, shell, bisect, blame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from fixedin import names
from fixedin.commands.plan import all_images
from fixedin.errors import BadInput, LabError
from fixedin.lab.assets import file_asset
from fixedin.lab.casefile import MAX_MEMORY_MB, MAX_TIMEOUT, MIN_MEMORY_MB
from fixedin.lab.folder import Lab
from fixedin.lab.placement import (
    as_reported,
    in_image,
    why_not_applicable,
    with_python,
    with_requirements,
)
from fixedin.lab.questions import as_of, comparison_of
from fixedin.lab.tables import inner_path
from fixedin.model import Case, Image, Trial, Workaround
from fixedin.oracles.patterns import check_signature
from fixedin.results.changes import without_edited_workarounds
from fixedin.results.folder import read_results
from fixedin.results.matrix import CaseInfo, Results
from fixedin.running.context import Context
from fixedin.text import suggestion

MAX_REPEAT = 1000


@dataclass(frozen=True)
class Adjustments:
    workaround: str | None = None
    image: str | None = None
    requires: Sequence[str] = ()
    python: str | None = None
    signature: str | None = None
    timeout: float | None = None
    memory_mb: int | None = None
    files: Mapping[str, str | Path] = field(default_factory=dict)
    bad_output: str | None = None
    as_of: str | None = None
    compare: str | None = None
    rtol: float | str | None = None
    atol: float | str | None = None
    factor: float | str | None = None
    reference: Sequence[str] = ()


@dataclass(frozen=True)
class Request:
    case: Case
    row: Workaround | None
    image: Image | None
    requires: tuple[str, ...]
    python: str | None
    is_dated: bool = False  # by --as-of

    @property
    def why_not_applicable(self) -> str | None:
        return why_not_applicable(self.case, self.row, self.image) if self.image else None

    @property
    def trial(self) -> Trial:
        trial = as_reported(self.case, self.row)
        if self.image:
            trial = in_image(trial, self.image)
        trial = with_requirements(trial, self.requires, "--with")
        if trial.reference:
            trial = replace(trial, reference=self._with_additions(trial.reference))
        return with_python(trial, self.python) if self.python else trial

    def _with_additions(self, reference: Trial) -> Trial:
        """What --with adds, and does not replace, the script needs in the reference too."""
        named = {names.library_of(text) for spec in reference.specs for text in spec.requires}
        added = [text for text in self.requires if names.library_of(text) not in named]
        return with_requirements(reference, added, "--with")


def read_request(
    context: Context, case_name: str | Path, changes: Adjustments, *moving: str
) -> Request:
    """`moving` are the packages that the command bisects or sweeps."""
    given = tuple(
        file_asset(Path(path), inner_path(name, "--file")) for name, path in changes.files.items()
    )
    words = [names.name_of(names.requirement(text, "--with")) for text in changes.requires]
    wanted = [names.package_for(word) for word in (*words, *moving)]
    case = _adjusted(context.lab.case(case_name, given, wanted), changes)
    for note in case.assumed:
        context.monitor.warn(note)
    python = changes.python and names.python_specifier(changes.python, "--python")
    row = _row(case, changes.workaround)
    image = None if changes.image is None else _image(context, changes.image)
    requires = tuple(_exact_requirement(context, case, image, text) for text in changes.requires)
    names.one_build_each(requires, "--with")
    return Request(case, row, image, requires, python, changes.as_of is not None)


def stored_results(lab: Lab, request: Request) -> tuple[Results, CaseInfo | None]:
    """For a case of the lab: the results that are about its present text, and its entry."""
    if not lab.owns(request.case):
        return Results(), None
    try:
        case = lab.case(request.case.name)
    except BadInput:  # it can be read only with what the command line adds
        return Results(), None
    info = CaseInfo.of(case)
    stored = without_edited_workarounds(read_results(lab.results), [info])
    is_current = any((old.name, old.digest) == (info.name, info.digest) for old in stored.cases)
    return stored if is_current else replace(stored, cells=()), info


def is_as_stored(request: Request, case: CaseInfo | None) -> bool:
    """Whether the request asks just what the lab's results answer."""
    return case is not None and request.row is None and request.trial.digest == case.digest


def check_repeat(repeat: int) -> int:
    if not 1 <= repeat <= MAX_REPEAT:
        raise BadInput(f"--repeat: must be from 1 to {MAX_REPEAT}.")
    return repeat


def meant_package(word: str, named: Sequence[str]) -> str:
    """`cv2` and `OpenCV` mean whichever build of it the steps name."""
    exact, meant = names.canonical(word), names.package_for(word)
    if exact in named or exact == meant:
        return exact
    return next((name for name in named if names.library(name) == names.library(meant)), meant)


def _adjusted(case: Case, changes: Adjustments) -> Case:
    limits = case.limits
    if changes.timeout is not None:
        if not 0 < changes.timeout <= MAX_TIMEOUT:
            raise BadInput(f"--timeout: must be above 0 seconds, up to {MAX_TIMEOUT}.")
        limits = replace(limits, timeout=changes.timeout)
    if changes.memory_mb is not None:
        if not MIN_MEMORY_MB <= changes.memory_mb <= MAX_MEMORY_MB:
            raise BadInput(f"--memory: must be from {MIN_MEMORY_MB} to {MAX_MEMORY_MB} MiB.")
        limits = replace(limits, memory_mb=changes.memory_mb)
    if signature := check_signature(changes.signature, "--signature"):
        rows = tuple(replace(row, signature=None) for row in case.workarounds)
        case = replace(case, signature=signature, workarounds=rows)
    if bad_output := check_signature(changes.bad_output, "--bad-output"):
        rows = tuple(replace(row, bad_output=None) for row in case.workarounds)
        case = replace(case, bad_output=bad_output, workarounds=rows)
    if changes.as_of is not None:
        case = replace(case, as_of=as_of(changes.as_of, "--as-of"))
    return _with_comparison(replace(case, limits=limits), changes)


def _with_comparison(case: Case, changes: Adjustments) -> Case:
    """The command line's way of telling the bug replaces the case's."""
    if changes.signature or changes.bad_output:
        if changes.compare:
            raise BadInput("--compare: decides by itself. Leave out --signature and --bad-output.")
        case = replace(case, comparison=None)
    own = case.comparison
    rtol, atol, factor = changes.rtol, changes.atol, changes.factor
    kind = changes.compare or (own.kind if own else None)
    comparison = comparison_of(kind, rtol, atol, factor, lambda key: f"--{key}")
    if comparison is None:
        if changes.reference:
            raise BadInput("--reference: is for a comparison. Add e.g. --compare output.")
        return case
    if own and own.kind == kind:
        given = {"rtol": rtol, "atol": atol, "factor": factor}
        kept = {key: getattr(own, key) for key, value in given.items() if value is None}
        comparison = replace(comparison, **kept)
    reference = tuple(names.requirement(text, "--reference") for text in changes.reference)
    return replace(
        case,
        comparison=comparison,
        reference=reference or case.reference,
        signature=None,
        bad_output=None,
        workarounds=tuple(
            replace(row, signature=None, bad_output=None) for row in case.workarounds
        ),
    )


def _row(case: Case, name: str | None) -> Workaround | None:
    rows = {row.name: row for row in case.workarounds}
    if name is not None and name not in rows:
        advice = suggestion(name, rows) or f" It has: {', '.join(rows) or 'none'}."
        raise BadInput(f"--workaround: {case.name} has no '{name}'.{advice}")
    return rows.get(name or "")


def _image(context: Context, name: str) -> Image:
    images = {image.name: image for image in all_images(context)}
    if name not in images:
        columns = [image.name for image in images.values() if image.family == name]
        advice = f" Name one of its columns, such as {columns[-1]}." if columns else ""
        raise BadInput(f"--image: there is no image '{name}'.{advice or suggestion(name, images)}")
    return images[name]


def _exact_requirement(context: Context, case: Case, image: Image | None, text: str) -> str:
    """A `--with` requirement, where `cv2==4.6.0` means opencv-python==4.6.0.66."""
    typed = names.requirement(text, "--with")
    named = [names.name_of(requirement) for step in case.steps for requirement in step.requires]
    name = meant_package(names.name_of(typed), named)
    meant = name + typed.removeprefix(names.name_of(typed))
    if pin := names.pin_of(meant):
        try:
            index = (image.index if image else None) or case.steps[-1].uv.index
            version = context.catalog.release_meant(name, pin, index)
        except (BadInput, LabError):
            version = pin  # locking it gives the fuller message
        meant = meant.replace(f"=={pin}", f"=={version}", 1)
    if meant != typed:
        context.monitor.warn(f"taking {text} to mean {meant}")
    return meant
