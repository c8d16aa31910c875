"""Each way in which people write an error, an output or a version, in several spellings."""

import ast
import textwrap

import pytest

from fixedin.authoring.report.reading import read_report
from fixedin.authoring.report.releases import python_of, stated_versions
from fixedin.authoring.report.session import as_a_session
from fixedin.oracles.reported_errors import error_backing
from fixedin.oracles.reported_outputs import output_backing
from fixedin.outcomes import Result, StepReport, Verdict

CODE = "import scipy\nscipy.solve(3)\n"
MESSAGE = "the matrix must be square"
UNRELATED = "ValueError: numpy.dtype size changed, may indicate binary incompatibility"


def fence(text, label="python"):
    return f"\n```{label}\n{text.rstrip()}\n```\n"


def read(text):
    reading = read_report([f"# A title\n\n{text}"])
    return reading, reading.programs[0]


def quote_for(text, error, file="/case/r.py"):
    """Returns the report's words that back a run which ends with this error, or None."""
    reading, program = read(text)
    log = f'Traceback (most recent call last):\n  File "{file}", line 2, in <module>\n{error}\n'
    run = Result(
        Verdict.BUG, error, log=log, steps=(StepReport("r.py", True, "", "", None, {}, "exit 1"),)
    )
    backing = error_backing(reading.words_on(program), run, is_where_stated=True)
    return backing and backing.quote


def is_the_wrong_output(text, output):
    reading, program = read(text)
    backing = output_backing(reading.words_on(program), output, ())
    return bool(backing and backing.is_said_to_be_wrong)


ERRORS = {
    "with no type": [
        fence(CODE) + f'It stops with "{MESSAGE}".',
        fence(CODE) + "The error is:" + fence(MESSAGE, ""),
        f"I keep getting {MESSAGE} from this:" + fence(CODE),
        fence(CODE) + f"> {MESSAGE.capitalize()}",
    ],
    "in a comment": [
        fence(f"{CODE}# ValueError: {MESSAGE}"),
        fence(f"import scipy\nscipy.solve(3)  # raises ValueError('{MESSAGE}')"),
        fence(f"# fails: {MESSAGE}\n{CODE}"),
        fence(f"{CODE}#Traceback (most recent call last):\n#  ...\n#ValueError: {MESSAGE}"),
    ],
    "with prose after it": [
        fence(CODE) + f"ValueError: {MESSAGE}, which is new to me.",
        fence(CODE) + f"I get `ValueError: {MESSAGE}` on both of my machines.",
        fence(CODE) + fence(f"ValueError: {MESSAGE}   <-- but it is!", ""),
        fence(CODE) + f"**ValueError: {MESSAGE}** Any ideas?",
    ],
    "inside the code's fence": [
        fence(f"{CODE}ValueError: {MESSAGE}"),
        fence(f"{CODE}\nOutput:\nValueError: {MESSAGE}"),
        fence(f"{CODE}Traceback (most recent call last):\n  ...\nValueError: {MESSAGE}"),
    ],
}


@pytest.mark.parametrize("text", [pytest.param(t, id=k) for k in ERRORS for t in ERRORS[k]])
def test_only_the_reports_own_error_is_backed(text):
    assert MESSAGE in quote_for(text, f"ValueError: {MESSAGE}").lower()
    assert quote_for(text, UNRELATED) is None
    assert ast.dump(ast.parse(read(text)[1].code)) == ast.dump(ast.parse(CODE))


@pytest.mark.parametrize(
    "error",
    [
        f"pyo3_runtime.PanicException: {MESSAGE}",
        f"scipy.linalg.NotSquare: {MESSAGE}",
        f"pyarrow.lib.ArrowInvalid: {MESSAGE}",
        f"error: {MESSAGE}",
    ],
)
def test_an_error_whose_name_does_not_end_in_error(error):
    text = fence(CODE) + fence(error, "")
    assert MESSAGE in quote_for(text, error) and quote_for(text, UNRELATED) is None
    assert MESSAGE in read(text)[0].signature_of(read(text)[1])


@pytest.mark.parametrize(
    "text",
    [
        fence(CODE) + f"It should raise `ValueError: {MESSAGE}`, but it returns 0.",
        fence(CODE) + "### Expected behavior" + fence(f"ValueError: {MESSAGE}", ""),
        fence(CODE) + "It gives nonsense.",
    ],
)
def test_an_error_that_is_wished_for_or_never_named_is_not_the_bug(text):
    assert quote_for(text, f"ValueError: {MESSAGE}") is None


@pytest.mark.parametrize(
    ("words", "is_backed"),
    [
        ("A matrix that is square throws an exception.", True),
        ("I get an error about a square matrix, see the picture.", True),
        ("Solving fails for matrices that are square.", True),
        ("This throws an exception.", False),
        ("A square matrix should raise an exception.", False),
        ("A square matrix does not raise, and the result is off.", False),
        ("A square matrix raises KeyError: 'some other thing'", False),
    ],
)
def test_an_error_that_is_told_of_and_not_quoted_must_come_from_a_package(words, is_backed):
    text, error = fence(CODE) + words, f"ValueError: {MESSAGE}"
    assert (quote_for(text, error, "/opt/env/lib/scipy/a.py") == words) is is_backed
    assert quote_for(text, error) is None


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        (
            "TypeError: no operand for [//](https://example.org/a): 'int'",
            "TypeError: no operand for //: 'int'",
        ),
        (
            "cv2.error: step is small in function 'cv::Mat::Mat'",
            "cv2.error: step is small in function 'Mat'",
        ),
    ],
)
def test_an_error_that_a_page_or_a_compiler_has_changed(written, printed):
    assert quote_for(fence(CODE) + written, printed)


