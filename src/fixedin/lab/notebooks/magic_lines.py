"""What IPython's own lines say of a cell's needs. Only IPython runs them."""

from __future__ import annotations

import re
from functools import cache

from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.pip_commands import read_installs

_LONG_STRING = r'''"""(?s:.*?)(?:"""|\Z)|\'\'\'(?s:.*?)(?:\'\'\'|\Z)'''
_REST_OF_LINE = r"(?:[^\n\\]|\\\n?)*+"
_MAGIC = re.compile(
    rf"^(?P<indent>[ \t]*+)(?P<target>\w++ *+= *+)?"
    rf"(?P<command>(?:!(?!=)|%(?=[%A-Za-z])|pip3? install ){_REST_OF_LINE})"
    rf"|^[ \t]*+(?P<help>\?.*|[\w.*%]++\?\??)$|#.*|{_LONG_STRING}",
    re.M,
)
_SHELL_LINE = re.compile(rf"^{_REST_OF_LINE}", re.M)
_SHELL_CELL = re.compile(r"%%(?:bash|sh)\b")
_INSTALLER = re.compile(r"%(?:pip|uv|conda|mamba|micromamba)\b")
_RUNS_PYTHON = re.compile(r"%%?(?:time|timeit|prun|memit|capture)\b *(?:-[nrpsl] ?\w+ +|-\w +)*+")
_FETCHES = re.compile(r"\b(?:wget|curl|gdown|git clone|apt|apt-get)\b")
_WRITES = re.compile(r"%%(?:writefile|file) +(?:-a +|--append +)?['\"]?(?:\./)?(\w+)")
_EXTENSION = re.compile(r"%(?:re)?load_ext +([A-Za-z_][\w.]*)")
_OWN_EXTENSIONS = ("autoreload", "storemagic")
_LONGEST_INSTALL = 20_000  # characters
_MOST_WORDS = 20  # of one line, that are tried as files' names


def without_installs(source: str, installed: Listing) -> str:
    """Adds what the cell installs to the listing. The environment has that before the cell runs."""

    @cache
    def installs(command: str) -> bool:
        if "install" not in command or len(command) > _LONGEST_INSTALL:
            return False
        return read_installs(command.replace("\\\n", " ").lstrip("%!"), installed)

    def of_a_shell(line: re.Match[str]) -> str:
        return ":" if installs(line[0]) else line[0]

    def of_ipython(line: re.Match[str]) -> str:
        command = line["command"]
        if command and (installs(command) or _INSTALLER.match(command)):
            return line["indent"] + (f"{line['target']}[]" if line["target"] else "pass")
        return line[0]

    if "install" not in source and not _INSTALLER.search(source):
        return source
    if _SHELL_CELL.match(source):
        return _SHELL_LINE.sub(of_a_shell, source)
    return _MAGIC.sub(of_ipython, source) if _is_python(source) else source


def python_in(source: str) -> str:
    """Returns the cell's Python, for reading. Of a magic, only the code that it runs stays."""

    def plain(line: re.Match[str]) -> str:
        command = line["command"]
        if line["help"]:
            return ""
        if command is None:
            return line[0]
        code = ""
        if not command.startswith("%%") and (runs := _RUNS_PYTHON.match(command)):
            code = command[runs.end() :]
        if line["target"]:
            return line["indent"] + line["target"] + (code or "None")
        return line["indent"] + (code or "pass")

    return _MAGIC.sub(plain, source) if _is_python(source) else ""


def commands_in(source: str) -> list[str]:
    """Returns the cell's magics and shell lines."""
    if _SHELL_CELL.match(source):
        return source.split("\n")
    if not _is_python(source):
        return [source.partition("\n")[0]]
    return [line["command"] for line in _MAGIC.finditer(source) if line["command"]]


def needs_as_python(command: str) -> str:
    """Returns code that imports what the command does, and names the files that it may read."""
    extension = _EXTENSION.match(command)
    if extension and extension[1] not in _OWN_EXTENSIONS:
        return f"import {extension[1].rstrip('.')}"
    if command.startswith(("%matplotlib", "%pylab")):
        return "import matplotlib"
    if _RUNS_PYTHON.match(command) or _WRITES.match(command):
        return ""
    words = re.findall(r"[\w./-]+", command)[1:_MOST_WORDS]
    return repr([word for word in words if re.search(r"\w", word)]) if words else ""


def module_written_by(command: str) -> str | None:
    written = _WRITES.match(command)
    return written[1] if written else None


def needs_the_network(command: str) -> bool:
    return not command.startswith("#") and _FETCHES.search(command) is not None


def _is_python(source: str) -> bool:
    return not source.startswith("%%") or _RUNS_PYTHON.match(source) is not None
