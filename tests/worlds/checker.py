"""Finds the false claims in a document. It knows the world, and nothing of the searches."""

from worlds.resolver import admits
from worlds.truth import (
    after_installing,
    breaks_of,
    changed_members,
    ends_at,
    errors_in,
    fault_behind,
    in_words,
    quotes,
    releases_passed,
    starts_at,
    step_of,
    tests_named,
)
from worlds.world import as_version

_FAILING_VERDICTS = ("bug", "other", "flaky")


def false_claims(world, command, document):
    """Returns a sentence for each claim that is not true in the world."""
    check = {"why": _check_why, "blame": _check_blame, "bisect": _check_bisect}[command]
    return list(dict.fromkeys(check(world, document)))


def _check_why(world, document):
    failing = world.why.failing
    breaks = breaks_of(document)
    yield from _check_reproduced(world, document)
    yield from _check_outcome(world, document["outcome"])
    yield from _check_breaks(world, failing, breaks)
    yield from _check_first_break(world, document)
    yield from _check_fix(world, document)
    for key in ("starts", "ends"):
        if document.get(key):
            yield from _check_change_of_failure(world, key, document[key])
    reported = [fault_behind(world, failing, claim) for claim in breaks]
    remedies = document["remedies"]
    if document["pins"] and all(one["requirements"] != document["pins"] for one in remedies):
        remedies = [*remedies, {"requirements": document["pins"]}]
    for remedy in remedies:
        requirements, python = remedy["requirements"], remedy.get("python")
        yield from _check_remedy(world, failing, reported, requirements, python)


def _check_reproduced(world, document):
    if document["outcome"] in ("not-reproduced", "interrupted"):
        return
    if not world.faults:
        yield "it is said to be reproduced, but nothing fails"
    if world.missing_program:
        yield f"it is said to be reproduced, but the container lacks {world.missing_program}"


def _check_outcome(world, outcome):
    present = world.faults_in(world.why.failing)
    # Tests that fail everywhere are not what an answer about a break is about.
    meant = world.breaks_in(world.why.failing) or present
    if outcome == "fixed" and not all(fault.is_fixed for fault in meant):
        yield "the outcome is 'fixed', but a break has no fix"
    if outcome == "not-fixed" and not any(fault.is_in(world.today) for fault in meant):
        yield "the outcome is 'not-fixed', but today's releases do not have it"


def _check_breaks(world, failing, breaks):
    seen = []
    for claim in breaks:
        fault = fault_behind(world, failing, claim)
        if fault is None:
            yield f"no cause of this failure starts at {in_words(claim)}"
            continue
        if fault in seen:
            yield f"{in_words(claim)} is not independent of an earlier break"
        seen.append(fault)
        if not quotes(claim["error"], fault.wordings):
            yield f"{in_words(claim)} does not give the error {claim['error']!r}"
        yield from _check_tests(world, claim["tests"], [fault], in_words(claim))


def _check_tests(world, tests, faults, subject):
    if others := tests_named(world, tests) - world.broken_by(faults):
        yield f"{subject} does not change {', '.join(sorted(map(str, others)))}"


def _changed_faults(world, one, other):
    return [fault for fault in world.faults if fault.is_in(one) != fault.is_in(other)]


def _check_first_break(world, document):
    broke = document["broke"]
    first = next(iter(breaks_of(document)), None)
    if (broke and step_of(broke)) != (first and step_of(first)):
        yield "`broke` is not the first of `breaks`"
    fault = broke and fault_behind(world, world.why.failing, broke)
    if fault and not quotes(document["reason"], fault.wordings):
        yield f"{in_words(broke)} does not give the error {document['reason']!r}"


def _check_fix(world, document):
    broke, fixed = document["broke"], document["fixed"]
    if not fixed:
        return
    first = broke and fault_behind(world, world.why.failing, broke)
    meant = [first] if first else world.breaks_in(world.why.failing)
    if not any(ends_at(world, fault, step_of(fixed)) for fault in meant):
        yield f"the first break does not end at {in_words(fixed)}"


def _check_change_of_failure(world, key, claim):
    """The user's failure must be on one side, and another failure on the other."""
    failing = world.why.failing
    package, before, after = step_of(claim)
    if not releases_passed(world, package, before, after):
        yield f"{in_words(claim)} are not neighbours"
        return
    sides = [errors_in(world, failing | {package: version}) for version in (before, after)]
    outside, inside = sides if key == "starts" else reversed(sides)
    if not outside or not (errors_in(world, failing) & (inside - outside)):
        yield f"it is not true that this failure {key} at {in_words(claim)}, beside another"
    elif not quotes(claim["error"], [error for _, error in inside | outside]):
        yield f"neither side of {in_words(claim)} gives the error {claim['error']!r}"


