"""Runs a notebook's cells in IPython, and ends at the first that fails."""

# This file is the start of each notebook's script. It runs on Pythons as old as 3.6.
import linecache
import os
import re
import sys
import traceback
from typing import Any, Dict

from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

SCRIPT = __file__
FIRST_LINES: Dict[str, int] = {}  # in this script, by IPython's name for a cell's code


class PlainOutput(DisplayHook):  # type: ignore[misc]
    prompt_end_newline = True

    def write_output_prompt(self) -> None:
        pass


class Shell(InteractiveShell):  # type: ignore[misc]
    """Has what a kernel adds to IPython, less the connection to a browser."""

    system = InteractiveShell.system_raw
    first_line = 0
    starts_a_cell = False

    def should_run_async(self, *arguments: Any, **options: Any) -> Any:
        """In a kernel, every cell runs inside an event loop."""
        is_outermost, self.starts_a_cell = self.starts_a_cell, False
        return is_outermost or super().should_run_async(*arguments, **options)

    def enable_gui(self, gui: Any = None) -> None:
        pass

    def enable_matplotlib(self, gui: Any = None) -> Any:
        return None, "agg"

    def ask_exit(self) -> None:
        pass  # people restart a kernel so after an install, and then go on

    def showtraceback(self, *_: Any, **__: Any) -> None:
        """Prints the error as Python does, with each cell's lines counted in this script."""
        self.note_new_code()
        kind, error, frames = sys.exc_info()
        while frames and frames.tb_frame.f_code.co_filename not in FIRST_LINES:
            frames = frames.tb_next
        lines = traceback.format_exception(kind, error, frames)
        if frames is None:
            lines = traceback.format_exception_only(kind, error)
            lines.insert(0, "Traceback (most recent call last):\n")
        sys.stderr.write(re.sub(r'File "(<[^"]*>)", line (\d+)', _in_script, "".join(lines)))

    showsyntaxerror = showindentationerror = showtraceback

    def note_new_code(self) -> None:
        for name in list(linecache.cache):
            if name.startswith("<ipython-input"):
                FIRST_LINES.setdefault(name, self.first_line)


def _in_script(frame: Any) -> str:
    name, line = frame.groups()
    if name not in FIRST_LINES:
        return str(frame.group())
    return 'File "{}", line {}'.format(SCRIPT, FIRST_LINES[name] + int(line) - 1)


def start_shell() -> Any:
    os.environ.setdefault("MPLBACKEND", "agg")
    sys.path.insert(0, "")
    config = Config()
    config.HistoryManager.enabled = False
    shell = Shell.instance(config=config, displayhook_class=PlainOutput)
    for name in ("autosave", "clear", "tensorflow_version"):  # of Jupyter and Colab
        shell.register_magic_function(lambda _: None, "line", name)
    return shell


SHELL = start_shell()


def run_cell(source: str, may_fail: bool = False) -> None:
    """The source starts on the line after the call."""
    SHELL.first_line = sys._getframe(1).f_lineno + 1
    if sys.version_info < (3, 8):  # there, a call's line is its last
        SHELL.first_line -= source.count("\n")
    SHELL.starts_a_cell = True
    result = SHELL.run_cell(source[1:], store_history=True)
    SHELL.note_new_code()
    if not result.success and not may_fail:
        sys.exit(1)
