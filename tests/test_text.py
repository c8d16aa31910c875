"""Files as people save them give the same text."""

import pytest

from fixedin.errors import BadInput
from fixedin.lab.script import script_text
from fixedin.text import read_text

TEXT = "# café 😀\nnumpy==1.26.4\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_every_unicode_encoding_gives_the_same_text(tmp_path, encoding, bom, line_end):
    path = tmp_path / "requirements.txt"
    path.write_bytes((bom + TEXT.replace("\n", line_end)).encode(encoding))
    assert read_text(path) == TEXT


def test_another_encoding_is_refused_and_not_guessed(tmp_path):
    path = tmp_path / "requirements.txt"
    path.write_bytes("numpy\n# café\n".encode("cp1252"))
    with pytest.raises(BadInput, match=r"line 2 is not UTF-8\. Save it as UTF-8"):
        read_text(path)


@pytest.mark.parametrize(("first", "encoding"), [("#", "utf-8-sig"), ("# coding: l1", "latin-1")])
def test_a_script_is_read_as_python_reads_it(tmp_path, first, encoding):
    path = tmp_path / "repro.py"
    path.write_bytes(f"{first}\r\nprint('é')\r\n".encode(encoding))
    assert script_text(path) == f"{first}\nprint('é')\n"


@pytest.mark.parametrize(
    "content", ["print()".encode("utf-16-le"), "print()".encode("utf-32"), b"# coding: hex\n"]
)
def test_a_script_that_python_cannot_run_is_refused(tmp_path, content):
    path = tmp_path / "repro.py"
    path.write_bytes(content)
    with pytest.raises(BadInput, match="Save it as UTF-8"):
        script_text(path)
