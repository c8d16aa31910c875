"""The kinds of fault. Each function puts one kind into a draft of a world."""

from worlds.drafting import Unsuitable
from worlds.programs import CONFTEST
from worlds.world import Span, as_version


def single_break(draft):
    draft.use_either()
    draft.add_break(fixed=0)


def fixed_later(draft):
    draft.use_either()
    draft.add_break(fixed=1)


def broken_import(draft):
    """A script's import fails, or that of one test file."""
    draft.use_either()
    span = draft.span(draft.one(draft.index.packages))
    site = draft.one(draft.callers(span.package, draft.program.imports))
    draft.add(span, sites=[site], error=draft.import_error(span.package))


def broken_conftest(draft):
    draft.use_suite()
    span = draft.span(draft.one(draft.index.with_dependencies(draft.index.direct[:1])))
    draft.add(span, sites=[CONFTEST], error=draft.import_error(span.package))


def pair(draft):
    """It fails only where both packages are new enough."""
    draft.use_either()
    one, other = draft.some(draft.index.packages, 2)
    draft.add(draft.span(one), draft.span(other, fixed=0))
    draft.has_one_release_to_name = False


def two_tests(draft):
    draft.use_suite()
    _two_breaks(draft)


def two_lines(draft):
    """The break on the earlier line hides the other."""
    draft.use_script()
    _two_breaks(draft)


def two_at_one_site(draft):
    draft.use_either()
    one, other = draft.some(draft.index.packages, 2)
    site = draft.one(site for site in draft.callers(one) if site in draft.callers(other))
    first = draft.add(draft.span(one, fixed=0.3), sites=[site])
    second = draft.add(draft.span(other, fixed=0.3), sites=[site])
    if first.error == second.error:
        raise Unsuitable
    draft.has_one_release_to_name = False


def _two_breaks(draft):
    for package in draft.some(draft.index.packages, 2):
        draft.add(draft.span(package, fixed=0.3))
    draft.has_one_release_to_name = False


def succession(draft):
    """The release that fixes one line breaks a later line, where the user now fails."""
    draft.use_either()
    package = draft.one(draft.index.packages)
    span = draft.span(package)
    first = draft.one(_versions_within(draft, Span(package, end=span.first)))
    earlier, later = sorted(draft.some(draft.callers(package), 2))
    old = draft.add(Span(package, first, span.first), sites=[earlier], is_present=False)
    # Two bare asserts differ in nothing but their line.
    error = old.error if old.error == "AssertionError" else None
    draft.add(span, sites=[later], error=error)
    draft.has_one_release_to_name = False


def reworded(draft):
    """A later release, or a later Python, words the same error in another way."""
    draft.use_either()
    span = draft.span(draft.one(draft.index.packages))
    word = draft.word()
    error = f"AttributeError: 'Options' object has no attribute '{word}'"
    if draft.random.random() < 0.25:
        since = Span("python", draft.one(["3.13", "3.14"]))
        newer = f"{error}. Did you mean '.{word}s' instead of '.{word}'?"
    else:
        since = Span(span.package, draft.one(_versions_within(draft, span)))
        newer = f"AttributeError: `{word}` was removed; use `{word}s`"
    draft.add(span, error=error, rewordings=((since, newer),))
    if draft.random.random() < 0.75:
        draft.required.append(since)


def retyped(draft):
    """A later release raises another type of error on the same line."""
    draft.use_either()
    span = draft.span(draft.one(draft.index.packages))
    since = Span(span.package, draft.one(_versions_within(draft, span)))
    newer = f"NotImplementedError: the {draft.word()} is not supported"
    draft.add(span, rewordings=((since, newer),))
    if draft.random.random() < 0.75:
        draft.required.append(since)


def pulled_along(draft):
    """Another package's release brings the culprit in: it raises its floor, or lifts its cap."""
    draft.use_either()
    dependent, culprit = _requirement(draft)
    span = draft.span(culprit)
    age = draft.index.upload(culprit, span.first).age
    bringer = draft.one(up for up in draft.index.installable(dependent) if up.age < age)
    old, new = draft.one([("", f">={span.first}"), (f"<{span.first}", "")])
    for upload in draft.index.uploads[dependent]:
        upload.requires[culprit] = old if upload.age > bringer.age else new
    draft.add(span)
    draft.required.append(Span(dependent, bringer.version))


