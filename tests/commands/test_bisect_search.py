"""The whole bisect over made-up histories, with a fake runner."""

import random
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from support.fakes import FakeWidget
from support.labs import script
from support.results import LETTERS

from fixedin.commands.bisect.command import BisectOptions, bisect
from fixedin.model import Release
from fixedin.outcomes import Result, Verdict
from fixedin.results.folder import read_results, update_results
from fixedin.results.histories import histories
from fixedin.results.matrix import CaseInfo, Cell, ImageInfo, Results


def new_lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "cases").mkdir()
    (folder / "cases/c.py").write_text(script("import widget", "widget"))
    return folder


def day(number):
    return (date(2020, 1, 1) + timedelta(days=number)).isoformat()


@st.composite
def pasts(draw):
    """Releases with other failures, backports and local versions, and each one's true verdict."""
    stretches = st.lists(
        st.tuples(st.sampled_from("pppbbbouf"), st.integers(1, 4)), min_size=1, max_size=6
    )
    releases, truth = [], {}
    minor = 0
    for letter, length in draw(stretches):
        for _ in range(length):
            local = draw(st.sampled_from(["", "", "", f"+fix{len(releases):02}"]))
            minor += 0 if local and draw(st.booleans()) else 1
            late = draw(st.sampled_from([0, 0, 0, 0, 35]))
            releases.append(Release(f"1.{minor}{local}", day(10 * len(releases) + late)))
            truth[releases[-1].version] = LETTERS[letter]
    return releases, truth


def store_columns(folder, case, versions, truth):
    images = [ImageInfo(f"w-{version}", "w", "widget", version) for version in versions]
    cells = [Cell("c", None, image.name, Result(truth[image.version])) for image in images]
    made = Results((CaseInfo.of(case),), tuple(images), tuple(cells))
    update_results(folder / "results", lambda _: made, lambda _: {})


def check_pin(pin, seen):
    if pin is not None:
        Requirement(f"widget{pin}")  # pip reads it with this same class
        admitted = {seen[version] for version in SpecifierSet(pin).filter(seen, prereleases=True)}
        assert Verdict.PASS in admitted
        assert not [verdict for verdict in admitted if verdict.failed]


@settings(max_examples=200)
@given(pasts(), st.data())
def test_no_pin_admits_a_release_seen_to_fail(tmp_path_factory, past, data):
    releases, truth = past
    versions = st.sampled_from(list(truth))
    folder = new_lab(tmp_path_factory)
    widget = FakeWidget(releases, truth.get, jobs=data.draw(st.integers(1, 3)))
    context, request = widget.request(folder, "c")
    columns = [version for version in truth if version in data.draw(st.sets(versions, max_size=3))]
    store_columns(folder, request.case, columns, truth)
    for _ in range(data.draw(st.integers(1, 3))):
        stored = read_results(folder / "results")
        earlier = [probe.version for found in stored.bisections for probe in found.probes]
        first, last = sorted(int(data.draw(versions).partition("+")[0][2:]) for _ in range(2))
        holes = [f"!=1.{n}" for n in data.draw(st.sets(st.integers(first, last), max_size=1))]
        within = ",".join([f">=1.{first}", f"<=1.{last}", *(holes if first < last else [])])
        if not list(SpecifierSet(within).filter(truth)):
            continue
        found = bisect(
            context, request, BisectOptions("widget", data.draw(st.sampled_from([None, within])))
        )
        probed = [probe.version for probe in found.probes]
        check_pin(found.pin, {version: truth[version] for version in (*columns, *earlier, *probed)})
        for boundary in found.boundaries:
            neighbours = list(truth).index(boundary.after) - list(truth).index(boundary.before) == 1
            assert boundary.is_exact == neighbours
    stored = read_results(folder / "results")
    kept = [probe.version for found in stored.bisections for probe in found.probes]
    for history in histories(stored, stored.cases[0]):
        check_pin(history.known.pin, {version: truth[version] for version in (*columns, *kept)})


@given(pasts())
def test_a_release_uploaded_before_the_fix_is_never_inferred_to_have_it(tmp_path_factory, past):
    releases, truth = past
    context, request = FakeWidget(releases, truth.get).request(new_lab(tmp_path_factory), "c")
    found = bisect(context, request, BisectOptions("widget"), tmp_path_factory.mktemp("out"))
    if found.outcome == "fixed":
        fix = found.release(found.boundaries[-1].after)
        higher = releases[releases.index(fix) :]
        older = {release.version for release in higher if release.date < fix.date}
        assert older <= {probe.version for probe in found.probes}


@pytest.mark.parametrize("chance", [0.3, 0.5])
@pytest.mark.parametrize("size", [8, 40])
def test_random_failures_give_a_boundary_in_under_1_of_100_bisects(tmp_path_factory, chance, size):
    chances = random.Random(size)
    releases = [Release(f"1.{number}", day(number)) for number in range(size)]
    folder = new_lab(tmp_path_factory)
    (folder / "cases/c.py").rename(folder / "lone.py")  # so that nothing is stored

    def toss(_):
        return Verdict.BUG if chances.random() < chance else Verdict.PASS

    answered = 0
    for _ in range(300):
        context, request = FakeWidget(releases, toss).request(folder, folder / "lone.py")
        found = bisect(context, request, BisectOptions("widget"))
        answered += bool(found.boundaries or found.pin)
    assert answered < 3


def test_a_boundary_costs_at_most_10_extra_runs_a_side(tmp_path_factory):
    truth = {f"1.{n}": Verdict.BUG if n < 5 else Verdict.PASS for n in range(9)}
    widget = FakeWidget([Release(version, day(n)) for n, version in enumerate(truth)], truth.get)
    bisect(*widget.request(new_lab(tmp_path_factory), "c"), BisectOptions("widget"))
    repeated = {version: len(runs) for version, runs in widget.runs.items() if len(runs) > 1}
    assert repeated == {"1.4": 11, "1.5": 11}


def test_only_releases_that_then_run_are_fetched_ahead(tmp_path_factory):
    truth = {f"1.{n}": Verdict.BUG if 5 < n < 20 else Verdict.PASS for n in range(30)}
    releases = [Release(version, day(n)) for n, version in enumerate(truth)]
    widget = FakeWidget(releases, truth.get, jobs=1)
    bisect(*widget.request(new_lab(tmp_path_factory), "c"), BisectOptions("widget"))
    fetched = {widget.locks(trial)[0].versions["widget"] for trial in widget.fetched_ahead}
    assert fetched and fetched <= set(widget.runs)


def test_an_answer_so_far_has_only_boundaries_that_are_confirmed(tmp_path_factory):
    truth = {f"1.{n}": Verdict.BUG if 5 < n < 20 else Verdict.PASS for n in range(30)}
    widget = FakeWidget([Release(version, day(n)) for n, version in enumerate(truth)], truth.get)
    kept = []
    question = widget.request(new_lab(tmp_path_factory), "c")
    bisect(*question, BisectOptions("widget"), keep=kept.append)
    assert {(found.outcome, found.pin) for found in kept} == {("interrupted", None)}
    runs = {boundary.runs for found in kept for boundary in found.boundaries}
    assert runs == {(11, 7), (7, 11)}, "each passing side has 11; the failing sides pool theirs"
    assert any(len(found.probes) > 4 and not found.boundaries for found in kept)
