from support.index import Index

HEADER = '# /// script\n# requires-python = "==3.12.*"\n# dependencies = ["widget"]\n{}# ///\n'


def test_a_scripts_own_date_is_honoured(lab, index, quick):
    lab.use(index)
    index.add("dep", "1", "2024-01-01")
    index.add("dep", "2", "2024-03-03")
    index.history("widget", "ppp", requires=["dep"])
    table = '# [tool.uv]\n# exclude-newer = "2024-03-02"\n# no-cache = true\n'
    lab.write("repro.py", HEADER.format(table))
    done = quick("run", "repro.py")
    assert [done.json["versions"][name] for name in ("widget", "dep")] == ["1.1", "1"]
    assert done.json["steps"][0]["day"] == "2024-03-02"
    assert "does not apply tool.uv.no-cache" in done.notes
    moved = quick("run", "repro.py", "--with", "widget==1.2").json["versions"]
    assert [moved[name] for name in ("widget", "dep")] == ["1.2", "1"]


def test_a_scripts_own_index_is_honoured(lab, index, quick):
    lab.use(index)
    index.history("widget", "p")
    own = Index()
    own.history("widget", "bbp")
    table = f'# [[tool.uv.index]]\n# url = "{own.url}"\n'
    lab.write("repro.py", HEADER.format(table) + "import widget; widget.check()")
    try:
        assert quick("bisect", "repro.py", "widget").json["pin"] == ">=1.2"
    finally:
        own.stop()