def pulls_another(draft):
    """The release that broke it also needs a newer release of an innocent package."""
    draft.use_either()
    culprit, innocent = _requirement(draft)
    span = draft.span(culprit)
    age = draft.index.upload(culprit, span.first).age
    floor = draft.index.newest(innocent, age)
    if floor == draft.index.versions(innocent)[0]:
        raise Unsuitable
    for upload in draft.index.uploads[culprit]:
        upload.requires[innocent] = "" if upload.age > age else f">={floor}"
    draft.add(span)


def hopeless_test(draft):
    """One test fails everywhere, beside a break."""
    draft.use_suite()
    draft.add(sites=[draft.one(draft.program.calls)])
    draft.add_break()


def flaky_tests(draft):
    draft.use_suite()
    for test in draft.some(draft.program.calls, draft.random.randint(1, 3)):
        draft.add(sites=[test], chance=draft.random.uniform(0.2, 0.6))
    draft.add_break()


def flaky_break(draft):
    draft.use_script()
    draft.add_break(chance=draft.random.uniform(0.3, 0.7))


def flaky_everywhere(draft):
    draft.use_script()
    draft.add(chance=draft.random.uniform(0.3, 0.7))


def harmful_fix(draft):
    """The release that fixes it breaks other tests, so no upgrade may be offered."""
    draft.use_suite()
    span = draft.add_break(fixed=1)
    draft.add(Span(span.package, span.end), is_present=False)


def harmful_pin(draft):
    """Another test needs what came with the break, so no pin may be offered."""
    draft.use_suite()
    span = draft.add_break(fixed=0.25)
    draft.add(Span(span.package, end=span.first), is_present=False)


def pin_out_of_range(draft):
    """The project declares the release that broke it as its lowest."""
    draft.use_suite()
    span = draft.span(draft.one(draft.index.direct), fixed=0.25)
    draft.add(span)
    draft.floors[span.package] = span.first


def never_passes(draft):
    """Every release fails on one line, in up to three ways."""
    draft.use_script()
    package = draft.one(draft.index.packages)
    changes = draft.some(draft.index.versions(package)[1::3], draft.random.choice([0, 1, 2, 2]))
    types = ["OverflowError", "NotImplementedError"]
    rewordings = []
    for version in sorted(changes, key=as_version):
        error = f"{types.pop()}: the {draft.word()} is too large"
        rewordings.append((Span(package, version), error))
    draft.add(Span(package), rewordings=tuple(rewordings))


def missing_program(draft):
    """From one release on, the package calls a program that the container lacks."""
    draft.use_either()
    program = draft.one(["git", "ffmpeg", "dot"])
    error = f"FileNotFoundError: [Errno 2] No such file or directory: '{program}'"
    draft.add_break(fixed=0, error=error, missing_program=program)


def nothing_fails(draft):
    draft.use_either()


def _versions_within(draft, span):
    """Returns the span's releases, less its first."""
    versions = draft.index.versions(span.package)
    return [version for version in versions if span.holds({span.package: version})][1:]


def _requirement(draft):
    """Returns a package, and one that it requires."""
    dependent = draft.one(draft.index.packages)
    return dependent, draft.one(draft.index.dependencies(dependent))


KINDS = {
    kind.__name__.replace("_", "-"): kind
    for kind in (
        single_break,
        fixed_later,
        broken_import,
        broken_conftest,
        pair,
        two_tests,
        two_lines,
        two_at_one_site,
        succession,
        reworded,
        retyped,
        pulled_along,
        pulls_another,
        hopeless_test,
        flaky_tests,
        flaky_break,
        flaky_everywhere,
        harmful_fix,
        harmful_pin,
        pin_out_of_range,
        never_passes,
        missing_program,
        nothing_fails,
    )
}
