import pytest
from support.labs import script

from fixedin.errors import BadInput
from fixedin.lab.casefile import load_case


def test_a_script_without_a_header_is_read_for_its_imports(plain_lab):
    source = "import os, cv2\nfrom PIL import Image\nfrom google.protobuf import x\n"
    path = plain_lab.write("a.py", source + "try:\n    import cupy\nexcept ImportError:\n    pass")
    assert load_case(path).steps[0].requires == ("opencv-python", "pillow", "protobuf")


@pytest.mark.parametrize(
    ("source", "is_pytest"),
    [
        ("def test_a(): pass", True),
        ("class TestA:\n    def test_a(self): pass", True),
        ("import pytest\ndef test_a(): pass\nif __name__ == '__main__': pytest.main()", True),
        ("def test_a(): pass\ntest_a()", False),
        ("assert 1", False),
    ],
)
def test_tests_that_python_would_not_run_go_to_pytest(plain_lab, source, is_pytest):
    assert load_case(plain_lab.write("test_a.py", source)).steps[0].pytest is is_pytest


def test_a_step_of_a_folder_cannot_have_unknown_keys(plain_lab):
    plain_lab.write("c/case.toml", 'steps = ["a.py"]')
    plain_lab.write("c/a.py", "# /// script\n# [tool.fixedin]\n# gpuu = true\n# ///\n")
    said = plain_lab("run", "c", status=2).err
    assert "c/a.py: tool.fixedin.gpuu: unknown key. Did you mean 'gpu'?" in said
    plain_lab.write("c/a.py", "# /// script\n# [tool.fixedin]\n# timeout = 5\n# ///\n")
    (note,) = load_case(plain_lab.root / "c").steps[0].notes
    assert "tool.fixedin.timeout does nothing in a step" in note


@pytest.mark.parametrize(
    ("package", "module", "shadows"),
    [
        ("opencv-python-headless", "cv2", True),
        ("python-slugify", "slugify", True),
        ("my-lib", "mylib", True),
        ("onnxruntime", "ort", False),
    ],
)
def test_a_shadow_is_known_by_its_import_name(plain_lab, package, module, shadows):
    plain_lab.write(f"{module}.py", "")
    path = plain_lab.write("repro.py", script(f"import {module}", package))
    if shadows:
        with pytest.raises(BadInput, match="shadows the package"):
            load_case(path)
    else:
        assert load_case(path).steps[0].requires == (package,)