def test_the_librarys_own_line_that_a_report_quotes_is_no_reproducer():
    line = f"raise ValueError('{MESSAGE}')"
    text = f"{fence(line)}That is where I get ValueError: {MESSAGE}"
    assert quote_for(text, f"    {line}\nValueError: {MESSAGE}") is None


@pytest.mark.parametrize(
    "words", ["`double free or corruption (!prev)`", "free(): invalid pointer", "Aborted"]
)
def test_an_abort_in_the_c_librarys_words(words):
    reading, program = read(fence(CODE) + words)
    assert reading.signature_of(program) == "killed by SIGABRT"


PRINTING = "import scipy\nprint(scipy.solve(3))\n"


@pytest.mark.parametrize(
    "text",
    [
        fence(f"{PRINTING}# Expected: [1 2]\n# Actual: [0 0]"),
        fence("import scipy\nprint(scipy.solve(3))  # [0 0], should be [1 2]"),
        fence(f"{PRINTING}[0 0]") + "I expected `[1 2]`.",
        fence(f"{PRINTING}\nOutput:\n[0 0]\n\nExpected output:\n[1 2]"),
        fence(">>> import scipy\n>>> print(scipy.solve(3))\n[0 0]", "") + "It should give `[1 2]`.",
        fence(PRINTING) + "This prints `[0 0]` instead of `[1 2]`.",
        fence(PRINTING) + "### Expected" + fence("[1 2]", "") + "### Actual" + fence("[0 0]", ""),
    ],
)
def test_the_wrong_output_is_the_bug_and_the_right_one_never_is(text):
    assert is_the_wrong_output(text, "[0 0]\n")
    assert not is_the_wrong_output(text, "[1 2]\n")
    assert ast.dump(ast.parse(read(text)[1].code)) == ast.dump(ast.parse(PRINTING))


def test_the_expected_output_shows_which_lines_of_the_wrong_one_matter():
    blocks = ["Expected:", "in: 3\nout: nan\ntook 2 ms", "Actual:", "in: 3\nout: 1.0\ntook 5 ms"]
    text = fence(PRINTING) + blocks[0] + fence(blocks[1], "") + blocks[2] + fence(blocks[3], "")
    assert is_the_wrong_output(text, "in: 3\nout: 1.0\ntook 9 ms")
    assert not is_the_wrong_output(text, "in: 3\nout: nan\ntook 9 ms")
    assert not is_the_wrong_output(text, "in: 3\nout: 4.0\ntook 9 ms")


@pytest.mark.parametrize("table", ["0    b\n1    NaN", "[[1. 2.]\n [3. 4.]]", "   a  b\n0  1  2"])
def test_a_table_in_comments_is_one_output(table):
    reading, program = read(fence(PRINTING + textwrap.indent(table, "# ")))
    assert output_backing(reading.words_on(program), table, ())
    assert not output_backing(reading.words_on(program), table.replace("1", "7"), ())


VERSIONS = {
    "in a comment": [
        fence("import scipy  # 1.11.4\nscipy.solve(3)"),
        fence(f"# scipy==1.11.4\n{CODE}"),
        fence(f"{CODE}print(scipy.__version__)  # '1.11.4'"),
    ],
    "in brackets": [
        "The newest SciPy (1.11.4) fails:" + fence(CODE),
        "This fails (scipy v1.11.4):" + fence(CODE),
        "[scipy 1.11.4] It fails:" + fence(CODE),
        "scipy version(1.11.4)" + fence(CODE),
    ],
}


@pytest.mark.parametrize("text", [pytest.param(t, id=k) for k in VERSIONS for t in VERSIONS[k]])
def test_a_version_is_found(text):
    assert stated_versions(read(text)[0]) == {"scipy": ["1.11.4"]}


INFO = "sys.version_info(major=3, minor=10, micro=4, releaselevel='final', serial=0)"


@pytest.mark.parametrize(
    "ending",
    [
        f"### SciPy/NumPy/Python version information\n\n1.11.4 1.26.2 {INFO}",
        "#### Scipy/Numpy/Python version information:" + fence(f"1.11.4 1.26.2 {INFO}", "shell"),
        f"1.11.4 1.26.2 {INFO}",
        "### SciPy/NumPy/Python version information\n\n1.11.4/1.26.2/3.10.4",
    ],
)
def test_scipys_bare_line_of_versions(ending):
    reading, _ = read(fence(CODE) + ending)
    stated = stated_versions(reading)
    assert (stated["scipy"], stated["numpy"], python_of(reading)) == (
        ["1.11.4"],
        ["1.26.2"],
        "3.10.4",
    )


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("math.sqrt(4)", "2.0\n"),
        ("x = 1\n    y = 2\n    x, y", "(1, 2)\n"),
        (">>> import math\n>>> math.floor(2.5)\n2\n>>> print('a')\na", "2\na\n"),
        ("import math\ndef test_it():\n    print(math.floor(1.5))", "1\n"),
    ],
)
def test_the_code_runs_as_a_session_would(code, printed, capsys):
    exec(as_a_session(read(fence(code))[1]), {})
    assert capsys.readouterr().out == printed
