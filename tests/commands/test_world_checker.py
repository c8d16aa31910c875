"""The simulated worlds' own parts: the checker can fail, and the resolver follows the rules."""

from dataclasses import replace

import pytest
from worlds.checker import false_claims
from worlds.index import MadeUpIndex, Upload, moment
from worlds.kinds import KINDS
from worlds.making import make_world
from worlds.programs import UserSuite
from worlds.resolver import FakeResolver
from worlds.scoring import score
from worlds.wholeness import omissions
from worlds.world import Fault, Question, Span, World

from fixedin.model import TODAY

ONE, OTHER = "tests/test_a.py::test_1", "tests/test_a.py::test_2"
BREAK = Fault((Span("a", "1.2", "1.4"),), (ONE,), "KeyError: 'axis'")
NEW_IN_1_2 = Fault((Span("a", end="1.2"),), (OTHER,), "KeyError: 'mask'")
GONE_IN_1_4 = Fault((Span("a", "1.4"),), (OTHER,), "KeyError: 'mask'")
# a 1.2 and later need b 1.2.
INDEX = MadeUpIndex(
    {
        "a": [Upload(f"1.{n}", 90 - 10 * n, {"b": ">=1.2" if n >= 2 else ""}) for n in range(5)],
        "b": [Upload(f"1.{n}", 95 - 10 * n) for n in range(5)],
    },
    direct=["a"],
)


def both_at(version):
    return {"python": "3.14.1", "a": version, "b": version}


WORLD = World(
    seed=0,
    kind="by hand",
    index=INDEX,
    program=UserSuite({"tests/test_a.py": "a"}, {ONE: "a", OTHER: "a"}),
    faults=(BREAK,),
    declared=("a",),
    why=Question({}, both_at("1.3")),
    blame=Question({}, both_at("1.3"), both_at("1.0")),
    bisect=Question({}, both_at("1.3")),
    today=both_at("1.4"),
    has_one_release_to_name=True,
)


def step(before, after, package="a", **more):
    return {"package": package, "before": before, "after": after, **more}


def a_break(before="1.1", after="1.2", package="a", error=BREAK.error, tests=(ONE,)):
    claim = step(before, after, package, error=error, tests=list(tests))
    return {"broke": step(before, after, package), "breaks": [claim]}


def remedy(*requirements, **more):
    requirements = list(requirements)
    return {"pins": requirements, "remedies": [{"requirements": requirements, **more}]}


def culprit(package="a", last_good="1.1", first_bad="1.2"):
    ends = {"good": "1.0", "bad": "1.3"}
    return {"package": package, **ends, "last_good": last_good, "first_bad": first_bad}


def boundary(change, before, after, cause=("a",)):
    details = {"untested": [], "cause": list(cause), "finding": "follows", "tests": [ONE]}
    return {"change": change, "before": before, "after": after, **details}


RIGHT = {
    "why": {
        "outcome": "fixed",
        "reason": BREAK.error,
        "fixed": step("1.3", "1.4"),
        **a_break(),
        **remedy("a>=1.4"),
    },
    "blame": {
        "cause": [culprit()],
        "cause_sets": [["a"]],
        "pins": ["a<1.2"],
        "reason": BREAK.error,
        "tests": [ONE],
        "own_code": False,
    },
    "bisect": {
        "package": "a",
        "outcome": "fixed",
        "pin": ">=1.4",
        "boundaries": [boundary("regressed", "1.1", "1.2"), boundary("fixed", "1.3", "1.4")],
        "probes": [
            {"version": f"1.{n}", "verdict": verdict, "versions": both_at(f"1.{n}")}
            for n, verdict in enumerate(["pass", "pass", "bug", "bug", "pass"])
        ],
    },
}


@pytest.mark.parametrize("command", RIGHT)
def test_a_right_answer_has_no_complaint(command):
    assert false_claims(WORLD, command, RIGHT[command]) == []
    assert omissions(WORLD, command, RIGHT[command]) == []


