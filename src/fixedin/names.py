"""Package names and versions: their spellings, and which builds stand for each other."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name, is_normalized_name
from packaging.version import InvalidVersion, Version

from fixedin.errors import BadInput
from fixedin.text import suggestion

# Each group fills the same import name, so no two of a group are installed together.
_BUILDS = [
    (
        "opencv-python",
        "opencv-python-headless",
        "opencv-contrib-python",
        "opencv-contrib-python-headless",
    ),
    ("onnxruntime", "onnxruntime-gpu"),
    ("tensorflow", "tensorflow-cpu", "tensorflow-gpu"),
]
_GROUP = {name: group for group in _BUILDS for name in group}

# Import names that are not the package's, where that must be known with no look at an index.
_IMPORT_NAMES = {
    "absl": "absl-py",
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "faiss": "faiss-cpu",
    "fitz": "pymupdf",
    "google-oauth2": "google-auth",
    "google-protobuf": "protobuf",
    "grpc": "grpcio",
    "imblearn": "imbalanced-learn",
    "jwt": "pyjwt",
    "mpl-toolkits": "matplotlib",
    "pil": "pillow",
    "pkg-resources": "setuptools",
    "pylab": "matplotlib",
    "pywt": "pywavelets",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "tree": "dm-tree",
    "umap": "umap-learn",
    "yaml": "pyyaml",
}
_EVERYDAY_NAMES = {
    "onnx-runtime": "onnxruntime",
    "opencv": "opencv-python",
    "ort": "onnxruntime",
    "pytorch": "torch",
}
ALIASES = _IMPORT_NAMES | _EVERYDAY_NAMES
# In the standard library of some Python that the lab runs, if not in this one's.
_STDLIB = sys.stdlib_module_names | {
    *("aifc", "annotationlib", "asynchat", "asyncore", "audioop", "binhex", "cgi", "cgitb"),
    *("chunk", "compression", "crypt", "distutils", "formatter", "imghdr", "imp", "lib2to3"),
    *("nntplib", "parser", "pipes", "smtpd", "sndhdr", "symbol", "telnetlib", "uu", "xdrlib"),
    "__main__",
}
_WELL_KNOWN = {
    *_GROUP,
    *ALIASES.values(),
    *("jax", "keras", "numpy", "onnx", "onnxscript", "packaging", "pandas", "pytest", "requests"),
    *("scipy", "six", "tensorrt", "tf2onnx", "torchaudio", "torchvision", "transformers"),
}
_MOST_REMOVED_IN_A_ROW = 5


def canonical(name: str) -> str:
    return canonicalize_name(name.strip().replace(" ", "-"))


def package_for(word: str) -> str:
    """The package that a loosely typed name means."""
    return ALIASES.get(canonical(word), canonical(word))


def can_name_a_project(module: str) -> bool:
    """No project's name starts with an underscore, as `_pytest` does, or goes beyond ASCII."""
    return is_normalized_name(package_for(module))


def package_of_module(module: str) -> str:
    """The package that most likely installs this top-level module."""
    return _IMPORT_NAMES.get(canonical(module), canonical(module))


def may_install(package: str, module: str) -> bool:
    """Whether the names match, as `python-slugify` and `slugify`, or `my-lib` and `mylib`, do."""
    if library(package_of_module(module)) == library(package):
        return True
    bare = re.sub(r"^(?:python|py)-|-(?:python|py)$", "", package)
    return bare.replace("-", "") == canonical(module).replace("-", "")


def is_well_known(package: str) -> bool:
    return package in _WELL_KNOWN


def is_standard(module: str) -> bool:
    return module in _STDLIB


def library(name: str) -> str:
    """One name for all builds of a library."""
    return builds(name)[0]


def builds(name: str) -> tuple[str, ...]:
    return _GROUP.get(name, (name,))


def suggest_package(name: str) -> str:
    if name in ALIASES:
        return f" Did you mean '{ALIASES[name]}'?"
    return suggestion(name, _WELL_KNOWN - {name}, cutoff=0.75)


def requirement(text: str, where: str) -> str:
    """A requirement in its one normal spelling."""
    try:
        parsed = Requirement(text.strip())
    except InvalidRequirement:
        corrected = re.sub(r"(?<=\w)\s*[= ]\s*(?=\d)", "==", text.strip(), count=1)
        example = corrected if corrected != text.strip() else "numpy==1.26.4"
        raise BadInput(f"{where}: '{text}' is not a requirement. Write e.g. '{example}'.") from None
    if parsed.url:
        raise BadInput(
            f"{where}: '{parsed.name}' is given by URL, which a lock cannot hold. "
            "Pin a released version, and name its index in an image."
        )
    parsed.name = canonical(parsed.name)
    return str(parsed)


@cache
def parse(text: str) -> Requirement:
    return Requirement(text)


def name_of(text: str) -> str:
    return parse(text).name


def without_range(text: str) -> str:
    """The name and the extras alone."""
    extras = ",".join(sorted(parse(text).extras))
    return f"{name_of(text)}[{extras}]" if extras else name_of(text)


def unpinned(text: str) -> str:
    """The requirement for any version, with its extras and its marker."""
    marker = parse(text).marker
    return without_range(text) + (f"; {marker}" if marker else "")


@cache
def without_pin(text: str) -> str:
    """The requirement less its exact pin, with its other clauses, its extras and its marker."""
    wanted = Requirement(text)
    others = [str(clause) for clause in wanted.specifier if not pin_of(f"{wanted.name}{clause}")]
    wanted.specifier = SpecifierSet(",".join(others))
    return str(wanted)


def library_of(text: str) -> str:
    return library(name_of(text))


