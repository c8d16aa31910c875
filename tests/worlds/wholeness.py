"""Finds what a document leaves out of the answer that its world has."""

from worlds.truth import (
    breaks_of,
    changed_members,
    ends_at,
    fault_behind,
    has_pins,
    starts_at,
    step_of,
    tests_named,
)


def has_answer(world):
    """A script that is flaky everywhere has none: the most that one can do is to claim nothing."""
    return not world.is_flaky or bool(world.breaks_in(world.why.failing))


def omissions(world, command, document):
    """Returns what is missing. The document is None where the command ended in an error."""
    if not has_answer(world):
        return []
    check = {"why": _of_why, "blame": _of_blame, "bisect": _of_bisect}[command]
    return list(check(world, document))


def _of_why(world, document):
    failing = world.why.failing
    if document is None:
        yield "an answer"
    elif world.missing_program:
        if not any(world.missing_program in text for text in document["missing"]):
            yield f"that {world.missing_program} is missing"
    elif world.faults and document["outcome"] == "not-reproduced":
        yield "that it was reproduced"
    elif world.breaks_in(failing):
        yield from _of_breaks(world, document)
        if not document["pins"] and has_pins(world, failing, may_upgrade=True):
            yield "pins"
    elif world.faults:
        yield from _of_a_failure_that_never_passes(world, document)


def _of_breaks(world, document):
    failing = world.why.failing
    claims = {fault_behind(world, failing, claim): claim for claim in breaks_of(document)}
    for fault in world.breaks_in(failing):
        if fault not in claims:
            yield f"the break in {fault.spans[0]}"
        elif world.program.is_suite:
            # A failed import is no one test's failure, so it need name none.
            tests = set(fault.sites) & set(world.program.calls)
            if not tests <= tests_named(world, claims[fault]["tests"]):
                yield f"some tests of the break in {fault.spans[0]}"
    first = next(iter(claims), None)
    # Where another break fails at the same place, nothing passes, and this failure only ends.
    ends = document.get("ends")
    has_end = first and ends and len(claims) > 1 and ends_at(world, first, step_of(ends))
    if first and first.is_fixed and not document["fixed"] and not has_end:
        yield f"the fix of {first.spans[0]}"


def _of_a_failure_that_never_passes(world, document):
    (fault,) = world.faults
    has_changed = [span.holds(world.why.failing) for span, _ in fault.rewordings]
    if any(has_changed) and not document.get("starts"):
        yield "where this failure starts"
    if not all(has_changed) and not document.get("ends"):
        yield "where this failure ends"


def _of_blame(world, document):
    failing, passing = world.blame.failing, world.blame.passing
    if not world.breaks_in(failing):
        return
    if document is None:
        yield "an answer"
        return
    steps = list(map(step_of, breaks_of(document)))
    steps += [(one["package"], one["last_good"], one["first_bad"]) for one in document["cause"]]
    for fault in world.breaks_in(failing):
        if changed_members(fault, passing, failing) not in map(set, document["cause_sets"]):
            yield f"the cause {fault.spans[0]}"
        elif not any(starts_at(world, fault, step) for step in steps):
            yield f"the release that starts {fault.spans[0]}"
    # A blame looks only between its two environments, so it need not find a later fix.
    if not document["pins"] and has_pins(world, failing, may_upgrade=False):
        yield "pins"


def _of_bisect(world, document):
    """With the others' checks, this makes all three commands name a single break's release."""
    breaks = world.breaks_in(world.bisect.failing)
    if not breaks or not world.has_one_release_to_name:
        return
    if document is None:
        yield "an answer"
        return
    (fault,) = breaks
    steps = [(document["package"], one["before"], one["after"]) for one in document["boundaries"]]
    if not any(starts_at(world, fault, step) for step in steps):
        yield f"the release that starts {fault.spans[0]}"
    if fault.is_fixed and not any(ends_at(world, fault, step) for step in steps):
        yield f"the release that ends {fault.spans[0]}"
