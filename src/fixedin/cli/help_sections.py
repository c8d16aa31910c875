"""The sections of a long `--help`. A command names its own common options, which come first."""

from __future__ import annotations

COMMON = "common options"
OTHERS = "running and output"

_FLAGS_BY_SECTION = {
    "what to install": "--with --python --requirements --conda --as-of --torch --image",
    "a project": "--project --extra --group",
    "a model": "--input --expected --shape --model --passing",
    "what the script gets": "--file --env --hf --workaround --timeout --memory",
    "what counts as the bug": (
        "--signature --bad-output --compare --reference --rtol --atol --factor --repeat"
    ),
    "the search": "--range --bad --between --repo --build --lines-time --max-time --yes",
}
SECTIONS = (COMMON, *_FLAGS_BY_SECTION, OTHERS)


def section_of(flag: str, common: str) -> str:
    for section, flags in {COMMON: common, **_FLAGS_BY_SECTION}.items():
        if flag in flags.split():
            return section
    return OTHERS
