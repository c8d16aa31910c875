def test_lock_removes_what_is_unused_and_nothing_else(lab, index):
    def locked():
        return sorted(name.rpartition("-")[0] for name in lab.files("images/locks"))

    lab.widget_matrix(index)
    lab("lock")
    before = locked()
    assert {"widget-1.0", "widget-1.1", "widget-1.2"} < set(before)
    lab.write("images/widget.toml", 'sweep = { package = "widget", versions = ">=1.2" }')
    removed = lab.json("lock")["removed"]
    assert locked() == [name for name in before if name not in ("widget-1.0", "widget-1.1")]
    assert {name.rpartition("-")[0] for name in removed} == {"widget", "widget-1.0", "widget-1.1"}
