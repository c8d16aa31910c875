"""The versions and the error that a bug report states."""

from __future__ import annotations

import re
from collections.abc import Collection

from fixedin import names
from fixedin.oracles.failures import propose_signature

_VERSION = r"(?a:\d+(?:\.\d+){1,3}(?:\.post\d+|\.dev\d+|(?:a|b|rc)\d+)?)"
_EXAMPLE = re.compile(r"(?i)\((?:e\.?g\.?|for example|if applicable)[^()\n]{0,80}\)")
_OF_SOMETHING_ELSE = re.compile(r"(?im)^.{0,40}\bused to build\b.*")  # torch's CUDA
_CLAUSE_END = re.compile(r"(?i)[.;,] |\n|\b(?:but|while|whereas)\b")
_WORKED = re.compile(r"(?i)\b(?:works?|worked|working|fine|ok|passe[sd]|downgrad\w+|last good)\b")
_FAILED = re.compile(
    r"(?i)\b(?:fail|break|broke|crash|raise|throw|error(?!:)|no longer|not work|n't work)"
)
# As reports spell them. The longer spellings come first.
_SPELLINGS = {
    r"opencv[-_]contrib[-_]python[-_]headless": "opencv-contrib-python-headless",
    r"opencv[-_]contrib[-_]python": "opencv-contrib-python",
    r"opencv[-_]python[-_]headless": "opencv-python-headless",
    r"opencv(?:[-_ ]python)?|cv2": "opencv-python",
    r"onnxruntime[-_]gpu": "onnxruntime-gpu",
    r"onnx ?runtime|ORT": "onnxruntime",
    r"tensorflow|TF": "tensorflow",
    r"pytorch|torch": "torch",
    r"tensorrt|TRT": "tensorrt",
    r"python": "python",
}
_ALWAYS_SOUGHT = ("numpy", "onnx", "protobuf", "tf2onnx", "torchvision")
_BETWEEN = r"(?:[ \t]+version\b[^\n:\d]{0,25}:?\s*|[ \t]*(?:=>|==|[:=|(])[ \t]*|[ \t]+)v?"
_ERROR = re.compile(
    r"^(?:E +)?(?:[\w.]*(?:Error|Exception|[Ee]rror|\.Fail|InvalidArgument)): +\S"
    r"|^(?:[a-z_]\w*\.)+[A-Z]\w+: +\S|^(?:E +)?[\w.]*[a-z](?:Error|Exception)$"
    r"|Assertion [`'].*failed|\[ONNXRuntimeError\]"
)
_LONGEST_LINE = 2000
_CRASHES = {"segmentation fault": "SIGSEGV", "segfault": "SIGSEGV", "sigabrt": "SIGABRT"}


def stated_versions(text: str, also: Collection[str] = ()) -> dict[str, list[str]]:
    """Each package's versions, the likeliest to fail first, and else in the report's order."""
    sought = dict(_SPELLINGS)
    for name in (*_ALWAYS_SOUGHT, *also):
        if name not in sought.values():
            words = [name, *(alias for alias, meant in names.ALIASES.items() if meant == name)]
            sought["|".join(re.escape(word).replace(r"\-", "[-_]") for word in words)] = name
    text = _OF_SOMETHING_ELSE.sub("", _EXAMPLE.sub("", re.sub(r"[`*]", "", text)))
    text = _with_labelled_versions(text)
    found: dict[str, dict[str, int]] = {}
    for spelling, package in sought.items():
        pattern = rf"(?<![\w/.-])(?:{spelling}){_BETWEEN}({_VERSION}(?: ?[/,] ?{_VERSION})*)"
        for match in re.finditer(pattern, text, re.IGNORECASE):
            for version in re.findall(_VERSION, match[1]):
                found.setdefault(package, {}).setdefault(version, _doubt(text, match))
    return {package: sorted(doubts, key=doubts.__getitem__) for package, doubts in found.items()}


def _doubt(text: str, mention: re.Match[str]) -> int:
    """Lowest for a version that is said to fail, and highest for one that is said to work."""
    before = _CLAUSE_END.split(text[max(0, mention.start() - 200) : mention.start()])[-1]
    after = _CLAUSE_END.split(text[mention.end() : mention.end() + 200])[0]
    clause = f"{before} {after}"
    return -1 if _FAILED.search(clause) else int(bool(_WORKED.search(clause)))


def _with_labelled_versions(text: str) -> str:
    """numpy's form asks for "Python and NumPy Versions", and gets two bare lines."""

    def labelled(match: re.Match[str]) -> str:
        lines = []
        for line in match[2].split("\n"):
            is_python = re.match(r"3\.\d+\.\d+ +[(|]", line)  # as sys.version prints it
            label = "python" if is_python else match[1]
            lines.append(f"{label} {line}" if re.match(_VERSION, line) else line)
        return "\n".join(["", *lines])

    heading = r"(?im)\bpython (?:and|&|/) (\w+) versions?:?[ \t]*"
    return re.sub(heading + r"((?:\n(?:\d.*|shell|text|)$){1,8})", labelled, text)


def quoted_error(text: str, code_lines: Collection[str]) -> str | None:
    """The last error that the report quotes outside its code, with the lines that continue it."""
    lines = [line.strip()[:_LONGEST_LINE] for line in text.split("\n")]
    errors = [
        number
        for number, line in enumerate(lines)
        if _ERROR.search(line) and line not in code_lines and not line.startswith(("#", ">"))
    ]
    if not errors:
        in_prose = re.findall(r"`(\w[\w.]{0,200}(?:Error|Exception): [^`\n]+)`", text)
        return in_prose[-1] if in_prose else None
    end = errors[-1] + 1
    while end < len(lines) and (lines[end].startswith(">") or "error: (" in lines[end]):
        end += 1
    return "\n".join(lines[errors[-1] : end])


def signature_for(text: str, error: str | None) -> str | None:
    if error is None:
        for words, signal in _CRASHES.items():
            if words in text.lower():
                return f"killed by {signal}"
        return None
    lines = [line.lstrip("> ") for line in error.split("\n")]
    telling = [line for line in lines if "error: (" in line or "(expected: " in line]
    line = (telling or lines[:1])[-1].removeprefix("E ")
    # Typed into a question, it gains spaces and a question mark.
    return propose_signature(re.sub(r"^(\S+:) +", r"\1 ", line.strip()).removesuffix(" ?"))


def version_in_error(error: str | None, package: str) -> str | None:
    """An error that names a version is better evidence than the form above it."""
    for name, versions in stated_versions(error or "").items():
        if names.library(name) == names.library(package):
            return versions[0]
    return None
