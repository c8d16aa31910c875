"""Every option that commands share with each other or with the API, declared once.

A key is the API's keyword, with the type that a program may pass. Its `Option` is the flag.
A command takes the options of its class's bases. A value reaches any dataclass with a field
of the same name, through `filled`.
"""

import shlex
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, TypedDict

from fixedin.request.options import Names, Option, as_strings, repeated, switch

Text = str | None
Number = float | None
Place = str | Path | None

_ENVIRONMENTS = "a lock file, pip freeze or the like; a git revision; a date"


def _words(command: Names) -> tuple[str, ...]:
    return as_strings(shlex.split(command) if isinstance(command, str) else command)


def _out(help: str) -> Option:
    return Option("--out DIR", help, parse=Path)


def _environment(flag: str, help: str) -> Option:
    return Option(f"{flag} FILE|REVISION|DATE", help, convert=str)


class ModelOptions(TypedDict, total=False):
    input: Annotated[Place, Option("--input FILE.npz", "the model's inputs (default: generated)")]
    expected: Annotated[Place, Option("--expected FILE.npz", "the correct outputs for --input")]
    shape: Annotated[
        Names, repeated("--shape NAME=SIZES", "the shape of a model's input, as in x=1x3x224x224")
    ]


class HubOption(TypedDict, total=False):
    hf: Annotated[
        Names,
        repeated(
            "--hf REPO[@REVISION][:FILE]",
            "fetch this Hugging Face model, for the steps to read; a .onnx FILE is the case",
        ),
    ]


class CaseOptions(ModelOptions, HubOption, total=False):
    requires: Annotated[
        Names,
        repeated(
            "--with REQ",
            "add or replace a dependency, e.g. numpy==1.26.4, a wheel, a folder or git+URL@REF",
        ),
    ]
    conda: Annotated[
        Names, repeated("--conda SPEC", "a program or library from conda-forge, e.g. ffmpeg=6")
    ]
    project: Annotated[Place, Option("--project DIR", "run in a copy of this project")]
    extras: Annotated[Names, repeated("--extra NAME", "install this extra of the project")]
    groups: Annotated[
        Names, repeated("--group NAME", "install this dependency group of the project")
    ]
    requirements: Annotated[
        Names,
        repeated(
            "--requirements FILE", "install a requirements file, or use a lock file's versions"
        ),
    ]
    env: Annotated[
        Names,
        repeated("--env NAME[=VALUE]", "set this variable for the steps; its value is not stored"),
    ]
    files: Annotated[
        Mapping[str, str | Path] | None,
        Option("--file [NAME=]PATH...", "put this file or folder in the steps' working folder"),
    ]
    workaround: Annotated[Text, Option("--workaround NAME", "run this workaround of the case")]
    python: Annotated[Text, Option("--python X.Y[.Z]", "run on this Python")]
    signature: Annotated[
        Text, Option("--signature RE", "count a failure as the bug only if its output matches")
    ]
    bad_output: Annotated[
        Text,
        Option("--bad-output RE", "count output that matches as the bug, even with exit status 0"),
    ]
    timeout: Annotated[
        Number, Option("--timeout S", "time limit for each step, in seconds", parse=float)
    ]
    memory: Annotated[int | None, Option("--memory MIB", "memory limit for each step", parse=int)]


class ImageOption(TypedDict, total=False):
    image: Annotated[Text, Option("--image NAME", "use the versions of this file in images/")]


class CommandOption(TypedDict, total=False):
    command: Annotated[Names, Option("", default=(), convert=_words)]  # what follows `--`


class ToleranceOptions(TypedDict, total=False):
    rtol: Annotated[
        Number, Option("--rtol R", "relative tolerance, for a model or printed numbers")
    ]
    atol: Annotated[
        Number, Option("--atol A", "absolute tolerance, for a model or printed numbers")
    ]


class CompareOptions(ToleranceOptions, total=False):
    compare: Annotated[
        Text,
        Option(
            "--compare output|time|memory",
            "count a change in the output, time or memory as the bug",
        ),
    ]
    factor: Annotated[
        Number, Option("--factor F", "the ratio of time or memory that counts (default: 1.5)")
    ]


class ReferenceOption(TypedDict, total=False):
    reference: Annotated[
        Names,
        repeated("--reference REQ", "compare with this release (default: as the header pins it)"),
    ]


class RepeatOption(TypedDict, total=False):
    repeat: Annotated[int, Option("--repeat N", "run N times, to find flaky results", 1, int)]


class EngineOptions(TypedDict, total=False):
    engine: Annotated[
        Text,
        Option(
            "--engine",
            "what runs the containers (default: the first that works)",
            choices=("docker", "podman", "bwrap"),
        ),
    ]
    rerun: Annotated[bool, switch("--rerun", "ignore stored runs")]


class JobsOption(TypedDict, total=False):
    jobs: Annotated[
        int | None,
        Option("-j --jobs N", "run N steps at once (default: one for each core)", parse=int),
    ]


class AsOfOption(TypedDict, total=False):
    as_of: Annotated[
        str | date | None,
        Option(
            "--as-of WHEN",
            "take unpinned packages as they were on this date, or today",
            convert=str,
        ),
    ]


class ResolveOptions(AsOfOption, total=False):
    torch: Annotated[
        Text,
        Option(
            "--torch", "take torch from PyTorch's CPU index: a tenth of the size", choices=("cpu",)
        ),
    ]


class RunningOptions(EngineOptions, ResolveOptions, total=False):
    lab: Annotated[Place, Option("")]  # every parser has --lab