@pytest.mark.parametrize(
    ("command", "doctored"),
    [
        ("why", a_break("1.2", "1.3")),
        ("why", a_break("1.0", "1.2")),
        ("why", a_break(package="b")),
        ("why", a_break(error="KeyError: 'mask'")),
        ("why", a_break(tests=[ONE, OTHER])),
        ("why", {"reason": "KeyError: 'mask'"}),
        ("why", {"fixed": step("1.2", "1.3")}),
        ("why", {"outcome": "not-fixed"}),
        ("why", {"starts": step("1.1", "1.2", error=BREAK.error)}),
        ("why", {"pins": ["a<1.3"]}),
        ("why", remedy("a>=1.3")),
        ("why", remedy("a>=1.4", "b<1.2")),
        ("why", remedy(python="3.12")),
        ("blame", {"cause": [culprit(), culprit("b", None, None)], "cause_sets": [["a", "b"]]}),
        ("blame", {"cause": [culprit("a", "1.2", "1.3")]}),
        ("blame", {"pins": ["a<1.3"]}),
        ("blame", {"own_code": True}),
        ("bisect", {"boundaries": [boundary("regressed", "1.2", "1.3")]}),
        ("bisect", {"boundaries": [boundary("regressed", "1.0", "1.2")]}),
        ("bisect", {"boundaries": [boundary("fixed", "1.1", "1.2")]}),
        ("bisect", {"boundaries": [boundary("regressed", "1.1", "1.2", cause=["b"])]}),
        ("bisect", {"pin": ">=1.3"}),
    ],
)
def test_a_doctored_answer_is_false(command, doctored):
    assert false_claims(WORLD, command, RIGHT[command] | doctored)


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        ("why", {"faults": (BREAK, GONE_IN_1_4)}),
        ("why", {"faults": (replace(BREAK, missing_program="git"),)}),
        ("why", {"faults": ()}),
        ("blame", {"faults": (BREAK, NEW_IN_1_2)}),
        ("blame", {"declared": ("a>=1.2",)}),
        ("bisect", {"faults": (BREAK, GONE_IN_1_4)}),
    ],
)
def test_the_same_answer_is_false_in_another_world(command, changes):
    assert false_claims(replace(WORLD, **changes), command, RIGHT[command])


def test_a_remedy_need_not_cure_a_test_that_fails_everywhere():
    world = replace(WORLD, faults=(BREAK, Fault((), (OTHER,), "KeyError: 'mask'")))
    assert false_claims(world, "why", RIGHT["why"]) == []
    assert false_claims(world, "why", RIGHT["why"] | remedy("a<1.3"))


@pytest.mark.parametrize(
    ("command", "less"),
    [
        ("why", {"broke": None, "breaks": []}),
        ("why", {"fixed": None, "outcome": "no-fix-found"}),
        ("why", {"pins": [], "remedies": []}),
        ("blame", {"cause": [culprit("a", None, None)]}),
        ("blame", {"pins": []}),
        ("bisect", {"boundaries": []}),
    ],
)
def test_a_shorter_answer_is_true_but_not_whole(command, less):
    assert false_claims(WORLD, command, RIGHT[command] | less) == []
    assert omissions(WORLD, command, RIGHT[command] | less)


@pytest.mark.parametrize(
    ("requires", "options", "a_and_b"),
    [
        (["a"], {}, ("1.4", "1.4")),
        (["a==1.1"], {}, ("1.1", "1.1")),
        (["a==1.1"], {"as_of": TODAY}, ("1.1", "1.4")),
        (["a"], {"as_of": moment(72).isoformat()}, ("1.1", "1.2")),
        (["a==1.4"], {"as_of": moment(72).isoformat()}, ("1.4", "1.2")),
        (["a"], {"constraints": ("b<1.2",)}, ("1.1", "1.1")),
        (["a"], {"overrides": ("b==1.0",), "as_of": TODAY}, ("1.4", "1.0")),
        (["a>=1.2"], {"preferred": (("b", "1.3"),), "as_of": TODAY}, ("1.4", "1.3")),
        (["a>=1.2", "b<1.2"], {}, None),
    ],
)
def test_the_resolver(requires, options, a_and_b):
    found = FakeResolver(INDEX).versions(requires, **options)
    assert (found and (found["a"], found["b"])) == a_and_b


def test_a_seed_always_gives_the_same_world_and_the_same_runs():
    seed = list(KINDS).index("flaky-tests")
    assert make_world(seed) == make_world(seed)
    assert score(seed) == score(seed)
