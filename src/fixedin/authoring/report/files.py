"""The files that come with a report: its attachments, and those of `--file`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fixedin.errors import LabError, Unavailable
from fixedin.lab.given import MAX_FOLDER_FILES
from fixedin.monitor import Monitor
from fixedin.oracles.lacks import file_names_in
from fixedin.outside.attachments import Attachment, fetch_attachment, linked_in, sized
from fixedin.storage.archives import unpack

_MOST_ATTACHMENTS = 10
_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz")


@dataclass(frozen=True)
class Offered:
    attachments: Sequence[Attachment]  # to be fetched after a yes
    refusals: Sequence[str]


def offered_in(text: str, address: str | None, given: Mapping[str, str | Path]) -> Offered:
    """Asks for the sizes, and fetches nothing. What `--file` gives is not fetched again."""
    at_hand = {_stem(name) for name in given}
    attachments, refusals = [], []
    links = [link for link in linked_in(text, address) if _stem(link.name) not in at_hand]
    for link in links[:_MOST_ATTACHMENTS]:
        try:
            attachments.append(sized(link))
        except Unavailable as refusal:
            refusals.append(_refused(refusal))
    if links[_MOST_ATTACHMENTS:]:
        refusals.append(_refused(f"Only the first {_MOST_ATTACHMENTS} links were looked at"))
    return Offered(attachments, refusals)


def gathered(
    attachments: Sequence[Attachment],
    given: Mapping[str, str | Path],
    folder: Path,
    monitor: Monitor,
) -> dict[str, Path]:
    """Returns each file by its name, and with each archive what it holds."""
    files: dict[str, Path] = {}
    for number, attachment in enumerate(attachments):
        path = folder / f"attached-{number}" / _as_it_was(attachment.name)
        path.parent.mkdir()
        try:
            with monitor.task(f"fetching {attachment.name}"):
                fetch_attachment(attachment, path, monitor)
            files |= _with_contents(path.name, path, folder / f"unpacked-{number}")
        except (Unavailable, LabError) as refusal:
            monitor.warn(_refused(refusal))
    for number, (name, place) in enumerate(given.items()):
        try:
            files |= _with_contents(name, Path(place), folder / f"given-{number}")
        except Unavailable as refusal:
            monitor.warn(f"{refusal}.")
    return files


def with_names_of(files: Mapping[str, Path], code: str, monitor: Monitor) -> str:
    """The code has the paths of its author's machine, and the files have those of an archive."""
    written = file_names_in(code)
    for path in written:
        name = re.split(r"[/\\]", path)[-1]
        meant = [own for own in files if PurePosixPath(own).name == name]
        suffix = PurePosixPath(name).suffix
        if not meant and sum(other.endswith(suffix) for other in written) == 1:
            meant = [own for own in files if own.endswith(suffix) and suffix not in (".txt", ".py")]
        if path not in files and len(meant) == 1 and re.fullmatch(r"[^'\"\\{}]+", meant[0]):
            monitor.warn(f"The code names {path}, so it was given {meant[0]} in its place.")
            code = re.sub(rf"(?<=['\"]){re.escape(path)}(?=['\"])", meant[0], code)
    return code


def _with_contents(name: str, path: Path, target: Path) -> dict[str, Path]:
    if not name.lower().endswith(_ARCHIVES) or not path.is_file():
        return {name: path}
    target.mkdir()
    unpack(path, target, name)
    inner = [one for one in sorted(target.rglob("*")) if one.is_file() and not _is_litter(one)]
    if len(inner) > MAX_FOLDER_FILES:
        raise Unavailable(f"{name} was refused: it has more than {MAX_FOLDER_FILES:,} files")
    return {name: path} | {str(one.relative_to(target)): one for one in inner}


def _is_litter(path: Path) -> bool:
    return "__MACOSX" in path.parts or path.name.startswith("._")


def _as_it_was(name: str) -> str:
    """GitHub takes few kinds of file, so people attach model.onnx as model.onnx.txt."""
    return name.removesuffix(".txt") if re.search(r"\.[a-z]\w+\.txt$", name) else name


def _stem(name: str) -> str:
    return PurePosixPath(name).name.partition(".")[0]


def _refused(reason: object) -> str:
    return f"{reason}. If you trust the file, download it and give it with --file."
