import pytest
from support.labs import script

HOLD = "# [tool.fixedin]\n# hold = true\n# ///\n"


@pytest.mark.slow
def test_a_step_that_writes_the_reference_can_be_held(lab, index, quick):
    lab.use(index)
    for number, value in enumerate([1, 1, 2]):
        index.add("widget", f"1.{number}", f"2024-03-0{number + 1}", f"VALUE = {value}")
    lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    lab.write("cases/c/case.toml", 'steps = ["write.py", "compare.py"]')
    write = script("import widget; open('ref', 'w').write(str(widget.VALUE))", "widget==1.0")
    compare = "import widget; assert open('ref').read() == str(widget.VALUE)"
    lab.write("cases/c/write.py", write)
    lab.write("cases/c/compare.py", script(compare, "widget"))
    for done in (quick("bisect", "c", "widget", status=1), quick("matrix")):
        assert "write.py, compare.py" in done.notes and "hold = true" in done.notes
    lab.write("cases/c/write.py", write.replace("# ///\n", HOLD))
    done = quick("bisect", "c", "widget")
    assert (done.json["pin"], done.notes) == ("<1.2", "")
    assert list(quick("matrix").cells().values()) == ["pass", "pass", "bug"]
