from dataclasses import replace

from support.results import letters, results

from fixedin.results.changes import changes, updated


def test_changes_are_named_and_unrunnable_cells_passed_over():
    found = changes(results("bpbopp "), results("pbobuep"), whole=True)
    assert [(each.cell.image[-1], each.kind) for each in found] == [
        ("0", "newly fixed"),
        ("1", "newly broken"),
        ("2", "failing differently"),
        ("3", "failing differently"),
        ("6", "new"),
    ]


def test_a_machine_that_cannot_run_a_cell_does_not_erase_it():
    assert letters(updated(results("bpu"), results("uep"), ["demo"])) == "bpp"
    edited = results("uuu")
    edited = replace(edited, cells=tuple(replace(cell, digest="new") for cell in edited.cells))
    assert letters(updated(results("bpu"), edited, ["demo"])) == "uuu"
