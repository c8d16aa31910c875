"""The options of a model, from the command line or from its line among a case's steps."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence

from fixedin import names
from fixedin.errors import BadInput
from fixedin.lab.questions import tolerance
from fixedin.lab.tables import inner_path
from fixedin.models.runtimes import runtime_of, runtimes_among
from fixedin.models.tasks import GivenWithModel

_FLAGS = ("--input", "--expected", "--shape", "--rtol", "--atol", "--with")
_SIZES = re.compile(
    r"[\[(]?\s*(\d{1,18}(?:\s*[xX,*\N{MULTIPLICATION SIGN}]\s*\d{1,18})*),?\s*[\])]?"
)


def given_with_model(
    files: tuple[str | None, str | None],
    shapes: Sequence[str],
    rtol: object,
    atol: object,
    where: Callable[[str], str],
) -> GivenWithModel:
    """`files` are the input and the expected output. `where` gives a flag's place, for errors."""
    return GivenWithModel(
        *files,
        shapes=tuple(_shape(text, where("--shape")) for text in shapes),
        rtol=None if rtol is None else tolerance(rtol, where("--rtol")),
        atol=None if atol is None else tolerance(atol, where("--atol")),
    )


def read_model_line(words: Sequence[str], where: str) -> tuple[GivenWithModel, list[str]]:
    """Reads what follows the model's name. Returns the requirements of --with too."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for flag in _FLAGS:
        parser.add_argument(flag, action="append", default=[])
    try:
        parsed, unknown = parser.parse_known_args(words)
    except argparse.ArgumentError as error:
        raise BadInput(f"{where}: {error}. Write e.g. 'model.onnx --input x.npz'.") from None
    if unknown:
        raise BadInput(f"{where}: a model takes no '{unknown[0]}'. It takes {', '.join(_FLAGS)}.")
    last = {key: values[-1] for key, values in vars(parsed).items() if values}
    inputs, expected = (
        last.get(key) and inner_path(last[key], where) for key in ("input", "expected")
    )
    given = given_with_model(
        (inputs, expected),
        parsed.shape,
        last.get("rtol"),
        last.get("atol"),
        lambda flag: f"{where}: {flag}",
    )
    requires = [names.requirement(text, where) for text in vars(parsed)["with"]]
    one_runtime_at_most(requires, where)
    return given, requires


def one_runtime_at_most(requires: Sequence[str], where: str) -> None:
    by_runtime = {runtime_of(name): name for name in map(names.name_of, runtimes_among(requires))}
    packages = list(by_runtime.values())
    if len(packages) > 1:
        raise BadInput(
            f"{where}: names both {packages[0]} and {packages[1]}, and a model runs on one runtime "
            "at a time. Keep one, or give each to `fixedin matrix` with --sweep."
        )


def _shape(text: str, where: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = text.rpartition("=")
    match = _SIZES.fullmatch(sizes.strip())
    if match is None:
        raise BadInput(f"{where}: '{text}' is not NAME=SIZES. Write e.g. image=1x3x224x224.")
    return name.strip(), tuple(map(int, re.findall(r"\d+", match[1])))
