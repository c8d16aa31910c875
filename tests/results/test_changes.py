from dataclasses import replace

from support.results import letters, results

from fixedin.results.changes import Current, changes, updated, with_known_flakiness


def test_changes_are_named_and_unrunnable_cells_passed_over():
    found = changes(results("bpbopp "), results("pbobuep"), whole=True)
    assert [(each.cell.image[-1], each.kind) for each in found] == [
        ("0", "newly fixed"),
        ("1", "newly broken"),
        ("2", "failing differently"),
        ("3", "failing differently"),
        ("6", "new"),
    ]


def lab_of(made):
    return Current({"demo": made.cases[0]}, {cell.key: cell.digest for cell in made.cells})


def test_a_machine_that_cannot_run_a_cell_does_not_erase_it():
    assert letters(updated(results("bpu"), results("uep"), lab_of(results("bpu")))) == "bpp"
    edited = results("uuu")
    edited = replace(edited, cells=tuple(replace(cell, digest="new") for cell in edited.cells))
    assert letters(updated(results("bpu"), edited, lab_of(edited))) == "uuu"


def test_the_cells_of_a_case_that_cannot_be_read_are_kept():
    fresh = replace(results("bp"), cases=(), cells=())
    assert letters(updated(results("bp"), fresh, Current({"demo": None}, {}))) == "bp"


def test_one_agreeing_run_does_not_cure_a_flaky_cell_unless_its_lock_changed():
    assert letters(with_known_flakiness(results("fb"), results("pp"))) == "fp"
    assert letters(with_known_flakiness(results("fb"), results("pp", lock="new"))) == "pp"
