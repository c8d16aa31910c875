"""The versions and the error that a bug report states."""

from __future__ import annotations

import re
from collections.abc import Collection

from fixedin import names
from fixedin.oracles.failures import propose_signature

_VERSION = r"\d+(?:\.\d+){1,3}(?:\.post\d+)?"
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
_BETWEEN = r"(?:[ \t]+version\b[^\n:\d]{0,25}:?\s*|[ \t]*(?:=>|==|[:=|(])[ \t]*|[ \t]+)[`*v]*"
_ERROR = re.compile(
    r"^(?:E +)?(?:[\w.]*(?:Error|Exception|[Ee]rror|\.Fail|InvalidArgument)): +\S"
    r"|Assertion [`'].*failed|\[ONNXRuntimeError\]"
)
_CRASHES = {"segmentation fault": "SIGSEGV", "segfault": "SIGSEGV", "sigabrt": "SIGABRT"}


def stated_versions(text: str, also: Collection[str] = ()) -> dict[str, list[str]]:
    """Each package's versions, in the order that the report gives them."""
    sought = dict(_SPELLINGS)
    for name in (*_ALWAYS_SOUGHT, *also):
        if name not in sought.values():
            sought[re.escape(name).replace(r"\-", "[-_]")] = name
    found: dict[str, list[str]] = {}
    for spelling, package in sought.items():
        pattern = rf"(?<![\w/.-])(?:{spelling}){_BETWEEN}({_VERSION}(?: ?[/,] ?{_VERSION})*)"
        for match in re.finditer(pattern, text, re.IGNORECASE):
            for version in re.findall(_VERSION, match[1]):
                known = found.setdefault(package, [])
                if version not in known:
                    known.append(version)
    return found


def quoted_error(text: str, code_lines: Collection[str]) -> str | None:
    """The last error that the report quotes outside its code, with the lines that continue it."""
    lines = [line.strip() for line in text.split("\n")]
    errors = [
        number
        for number, line in enumerate(lines)
        if _ERROR.search(line) and line not in code_lines and not line.startswith(("#", ">"))
    ]
    if not errors:
        return None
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
    return propose_signature((telling or lines[:1])[-1])


def version_in_error(error: str | None, package: str) -> str | None:
    """An error that names a version is better evidence than the form above it."""
    for name, versions in stated_versions(error or "").items():
        if names.library(name) == names.library(package):
            return versions[0]
    return None
