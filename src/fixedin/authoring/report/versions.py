"""Every version in a report's text, with the package that it stands beside; and the date."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import islice

from fixedin import names
from fixedin.authoring.report.passages import Passage, Role
from fixedin.authoring.report.wording import first_said, stance_after, stance_of
from fixedin.oracles.report_words import Stance

PYTHON = "python"
_MOST_MENTIONS = 1000
_NEAR = 120  # characters
_NEAR_WORDS = 6
_VERSION = re.compile(
    r"(?<![\d.])(?<![^\x00-\x7f])(\d{1,4}(?:\.\d{1,4}){1,3}(?:(?:a|b|rc)\d{1,3})?"
    r"(?:\.post\d{1,3})?(?:\.dev\d{0,14})?)(?:\.[x*])?(?![\d%]|\.\d|e-?\d)",
    re.ASCII,
)
_VERSION_INFO = re.compile(r"(?:sys\.)?version_info\(major=3, minor=(\d+), micro=(\d+)[^)]*\)?")
_AS_PYTHON_PRINTS = re.compile(r" +(?:\((?:main|default|tags/|v3)|\| packaged|\|Anaconda)")
_NOT_STATED = re.compile(
    r"(?i)\((?:\W*e\.?g\.?|for example|if applicable)[^()\n]{0,80}\)|https?://\S+"
    r"|^.{0,40}\b(?:used to build|built with|compiled with)\b.*|\[(?:GCC|Clang|MSC) [^]]{0,80}\]"
    r"|[/\\]python\d\.\d+(?=[/\\])"
)
_WORD = re.compile(r"[A-Za-z][A-Za-z0-9]*(?:[-_][A-Za-z][A-Za-z0-9]*)*")
_LABEL = re.compile(r"(?:^\W*([\w.-]+)\s+|([\w.-]+)[\"']?\s*(?::|==?|=>|\|)\s*[\"']?)v?$")
_NO_NAMES = re.compile(
    r"(?i)v|versions?|releases?|since|in|on|with|using|from|after|before|bad|good"
)
_GOES_ON = re.compile(r"(?i)\W*(?:(?:and|or|to|vs|through)\W+)?v?")
_OF = re.compile(r"(?i)\W*(?:(?:release|version) +)?of +(.*)")
_CLAUSE_END = re.compile(r"(?i)[.;,] |\b(?:but|while|whereas|and with)\b")
_SHORT_NAMES = {"tf": "tensorflow", "trt": "tensorrt", "py": PYTHON, "cpython": PYTHON}
_DATE = re.compile(
    r"(?i)\b(?:opened|commented|reported|created|filed|posted|submitted|dated?)\b[^\n\d]{0,40}?"
    r"(\d{4}[-/]\d\d[-/]\d\d|\b[a-z]{3,9}\.? \d{1,2},? \d{4}|\d{1,2} [a-z]{3,9},? \d{4})"
)
_DATE_FORMATS = ("%Y %m %d", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y")


@dataclass(frozen=True)
class Mention:
    version: str
    package: str | None  # None: the text does not say
    stance: Stance = Stance.UNSAID
    is_listed: bool = False  # in a form's field or a listing, and not in a sentence
    is_in_error: bool = False


def mentions_in(passages: Sequence[Passage], packages: Collection[str]) -> list[Mention]:
    """`packages` are those that the code imports."""
    return list(islice(_mentions(passages, packages), _MOST_MENTIONS))


def date_in(passages: Sequence[Passage]) -> date | None:
    for passage in passages:
        written = _DATE.search(passage.text) if passage.role is Role.PROSE else None
        for layout in _DATE_FORMATS if written else ():
            with suppress(ValueError):
                words = " ".join(re.findall(r"\w+", written[1] if written else ""))
                day = datetime.strptime(words, layout).replace(tzinfo=UTC)
                if datetime(2000, 1, 1, tzinfo=UTC) < day <= datetime.now(UTC):
                    return day.date()
    return None


def _mentions(passages: Sequence[Passage], packages: Collection[str]) -> Iterator[Mention]:
    asked: list[str] = []  # the packages of a form's question, which later lines answer
    for number, passage in enumerate(passages):
        for line in passage.text.split("\n"):
            line = _NOT_STATED.sub(" ", re.sub(r"[`*]", "", line))
            line, has_info = _VERSION_INFO.subn(r"3.\1.\2 (main)", line)
            if has_info and not asked:  # as SciPy's form has it printed
                asked = ["scipy", "numpy"]
            is_answer = re.match(r"\W*v?\d", line) is not None
            yield from _of_a_line(line, passage, number == 0, packages, asked if is_answer else [])
            rest = _VERSION.split(line)[-1]
            if re.search(r"(?i)version", rest):
                asked = [name for name, _ in _packages_in(rest[:_NEAR], packages)]
            elif not is_answer and len(line.split()) > 1:
                asked = []


def _of_a_line(
    line: str, passage: Passage, is_title: bool, packages: Collection[str], asked: list[str]
) -> Iterator[Mention]:
    """Takes from `asked` the packages that the line gives a version of."""
    is_error = re.search(r"(?i)error\b.{0,2}:", line) is not None
    position = 0
    package = None
    for match in _VERSION.finditer(line):
        version = match[1]
        before = line[max(position, match.start() - _NEAR) : match.start()]
        after = line[match.end() : match.end() + _NEAR]
        goes_on = bool(position) and _GOES_ON.fullmatch(before) is not None
        position = match.end()
        is_listed = bool(asked) or bool(re.search(r"(?:[:|]|=>|^\W*\S+ +)\s*v?$", before))
        if _AS_PYTHON_PRINTS.match(after) or (PYTHON in asked and _is_a_python(version)):
            package = PYTHON
        elif others := [name for name in asked if name != PYTHON]:
            package = others[0]
            asked.remove(package)
        elif not goes_on:
            package = _package_beside(before, after, packages)
        is_plain_number = version.count(".") == 1 and not re.search(r"(?i)v(?:ersion)?\W*$", before)
        if package is None and is_plain_number and passage.role is not Role.PROSE:
            continue
        if package == PYTHON and not _is_a_python(version):
            package = None  # as in "the Python bindings v0.10.3"
        stance = _stance(line[: match.start()][-_NEAR:], after)
        stance = first_said(stance, Stance.WRONG if is_title else Stance.UNSAID)
        yield Mention(version, package, stance, is_listed and len(line) < _NEAR, is_error)


def _is_a_python(version: str) -> bool:
    return re.match(r"2\.7\b|3\.(?:[4-9]|[12]\d)\b", version) is not None


def _package_beside(before: str, after: str, packages: Collection[str]) -> str | None:
    if (of := _OF.match(after)) and (named := _packages_in(of[1][:30], packages)):
        return named[0][0]
    label = _LABEL.search(before[-60:])
    word = label and (label[1] or label[2]).removesuffix(".__version__")
    named = _packages_in(_CLAUSE_END.split(before)[-1], packages)
    if named and (named[-1][1] == 0 or not word or _NO_NAMES.fullmatch(word)):
        return named[-1][0] if named[-1][1] <= _NEAR_WORDS else None
    if word and _WORD.fullmatch(word) and not _NO_NAMES.fullmatch(word):
        return names.package_for(word)
    return None


def _packages_in(text: str, packages: Collection[str]) -> list[tuple[str, int]]:
    """Each known package, with the number of words after it."""
    words = _WORD.findall(text)
    found: list[tuple[str, int]] = []
    for number, word in enumerate(words):
        pair = "-".join(words[max(0, number - 1) : number + 1])
        if number and (package := _known(pair, packages)):  # as in "ONNX Runtime"
            found = [one for one in found if one[1] != len(words) - number]
        elif not (package := _known(word, packages)):
            continue
        found.append((package, len(words) - number - 1))
    return found


def _known(word: str, packages: Collection[str]) -> str | None:
    package = _SHORT_NAMES.get(word.lower()) or names.package_for(word)
    is_english = word.lower() in ("tree", "requests", "six", "packaging", "attr")
    is_known = package == PYTHON or (names.is_well_known(package) and not is_english)
    return package if is_known or package in packages else None


def _stance(before: str, after: str) -> Stance:
    if re.search(r"<=? *v?$", before) or re.match(r" *(?:->|to|→) *v?\d", after):
        return Stance.RIGHT  # the upper end of what works, or where an upgrade began
    following = _CLAUSE_END.split(after.lstrip(","))[0]
    following = _VERSION.split(following)[0]
    return first_said(stance_of(_CLAUSE_END.split(before)[-1]), stance_after(following))
