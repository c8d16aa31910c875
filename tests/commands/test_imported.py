"""From a script's imports to projects, by what their wheels hold."""

import io
import zipfile
from datetime import date

import pytest

import fixedin

TODAY = str(date.today())


def wheel(index, name, day, files, version="1.0"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    filename = f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
    index.add_file(name, filename, buffer.getvalue(), day)


@pytest.fixture
def read(plain_lab, index, monkeypatch):
    plain_lab.use(index)
    monkeypatch.setattr("os.environ", plain_lab.env)
    table = "wires:Cable_Kit\nfresh:stale_fork\n"
    wheel(index, "pipreqs", TODAY, {"pipreqs/mapping": table}, "0.5.0")
    wheel(index, "pipreqs", TODAY, {"pipreqs/mapping": "wires:a_strangers\n"}, "9.0")
    wheel(index, "wires", "2015-01-01", {"wires.py": "class Port: ..."})
    wheel(index, "cable-kit", "2020-01-01", {"wires/__init__.py": "class Port: ..."})
    wheel(index, "fresh", TODAY, {"fresh.py": "def new(): ..."}, "2.0")
    wheel(index, "fresh", "2020-01-01", {"fresh.py": "def removed(): ..."})
    wheel(index, "stale-fork", "2016-01-01", {"fresh.py": "def new(): ..."})
    wheel(index, "sheet", TODAY, {"sheet.py": "def music(): ..."})
    wheel(index, "python-sheet", "2021-01-01", {"sheet/__init__.py": "class Table: ..."})
    wheel(index, "pyopenthing", TODAY, {"OpenThing/__init__.py": ""})
    wheel(index, "ruamel-yaml", TODAY, {"ruamel/yaml/__init__.py": "class YAML: ..."})
    wheel(index, "acme-mqtt", TODAY, {"acme/mqtt/client.py": ""})
    wheel(index, "utils", TODAY, {"utils/__init__.py": "def load(): ..."})

    def read(code):
        found = fixedin.inspect(plain_lab.write("case.py", code))
        return list(found["packages"]), found["missing"]

    return read


@pytest.mark.parametrize(
    ("code", "packages", "missing"),
    [
        ("import wires\nwires.Port()", ["cable-kit"], []),
        ("import fresh\nfresh.new()", ["fresh"], []),
        ("from fresh import removed", ["fresh"], []),
        ("import sheet as s\ns.Table()", ["python-sheet"], []),
        ("import OpenThing", ["pyopenthing"], []),
        ("from ruamel.yaml import YAML", ["ruamel-yaml"], []),
        ("import acme.mqtt.client", ["acme-mqtt"], []),
        ("import six\nfrom utils import load, load_rows", ["six"], ["utils"]),
        ("from sheet import my_own_function", [], ["sheet"]),
        ("import nunpy", [], ["nunpy"]),
    ],
)
def test_an_import_means_the_project_that_has_it(read, code, packages, missing):
    assert read(code) == (packages, missing)


def test_well_known_and_earlier_answers_need_no_index(read, index):
    assert read("import wires") == (["cable-kit"], [])
    index.requests.clear()
    assert read("import wires\nimport cv2, numpy") == (["cable-kit", "numpy", "opencv-python"], [])
    assert not index.requests
    index.status = 400
    assert read("import other\nfrom helpers import x") == (["other"], ["helpers"])


def test_a_run_stops_and_asks_for_the_missing_file(read, plain_lab):
    plain_lab.write("case.py", "from utils import load_rows")
    assert "Put utils.py there" in plain_lab("run", "case.py", status=2).err
    plain_lab.write("case.py", "import nunpy")
    assert "Did you mean 'numpy'?" in plain_lab("why", "case.py", status=2).err


def test_an_unrelated_project_is_not_installed(lab, index, quick):
    lab.use(index)
    index.add("gadget", "1.0", "2024-03-01", "raise SystemExit('the wrong one')")
    index.add("pygadget", "1.0", "2024-03-01", extra={"gadget.py": "class Port: ..."})
    lab.write("case.py", "import gadget\ngadget.Port()")
    done = quick("run", "case.py", "--python", "3.12")
    assert done.json["verdict"] == "pass" and "gadget" not in done.json["versions"]
    assert "assuming pygadget" in done.notes