class TimeOption(TypedDict, total=False):
    max_time: Annotated[
        float | None,
        Option(
            "--max-time SECONDS", "stop after this time, and answer with what is known", parse=float
        ),
    ]


class SearchOptions(
    CaseOptions, CommandOption, CompareOptions, RunningOptions, JobsOption, TimeOption
):
    """Holds what why, bisect, blame and explain all take."""


class RangeOptions(TypedDict, total=False):
    range: Annotated[Text, Option("--range SPECIFIER", "bisect only these releases")]
    bad: Annotated[Text, Option("--bad VERSION", "a release known to have the bug")]


class CommitOptions(TypedDict, total=False):
    repo: Annotated[Place, Option("--repo PATH|URL|auto", "find the commit in this repository")]
    build: Annotated[bool, switch("--build", "build commits, to test compiled code")]


class SweepOption(TypedDict, total=False):
    sweep: Annotated[
        Names,
        repeated(
            "--sweep REQ",
            "run each minor release of this package; give two for a grid; "
            "STEP:REQ moves it in one step only",
        ),
    ]


class OneCaseOptions(SweepOption, CaseOptions, CompareOptions, ReferenceOption):
    """Holds what `matrix` takes only with a case."""


class CellOptions(CaseOptions, ResolveOptions, CompareOptions, ReferenceOption, RepeatOption):
    """Holds what can change a cell's verdict, and so is in the command that runs it again."""


class WholeLabOptions(TypedDict, total=False):
    """Holds what `matrix` takes only without a case."""

    cases: Annotated[Names, repeated("--case GLOB", "only these cases, optional or not")]
    images: Annotated[Names, repeated("--image GLOB", "only these images, optional or not")]
    all: Annotated[bool, switch("--all", "run the optional cases and images too")]
    check: Annotated[bool, switch("--check", "write nothing; exit 1 if a stored verdict differs")]


class InspectKeywords(ModelOptions, HubOption, EngineOptions, total=False):
    python: Annotated[Text, Option("--python X.Y", "evaluate environment markers for this Python")]


class NewModelOptions(ModelOptions, HubOption, ToleranceOptions, EngineOptions, total=False):
    requires: Annotated[Names, repeated("--with REQ", "the runtime, and its release that fails")]


class RunKeywords(
    CaseOptions,
    ImageOption,
    CommandOption,
    CompareOptions,
    ReferenceOption,
    RepeatOption,
    RunningOptions,
):
    """Holds what `run` takes."""


class MatrixKeywords(
    WholeLabOptions, RepeatOption, RunningOptions, JobsOption, OneCaseOptions, total=False
):
    case: Annotated[Place, Option("")]
    plan: Annotated[bool, switch("--plan", "run nothing; say what it would download and need")]
    out: Annotated[Place, _out("write here, not to results/")]


class BisectKeywords(RangeOptions, ImageOption, SearchOptions, RepeatOption, total=False):
    all: Annotated[bool, switch("--all", "run every release; infer nothing")]
    out: Annotated[Place, _out("write Markdown and JSON here")]


class BlameKeywords(SearchOptions, RepeatOption):
    good: Annotated[
        str | Path | date, _environment("--good", f"where it works: {_ENVIRONMENTS}, or today")
    ]
    bad: Annotated[
        str | Path | date, _environment("--bad", f"where it fails: {_ENVIRONMENTS}, or today")
    ]


class ExplainKeywords(RangeOptions, CommitOptions, ImageOption, SearchOptions, total=False):
    between: Annotated[
        Sequence[str] | None,
        Option("--between BEFORE AFTER", "the two releases (default: found by a bisect)"),
    ]
    out: Annotated[Place, _out("write patches, Markdown and JSON")]


class ShrinkKeywords(
    CaseOptions,
    ImageOption,
    ToleranceOptions,
    RunningOptions,
    JobsOption,
    TimeOption,
    RepeatOption,
    total=False,
):
    passing: Annotated[
        Names, repeated("--passing REQ", "a release on which it passes (default: the reference)")
    ]
    model: Annotated[Text, Option("--model NAME", "the .onnx file that a step of the case writes")]
    out: Annotated[Place, _out("write the small model, its inputs, Markdown and JSON here")]


class WhyKeywords(CommitOptions, SearchOptions, RepeatOption, total=False):
    bad: Annotated[Place | date, _environment("--bad", f"where it fails: {_ENVIRONMENTS}")]
    lines_time: Annotated[
        Number,
        Option(
            "--lines-time SECONDS",
            "look this long for the changed lines (default: 60; with --repo, no limit)",
            parse=float,
        ),
    ]
    yes: Annotated[bool, switch("--yes", "run a report's code without asking")]
    out: Annotated[Place, _out("write the Markdown and JSON here")]


class UpgradeKeywords(SearchOptions, RepeatOption, total=False):
    packages: Annotated[Names, Option("", default=(), convert=as_strings)]  # the words PACKAGE
    write: Annotated[bool, switch("--write", "change the lock file or the pins, if all went well")]


class OperatorsKeywords(EngineOptions, JobsOption, total=False):
    sweep: Annotated[
        Names,
        repeated(
            "--sweep REQ", "run each minor release of this runtime (default: onnxruntime, OpenCV)"
        ),
    ]
    op: Annotated[
        Names, repeated("--op NAME", "only this operator; without --sweep, from stored results")
    ]
    out: Annotated[Place, _out("write the table or the reproducer here, not to results/")]
    check: Annotated[bool, switch("--check", "write nothing; exit 1 on a new regression")]
    export: Annotated[Text, Option("--export TEST", "write a reproducer of its regression")]
    lab: Annotated[Place, Option("")]
