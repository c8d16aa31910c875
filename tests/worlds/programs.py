"""The user's script or test suite: its files, and what a run of it prints."""

import json
import zlib
from dataclasses import dataclass

from fixedin.outcomes import Outcome
from fixedin.suites import FailedTest, SuiteRun

CONFTEST = "conftest.py"
_HEADER_LINES = 3
_SECONDS = 0.05


@dataclass(frozen=True)
class UserScript:
    """It imports its packages, and then checks one call on each line."""

    imports: dict  # line number -> package
    calls: dict  # line number -> package
    is_suite = False

    def parts_at(self, line):
        return [line]

    def files(self, declared):
        header = ["# /// script", f"# dependencies = {json.dumps(declared)}", "# ///"]
        body = map(self._source, [*self.imports, *self.calls])
        return {"repro.py": "\n".join([*header, *body, ""])}

    def arguments(self, folder):
        return {"case": folder / "repro.py"}

    def run(self, faults, versions, selection):
        """Returns the outcome of a run in which these faults show."""
        if not faults:
            return Outcome(output="", exit_code=0, seconds=_SECONDS)
        fault = min(faults, key=lambda fault: min(fault.sites))
        line = min(fault.sites)
        package = (self.imports | self.calls)[line]
        frames = [("/case/repro.py", line, "<module>", self._source(line))]
        frames += _library_frames(package, fault, versions)
        text = ["Traceback (most recent call last):"]
        for file, number, function, source in frames:
            text += [f'  File "{file}", line {number}, in {function}', f"    {source}"]
        text += [fault.error_in(versions), ""]
        return Outcome(output="\n".join(text), exit_code=1, seconds=_SECONDS)

    def _source(self, line):
        if line in self.imports:
            return f"import {self.imports[line]}"
        return f"assert {self.calls[line]}.step{line}() == 1"


@dataclass(frozen=True)
class UserSuite:
    """A project with a requirements.txt, whose tests each check one call."""

    imports: dict  # test file -> package
    calls: dict  # test -> package
    is_suite = True

    def parts_at(self, site):
        """Returns the tests that a failure there keeps from passing."""
        return [test for test in self.calls if site in (test, _file_of(test), CONFTEST)]

    def files(self, declared):
        files = {"requirements.txt": "".join(f"{text}\n" for text in declared)}
        files[CONFTEST] = "".join(f"import {package}\n" for package in self.imports.values())
        for file, package in self.imports.items():
            files[file] = f"import {package}\n"
        for test, package in self.calls.items():
            function = test.partition("::")[2]
            files[_file_of(test)] += f"\n\ndef {function}():\n    {_check(package, test)}\n"
        return files

    def arguments(self, folder):
        return {"case": None, "command": ["pytest"], "project": folder}

    def run(self, faults, versions, selection):
        """Returns the outcome of a run in which these faults show."""
        at_site = {site: fault for fault in reversed(faults) for site in fault.sites}
        if CONFTEST in at_site:
            text = f"ImportError while loading conftest '/work/{CONFTEST}'.\n"
            text += self._traceback(CONFTEST, at_site[CONFTEST], versions)
            return Outcome(output=text, exit_code=4, seconds=_SECONDS)
        uncollected = [file for file in self.imports if file in at_site]
        tests = [test for test in self.calls if _file_of(test) not in uncollected]
        if selection and selection.only:
            tests = [test for test in tests if {test, _file_of(test)} & set(selection.only)]
        # Only the lab's selection makes pytest go on past a file that it cannot import.
        is_interrupted = uncollected and selection is None
        if is_interrupted:
            tests = []
        passed = frozenset(test for test in tests if test not in at_site)
        failing = [*uncollected, *(test for test in tests if test in at_site)]
        failed = [FailedTest(test=site, error=at_site[site].error_in(versions)) for site in failing]
        text = "============================= test session starts ==============================\n"
        for site in failing:
            text += f"________ {site.rpartition('::')[2]} ________\n"
            text += self._traceback(site, at_site[site], versions)
        for failure in failed:
            text += f"FAILED {failure.test} - {failure.error}\n"
        counts = f"{len(failed)} failed, " if failed else ""
        text += f"======== {counts}{len(passed)} passed in 0.05s ========\n"
        if not failed and not passed:
            return Outcome(output=text, exit_code=5, seconds=_SECONDS)
        return Outcome(
            output=text,
            exit_code=2 if is_interrupted else 1 if failed else 0,
            seconds=_SECONDS,
            tests=SuiteRun(passed=passed, failed=tuple(failed)),
        )

    def _traceback(self, site, fault, versions):
        if site in self.calls:
            package = self.calls[site]
            line = 5 + 4 * self.parts_at(_file_of(site)).index(site)
            frames = [(_file_of(site), line, site.partition("::")[2], _check(package, site))]
        else:
            package = self.imports.get(site) or next(iter(self.imports.values()))
            frames = [(site, 1, "<module>", f"import {package}")]
        frames += _library_frames(package, fault, versions)
        text = ""
        for file, number, function, source in frames:
            text += f"{file}:{number}: in {function}\n    {source}\n"
        return f"{text}E   {fault.error_in(versions)}\n"


def random_script(random, packages):
    imports = dict(enumerate(packages, _HEADER_LINES + 1))
    called = packages * 2 + random.choices(packages, k=random.randint(0, 3))
    random.shuffle(called)
    return UserScript(imports, dict(enumerate(called, max(imports) + 1)))


def random_suite(random, packages):
    imports = {f"tests/test_{package}.py": package for package in packages}
    calls = {}
    for file, package in imports.items():
        for _ in range(random.randint(5, 8)):
            calls[f"{file}::test_{len(calls) + 1}"] = package
    return UserSuite(imports, calls)


def _file_of(test):
    return test.partition("::")[0]


def _check(package, test):
    return f"assert {package}.step{test.rpartition('_')[2]}() == 1"


def _library_frames(called, fault, versions):
    """Returns the frames below the user's own. Their line numbers differ by release."""
    if fault.error_in(versions).startswith("AssertionError"):
        return []
    library = f"lib/python{versions['python'].rpartition('.')[0]}"
    frames = []
    for package in dict.fromkeys([called, *(span.package for span in fault.spans[:1])]):
        line = 10 + zlib.crc32(f"{package} {versions[package]}".encode()) % 400
        file = f"/opt/env/{library}/site-packages/{package}/core.py"
        frames.append((file, line, "apply", "return handler(options)"))
    if fault.missing_program:
        file = f"/opt/python/{library}/subprocess.py"
        frames += [
            (file, 548, "run", "with Popen(*popenargs, **kwargs) as process:"),
            (file, 1026, "__init__", "self._execute_child(args, executable, preexec_fn,"),
            (file, 1955, "_execute_child", "raise child_exception_type(errno_num, err_msg)"),
        ]
    return frames
