import pytest
from support.labs import script

from fixedin.oracles.failures import missing_requirement

NEEDS_MAIL = """
try:
    import mailer
except ImportError:
    raise ImportError("mailer is not installed, run `pip install 'widget[mail]'`") from None
import undeclared
"""


@pytest.mark.parametrize(
    ("reason", "wanted"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", "pyyaml"),
        ("ModuleNotFoundError: No module named 'numpy'", None),
        ("ModuleNotFoundError: No module named 'numpy.gone'", None),
        ("ModuleNotFoundError: No module named 'imp'", None),
        ("ModuleNotFoundError: No module named '_native'", None),
        ("ImportError: Missing optional dependency 'openpyxl'.  Use pip", "openpyxl"),
        ("RuntimeError: it needs this: `pip install python-multipart`.", "python-multipart"),
        ('ImportError: run pip install "My_Lib[a,b]"', "my-lib[a,b]"),
        ("ImportError: run pip install -r requirements.txt", None),
    ],
)
def test_what_an_error_asks_for(reason, wanted):
    assert missing_requirement(reason, ["numpy"]) == wanted


@pytest.fixture
def needy(lab, index):
    lab.use(index)
    index.add("mailer", "1.0", "2024-01-01")
    index.add("undeclared", "1.0", "2024-01-01")
    for number in range(3):
        extra = {"metadata": "Provides-Extra: mail\n", "requires": ["mailer; extra == 'mail'"]}
        index.add("widget", f"1.{number}", "2024-03-01", NEEDS_MAIL, **extra)
    lab.write("repro.py", script("import widget", "widget==1.0"))


def test_run_gives_every_with_that_it_took_and_keeps_the_pin(quick, needy):
    done = quick("run", "repro.py")
    assert done.json["verdict"] == "other"
    assert "Add --with 'widget[mail]==1.0' --with undeclared; with that it gave pass" in done.notes


def test_bisect_gives_it_without_the_pin(quick, needy):
    notes = quick("bisect", "repro.py", "widget", status=1).notes
    assert "widget 1.2 needs what nothing installs. Add --with 'widget[mail]' --with und" in notes


def test_a_matrix_gives_it_too(quick, needy):
    notes = quick("matrix", "repro.py", "--sweep", "widget").notes
    assert notes.count("Add --with 'widget[mail]' --with undeclared; with that it gave pass") == 1


def test_one_that_does_not_help_is_not_advised(lab, index, quick, needy):
    del index.projects["undeclared"]
    notes = quick("run", "repro.py").notes
    assert "did not help" in notes and "named 'undeclared'" in notes and "Add" not in notes
