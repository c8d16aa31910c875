def test_lock_removes_what_is_unused(lab, index):
    lab.widget_matrix(index)
    lab("lock")
    lab.write("images/widget.toml", 'sweep = { package = "widget", versions = ">=1.2" }')
    lab("lock")
    assert not [
        name for name in lab.files("images/locks") if name.startswith(("widget-1.0", "widget-1.1"))
    ]