def _check_remedy(world, failing, reported, requirements, python=None):
    remedy = " ".join(requirements) or f"Python {python}"
    installed = after_installing(world, failing, requirements, python)
    if installed is None:
        yield f"{remedy} cannot be installed on that Python, within what the project declares"
        return
    if not world.breaks_in(failing):
        yield f"{remedy} is offered, but no release broke anything"
        return
    broken = world.broken_by(world.faults_in(installed))
    if world.hopeless_tests:
        to_cure = list(filter(None, reported)) or world.breaks_in(failing)
        broken -= world.broken_by(world.faults_in(failing)) - world.broken_by(to_cure)
    if broken:
        yield f"with {remedy}, these fail: {', '.join(sorted(map(str, broken)))}"


def _check_blame(world, document):
    failing, passing = world.blame.failing, world.blame.passing
    if document["own_code"]:
        yield "the project's own code is blamed"
    reported = []
    for packages in document["cause_sets"]:
        for fault in world.breaks_in(failing):
            if changed_members(fault, passing, failing) == set(packages):
                reported.append(fault)
                break
        else:
            yield f"{' with '.join(packages)} is not a cause, or not a minimal one"
    in_sets = {package for packages in document["cause_sets"] for package in packages}
    if in_sets != {culprit["package"] for culprit in document["cause"]}:
        yield "`cause` and `cause_sets` name different packages"
    for culprit in document["cause"]:
        yield from _check_culprit(world, culprit)
    wordings = [error for fault in reported for error in fault.wordings]
    are_all_real = reported and len(reported) == len(document["cause_sets"])
    if are_all_real and not quotes(document["reason"], wordings):
        yield f"the cause does not give the error {document['reason']!r}"
    changed = _changed_faults(world, passing, failing)
    yield from _check_tests(world, document["tests"], changed, "going from good to bad")
    yield from _check_breaks(world, failing, breaks_of(document))
    if document["pins"]:
        yield from _check_remedy(world, failing, reported, document["pins"])


def _check_culprit(world, culprit):
    package = culprit["package"]
    ends = world.blame.passing.get(package), world.blame.failing.get(package)
    if package != "python" and (culprit["good"], culprit["bad"]) != ends:
        yield f"the two environments do not have {package} {culprit['good']} and {culprit['bad']}"
    if culprit["first_bad"] is None:
        return
    # `first_bad` is documented as the first release that fails in any way.
    step = package, culprit["last_good"], culprit["first_bad"]
    if not any(fault.is_regression and starts_at(world, fault, step) for fault in world.faults):
        yield "no fault starts at {} {} -> {}".format(*step)


def _check_bisect(world, document):
    probes = {probe["version"]: probe for probe in document["probes"]}
    yield from _check_reproduced(world, document)
    for boundary in document["boundaries"]:
        yield from _check_boundary(world, probes, boundary | {"package": document["package"]})
    if document["pin"] is not None:
        yield from _check_pin(world, probes, document["pin"])


def _check_boundary(world, probes, boundary):
    """Each side has the dependencies of its own day, so its probe says what it had."""
    package, before, after = step_of(boundary)
    subject = in_words(boundary)
    sides = [probes.get(version, {}).get("versions") for version in (before, after)]
    if not all(sides):
        yield f"a side of {subject} was not run"
        return
    without, within = sides if boundary["change"] == "regressed" else reversed(sides)
    faults = [fault for fault in world.faults_in(within) if not fault.is_in(without)]
    faults = [fault for fault in faults if not fault.missing_program]
    if not faults:
        yield f"nothing {boundary['change']} at {subject}"
        return
    for version in world.index.versions(package):
        is_between = as_version(before) < as_version(version) < as_version(after)
        if is_between and version not in boundary["untested"]:
            yield f"{subject} passes over {version} without saying so"
    yield from _check_tests(world, boundary["tests"], _changed_faults(world, *sides), subject)
    named = set(boundary["cause"]) or {package}
    members = [changed_members(fault, without, within) for fault in faults]
    real = set().union(*members)
    if boundary["finding"] == "entangled":  # it says only that the cause is among them
        is_right = not real.isdisjoint(named | {package})
    else:
        is_right = named <= real
    if not is_right:
        yield f"the cause at {subject} is not {' with '.join(sorted(named))}"


def _check_pin(world, probes, pin):
    ran = []
    for version, probe in probes.items():
        if not admits(pin, version):
            continue
        if probe["verdict"] in _FAILING_VERDICTS:
            yield f"the pin {pin} admits {version}, which was seen to fail"
        elif probe["verdict"] == "pass":
            ran.append(version)
    if not ran:
        yield f"the pin {pin} admits no release that was seen to pass"
        return
    newest = max(ran, key=as_version)
    # Another package's break can fail a test on every release, which no pin of this one cures.
    installed = [probe["versions"] for probe in probes.values() if probe["versions"]]
    broken = [world.broken_by(world.faults_in(versions)) for versions in installed]
    everywhere = set.intersection(*broken) if world.program.is_suite else set()
    if world.broken_by(world.faults_in(probes[newest]["versions"])) - everywhere:
        yield f"the pin {pin} gives {newest}, where the command fails"
