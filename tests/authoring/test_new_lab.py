from fixedin.lab.folder import Lab


def test_init_replaces_nothing(plain_lab):
    plain_lab.write("noxfile.py", "mine")
    plain_lab("init")
    assert plain_lab.files(".")["noxfile.py"] == b"mine"
    assert [case.name for case in Lab(plain_lab.root).cases()] == ["example"]
