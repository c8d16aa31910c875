import pytest

from fixedin.errors import BadInput
from fixedin.lab.listings.reading import read_listing

WANTED = {"numpy": "==1.24.3", "torch": "==2.0.1+cu117"}
FORMS = {
    "freeze": "NumPy==1.24.3\ntorch==2.0.1+cu117\n-e git+https://example.org/x.git@1#egg=mine\n"
    "certifi @ file:///croot/certifi_16/work\n",
    "wheel": "numpy==1.24.3\ntorch @ file:///w/torch-2.0.1%2Bcu117-cp310-cp310-linux_x86_64.whl\n",
    "list": "Package Version     Editable project location\n------- -----------\nnumpy   1.24.3\n"
    "torch   2.0.1+cu117 /src/my torch\n\n[notice] A new release of pip is available\n",
    "json": '[{"name": "numpy", "version": "1.24.3"}, {"name": "torch", "version": "2.0.1+cu117"}]',
    "requirements": "-i https://example.org/simple\nnumpy == 1.24.3 \\\n  --hash=sha256:ab\n"
    "torch[opt]==2.0.1+cu117  # for the GPU\npywin32==306; sys_platform == 'win32'\n",
    "conda": "# packages in environment at /opt/conda:\n# Name  Version  Build  Channel\n"
    "_libgcc_mutex 0.1 main\nnumpy 1.24.3 py310h5f9d8c6_1\nopenssl 1.1.1w h7f8727e_0\n"
    "python 3.10.12 h955ad1f_0\npytorch 2.0.1+cu117 py3.10_cuda11.7_0 pytorch\nzlib 1.2.13 h5e_0\n",
    "conda-export": "name: x\nchannels:\n  - defaults\ndependencies:\n  - numpy=1.24.3=py310h5_1\n"
    "  - python=3.10.12=h955_0\n  - tk=8.6.12=h1c_0\n  - pip:\n    - torch==2.0.1+cu117\n",
    "collect-env": "PyTorch version: 2.0.1+cu117\nGCC version: 9.4.0\n"
    "Python version: 3.10.12 (main) [GCC 11.2.0]\n[pip3] numpy==1.24.3\n[pip3] torch==2.0.1\n"
    "[conda] mkl 2023.1.0 h6d00ec8_46342\n[conda] numpy 1.23.0 pypi_0 pypi\n",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_versions(tmp_path, form, encoding):
    (tmp_path / "env").write_bytes(FORMS[form].replace("\n", "\r\n").encode(encoding))
    listing = read_listing(tmp_path / "env")
    assert listing.wanted == WANTED
    assert listing.python == ("3.10.12" if form.startswith("co") else None)


def test_what_is_dropped_is_said(tmp_path):
    (tmp_path / "env").write_text(FORMS["freeze"] + "what is this?\n-r more\n")
    (tmp_path / "more").write_text("six>=1.15\n-r env\n")
    listing = read_listing(tmp_path / "env")
    assert listing.unversioned == {"mine", "certifi"}
    assert listing.wanted["six"] == ">=1.15"
    assert [note.split(":")[0] for note in listing.notes] == [
        "dropped mine",
        "dropped certifi",
        "did not understand 'what is this?'",
    ]


def test_a_file_with_no_versions_is_bad_input(tmp_path):
    (tmp_path / "env").write_text("Dear colleague,\nhello\n")
    with pytest.raises(BadInput, match="found no package"):
        read_listing(tmp_path / "env")
