"""IPython's magics and shell lines, as plain Python."""

from __future__ import annotations

import re

from fixedin.errors import BadInput
from fixedin.lab.listings.listing import Listing
from fixedin.lab.listings.pip_commands import read_installs
from fixedin.text import one_line

_MAGIC = re.compile(r"([ \t]*)(?:(\w+) *= *)?(!{1,2}|%(?=[A-Za-z]))(.*)")
_HELP = re.compile(r"([ \t]*)(?:\?{1,2}[\w.*%]+|[\w.*%]+\?{1,2})[ \t]*")
_TOKEN = re.compile(r"""\\.|"{3}|'{3}|["'#()\[\]{}]""")
_WRAPPERS = ("time", "timeit", "prun", "memit", "capture")  # the code in them runs once
_WRAPPER_OPTIONS = re.compile(r"(?:-[nrpsl] ?\w+ +|-[qoct] +)*")
_NOT_PYTHON = ("html", "markdown", "latex", "javascript", "js", "svg")
# They change only what a person sees in Jupyter.
_WITHOUT_EFFECT = {
    *("matplotlib", "config", "load_ext", "reload_ext", "autoreload", "aimport", "autosave"),
    *("precision", "pprint", "xmode", "colors", "pdb", "debug", "tb", "who", "whos", "who_ls"),
    *("history", "lsmagic", "pinfo", "pinfo2", "pdoc", "psource", "pwd", "ls", "cat", "clear"),
    *("watermark", "tensorboard", "tensorflow_version", "pip", "conda", "mamba", "uv", "gui"),
}
_SHELL_ALIASES = ("mkdir", "rm", "rmdir", "cp", "mv")
_OS = '__import__("os")'
_SUBPROCESS = '__import__("subprocess")'


class Magics:
    """Translates one notebook's cells, and keeps what they install and write."""

    def __init__(self, installed: Listing) -> None:
        self.installed = installed
        self.modules: set[str] = set()
        self.notes: list[str] = []

    def translate(self, source: str, where: str) -> str:
        while cell_magic := re.match(r"\s*%%(\w+)(.*)\n?", source):
            name, source = cell_magic[1], source[cell_magic.end() :]
            if name not in _WRAPPERS:
                return self._cell_magic(name, cell_magic[2].split(), source, where)
        translated = []
        scanner = _Scanner()
        lines = iter(source.split("\n"))
        for line in lines:
            if scanner.starts_a_statement and _MAGIC.fullmatch(line):
                parts = [line]
                while parts[-1].endswith("\\"):
                    parts[-1:] = [parts[-1][:-1], next(lines, "")]
                line = self._line(" ".join(parts), where)
            elif scanner.starts_a_statement and re.match(r"pip3? install ", line):
                line = self._line(f"%{line}", where)  # IPython needs no % here
            elif scanner.starts_a_statement and (asks_help := _HELP.fullmatch(line)):
                line = f"{asks_help[1]}pass"
            scanner.read(line)
            translated.append(line)
        return "\n".join(translated)

    def _cell_magic(self, name: str, words: list[str], body: str, where: str) -> str:
        if name in ("writefile", "file") and words:
            target = words[-1].strip("'\"")
            self.modules.add(target.removeprefix("./").partition("/")[0].removesuffix(".py"))
            mode = "a" if {"-a", "--append"}.intersection(words) else "w"
            return f"with open({target!r}, {mode!r}) as _file:\n    _file.write({body!r})"
        if name in ("bash", "sh"):
            lines = body.replace("\\\n", " ").split("\n")
            script = "\n".join(line for line in lines if not read_installs(line, self.installed))
            self._note_shell(script, where)
            return f"_ = {_SUBPROCESS}.check_call(['bash', '-c', {script!r}])"
        if name.lower() in _NOT_PYTHON:
            return ""
        raise _unknown(f"%%{name}", where)

    def _line(self, line: str, where: str) -> str:
        match = _MAGIC.fullmatch(line)
        assert match
        indent, target, sign, rest = match.groups()
        if read_installs(rest, self.installed):
            return f"{indent}pass"
        if sign == "%":
            name, _, arguments = rest.partition(" ")
            code = self._line_magic(name, arguments.strip(), where)
            return indent + (f"{target} = {code or None}" if target else code or "pass")
        self._note_shell(rest, where)
        command = _with_variables(rest)
        if target:
            return f"{indent}{target} = {_SUBPROCESS}.getoutput({command}).splitlines()"
        return f"{indent}{_SUBPROCESS}.call({command}, shell=True);"

    def _line_magic(self, name: str, arguments: str, where: str) -> str | None:
        if name in _WRAPPERS:
            return _WRAPPER_OPTIONS.sub("", arguments, count=1)
        if name in _WITHOUT_EFFECT:
            return None
        if name in ("env", "set_env"):
            setting = re.fullmatch(r"(\w+)[= ] *(.*)", arguments)
            return (
                f"{_OS}.environ[{setting[1]!r}] = {_with_variables(setting[2])}"
                if setting
                else None
            )
        bare = arguments.strip("'\"")
        if name == "cd":
            return f"{_OS}.chdir({_with_variables(bare)})"
        if name in _SHELL_ALIASES:
            return f"{_SUBPROCESS}.call({_with_variables(f'{name} {arguments}')}, shell=True);"
        if name == "run" and re.fullmatch(r"[\w./-]+\.py", bare):
            return f'globals().update(__import__("runpy").run_path({bare!r}, None, "__main__"))'
        raise _unknown(f"%{name}", where)

    def _note_shell(self, command: str, where: str) -> None:
        if re.search(r"\b(?:wget|curl|gdown|git|apt|apt-get|unzip|tar)\b", command):
            self.notes.append(
                f"{where} runs '{one_line(command, 80)}'. Steps have no network and few programs, "
                "so give what it would fetch with --file."
            )


def _with_variables(text: str) -> str:
    """An expression for the text, with `{name}` and `$name` filled in where Python has them."""
    expression = repr(text)
    for mention in list(dict.fromkeys(re.findall(r"\{\w+\}|\$\w+", text)))[:20]:
        value = f"globals().get({mention.strip('${}')!r}, {mention!r})"
        expression += f".replace({mention!r}, str({value}))"
    return expression.replace("{sys.executable}", "python")


def _unknown(magic: str, where: str) -> BadInput:
    return BadInput(
        f"{where}: {one_line(magic, 80)} needs IPython, and leaving it out could change the "
        "verdict. Write it as plain Python, or tag the cell skip-execution."
    )


class _Scanner:
    """Follows brackets and strings, since a line inside them may start with % or ! too."""

    def __init__(self) -> None:
        self._depth = 0
        self._quote = ""
        self._goes_on = False

    @property
    def starts_a_statement(self) -> bool:
        return not (self._depth or self._quote or self._goes_on)

    def read(self, line: str) -> None:
        self._goes_on = line.endswith("\\")
        for token in _TOKEN.findall(line):
            if self._quote:
                self._quote = "" if token.startswith(self._quote) else self._quote
            elif token == "#":
                self._goes_on = False
                break
            elif token[0] in "\"'":
                self._quote = token
            elif token[0] != "\\":
                self._depth = max(0, self._depth + (1 if token in "([{" else -1))
        if len(self._quote) == 1 and not self._goes_on:
            self._quote = ""