@cache
def pin_of(text: str) -> str | None:
    """The version of an exact pin."""
    exact = (clause for clause in parse(text).specifier if clause.operator in ("==", "==="))
    return next((clause.version for clause in exact if not clause.version.endswith("*")), None)


def is_pinned(text: str) -> bool:
    """To one release, or to one series as in `numpy==1.26.*`."""
    return any(clause.operator in ("==", "===") for clause in parse(text).specifier)


def unmet(requires: Iterable[str], versions: Mapping[str, str]) -> str | None:
    """The first requirement that these versions do not satisfy."""
    for wanted in map(parse, requires):
        found = versions.get(wanted.name)
        if not wanted.marker and not (found and wanted.specifier.contains(found, True)):
            return str(wanted)
    return None


def applies(wanted: Requirement, python: str, machine: str, extra: str = "") -> bool:
    """Whether its marker holds on Linux with this Python, which is given in full."""
    environment = {
        "python_version": minor_of(python),
        "python_full_version": python,
        "implementation_version": python,
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
        "platform_machine": machine,
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_release": "5.14",
        "os_name": "posix",
        "extra": extra,
    }
    try:
        return wanted.marker is None or wanted.marker.evaluate(environment)
    except (ValueError, KeyError):  # it compares what cannot be compared
        return True


def one_build_each(requires: Iterable[str], where: str) -> None:
    seen: dict[str, str] = {}
    for text in requires:
        first = seen.setdefault(library_of(text), name_of(text))
        if first != name_of(text):
            raise BadInput(
                f"{where}: {first} and {name_of(text)} are builds of one library and "
                "overwrite each other. Keep one."
            )


def public(version: str) -> Version:
    """Leaves out the local part, as in 2.2.2+cpu, which a range cannot name."""
    return Version(Version(version).public)


def named_twice(packages: Iterable[str]) -> str | None:
    """The first package that repeats an earlier one, or is another build of it."""
    seen = set()
    for package in packages:
        if library(package) in seen:
            return package
        seen.add(library(package))
    return None


def specifier(text: str, where: str) -> str:
    try:
        return str(SpecifierSet(text))
    except InvalidSpecifier:
        raise BadInput(
            f"{where}: '{text}' is not a version range. Write e.g. '>=4.1,<5'."
        ) from None


def all_of(*specifiers: str | None) -> str | None:
    return ",".join(dict.fromkeys(filter(None, specifiers))) or None


def python_specifier(text: str, where: str) -> str:
    """`3.9` means its last patch, and `3.9.7` exactly that."""
    match = re.fullmatch(r"(?:python|py|==)?\s*3\.(\d+)(?:\.(\d+|\*))?", text.strip())
    if not match or int(match[1]) < 6:
        raise BadInput(f"{where}: '{text}' is not a Python from 3.6 on. Write e.g. '3.10'.")
    return f"==3.{match[1]}.{match[2] or '*'}"


def python_named_by(specifier: str) -> str:
    """Undoes `python_specifier`: `==3.9.*` gives `3.9`."""
    return specifier.removeprefix("==").removesuffix(".*")


def exact_python(specifier: str | None) -> str | None:
    """The patch release that a specifier asks for, if it asks for one."""
    match = re.fullmatch(r"==(3\.\d+\.\d+)", specifier or "")
    return match[1] if match else None


def minor_of(version: str) -> str:
    return ".".join(version.split(".")[:2])


def is_patch(python: str) -> bool:
    return python.count(".") == 2


def in_full(python: str) -> str:
    """For judging markers: a minor stands for its last patch."""
    return python if is_patch(python) else f"{python}.99"


def match_version(wanted: str, known: Sequence[str]) -> str | None:
    """The release that `wanted` names: itself, a local build of it, or the last that it starts."""
    try:
        target = Version(wanted)
    except InvalidVersion:
        return None
    exact = [version for version in known if Version(version) == target]
    local = [version for version in known if public(version) == target]
    longer = [version for version in known if version.startswith(f"{target}.")]
    return max(exact or local or longer, key=Version, default=None)


def suggest_version(wanted: str, known: Sequence[str], may_be_removed: bool = False) -> str:
    """Returns sentences to end an error with. A neighbour is a fact; only a typo gets a guess."""
    if meant := match_version(wanted, known):
        return f" Did you mean '{meant}'?"
    finals = [version for version in known if not Version(version).is_prerelease]
    finals.sort(key=Version)
    try:
        place = sum(Version(version) < Version(wanted) for version in finals)
    except InvalidVersion:
        return f" The newest is {finals[-1]}." if finals else ""
    before, after = finals[:place][-1:], finals[place:][:1]
    if before and _is_far_after(wanted, before[0]) and (meant := _mistyped(wanted, finals)):
        return f" Did you mean '{meant}'?"
    removed = " It may have been removed." if may_be_removed else ""
    if before and after:
        return f"{removed} The nearest are {before[0]} and {after[0]}."
    if before:
        return f"{removed} The newest is {before[0]}."
    return f"{removed} The oldest is {after[0]}." if after else removed


def _is_far_after(version: str, earlier: str) -> bool:
    """Whether too many releases would have to be gone for `version` ever to have been one."""
    for ours, theirs in zip(Version(version).release, Version(earlier).release, strict=False):
        if ours != theirs:
            return ours - theirs > _MOST_REMOVED_IN_A_ROW
    return False


def _mistyped(wanted: str, known: Sequence[str]) -> str | None:
    """Returns the release that has the same digits, but for a dot or for two that are swapped."""
    digits = wanted.replace(".", "")
    spellings = [digits]
    for place in range(len(digits) - 1):
        spellings.append(digits[:place] + digits[place + 1] + digits[place] + digits[place + 2 :])
    by_digits = {version.replace(".", ""): version for version in known}
    return next((by_digits[spelling] for spelling in spellings if spelling in by_digits), None)
