"""What `why` says has a run behind it."""

import pytest
from support.asking import BAD, GOOD, requirements_of, steps, weekly
from support.labs import script

CHECK = "import a\na.check()\n"


def activate(lab, **packages):
    lab.write("env/pyvenv.cfg", "version = 3.12.1\n")
    for name, (version, *requires) in packages.items():
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {r}" for r in requires)]
        site = "env/lib/python3.12/site-packages"
        lab.write(f"{site}/{name}-{version}.dist-info/METADATA", "\n".join(lines))
    return {"VIRTUAL_ENV": str(lab.root / "env")}


@pytest.mark.slow
@pytest.mark.parametrize("where", ["active", "private", "listing"])
def test_a_remedy_that_another_installed_package_rules_out_is_not_offered(lab, index, why, where):
    weekly(index, "a", [GOOD, GOOD, BAD, BAD, GOOD])
    if where != "private":
        weekly(index, "b", [""], requires=["a>=1.2,<1.4"])
    lab.write("repro.py", CHECK)
    lab.write("freeze.txt", "a==1.3\nb==1.0\n")
    if where == "listing":
        done = why("repro.py", "--bad", "freeze.txt")
    else:
        done = why("repro.py", env=activate(lab, a=["1.3"], b=["1.0", "a>=1.2,<1.4"]))
    assert steps(done.json["breaks"] + done.json["fixes"]) == [
        ("a", "1.1", "1.2"),
        ("a", "1.3", "1.4"),
    ]
    assert (done.json["remedies"], done.json["pins"]) == ([], [])
    refusals = [note for note in done.json["notes"] if "is no remedy" in note]
    assert len(refusals) == 2 and all(" b" in note for note in refusals)


@pytest.mark.slow
def test_an_upgrade_stops_where_another_installed_package_does(lab, index, why):
    weekly(index, "a", [BAD, GOOD, GOOD, GOOD])
    lab.write("repro.py", CHECK)
    found = why("repro.py", env=activate(lab, a=["1.0"], b=["1.0", "a<1.3"])).json
    assert found["pins"] == ["a<1.3,>=1.1"]
    assert "It passed with a 1.2." in found["remedies"][0]["text"]


@pytest.mark.slow
def test_an_exact_upgrade_says_why_it_is_no_range(lab, index, why):
    weekly(index, "a", [BAD, GOOD, "def check(): raise KeyError('else')"])
    lab.write("repro.py", CHECK)
    (remedy,) = why("repro.py", "--with", "a==1.0").json["remedies"]
    assert remedy["text"] == (
        "a==1.1. It passed with a 1.1. a>=1.1 is no remedy: it fails: KeyError: 'else'."
    )


@pytest.mark.slow
def test_a_module_that_a_release_stopped_bringing_is_the_bug(lab, index, why):
    index.add("sniff", "1.0", "2024-01-01")
    index.add("a", "1.0", "2024-03-04", requires=["sniff"])
    index.add("a", "1.1", "2024-03-11")
    lab.write("requirements.txt", "a\n")
    lab.write("app.py", "import a, sniff\n")
    found = why("app.py", "--project", ".").json
    assert steps(found["breaks"]) == [("a", "1.0", "1.1")]
    assert requirements_of(found) == [["sniff"], ["a<1.1"]]
    assert "declare it" in found["remedies"][0]["text"]


@pytest.mark.slow
def test_a_module_that_no_release_ever_brought_is_missing(lab, index, why):
    weekly(index, "a", ["", ""])
    index.add("sniff", "1.0", "2024-01-01")
    lab.write("repro.py", script("import a, sniff", "a"))
    found = why("repro.py", status=1).json
    assert found["outcome"] == "not-reproduced" and found["missing"][0].startswith("sniff")


@pytest.mark.slow
def test_pins_are_not_called_todays_releases(lab, index, why, quick):
    weekly(index, "a", [GOOD, BAD])
    lab.write("requirements.txt", "a==1.0\n")
    lab.write("app.py", CHECK)
    done = why("app.py", "--project", ".", status=1)
    assert [one["place"] for one in done.json["tried"]] == [
        "with your pins, and today's releases of the rest"
    ]
    assert "--with a" in done.notes and "--with a" in done.json["markdown"].replace("\\", "")
    assert why("app.py", "--project", ".", "--with", "a").json["pins"] == ["a<1.1"]
    ends = ("--good", "2024-03-05", "--bad", "today", "--python", "3.12")
    blamed = quick("blame", "app.py", "--project", ".", *ends, status=1)
    assert "today, with your pins: pass" in blamed.err and "--with a" in blamed.notes


def test_releases_that_are_held_back_are_not_todays(lab, index, why):
    weekly(index, "a", [BAD, GOOD])
    weekly(index, "b", [""], requires=["a<1.1"])
    lab.write("repro.py", f"import b\n{CHECK}")
    done = why("repro.py")
    assert done.json["outcome"] == "no-fix-found"
    assert "still have it" in done.err and "Today's releases" not in done.err
    assert "That leaves out a 1.1" in done.err


@pytest.mark.slow
@pytest.mark.parametrize(
    "warning",
    [
        "warnings.warn('check() is deprecated; use verify()', DeprecationWarning)",
        "warnings.warn('Use verify() from 1.2 on', FutureWarning, stacklevel=2)",
    ],
)
def test_the_last_good_releases_warning_is_shown(lab, index, why, warning):
    other = "warnings.warn('something else is deprecated', DeprecationWarning)"
    weekly(index, "a", [GOOD, f"import warnings\n{other}\ndef check(): {warning}", ""])
    lab.write("repro.py", CHECK)
    done = why("repro.py")
    assert "verify()" in done.json["details"]["broke"]["warning"]
    assert "verify()" in done.json["markdown"] and "not fixed yet" not in done.err


@pytest.mark.slow
def test_a_note_is_in_the_answer_and_the_markdown_too(lab, index, why):
    weekly(index, "a", ["value = 1", "value = 2"])
    lab.write("repro.py", "import a\nprint(a.value)\n")
    done = why("repro.py")
    answer = done.err[done.err.index("Output changed in") :]
    assert "Which is right is not known" in answer
    assert "Which is right is not known" in done.json["markdown"]


@pytest.mark.slow
def test_repeat_is_the_least_that_anything_runs(lab, index, why):
    weekly(index, "a", [GOOD, BAD])
    lab.write("repro.py", CHECK)
    assert why("repro.py", "--repeat", "12").json["details"]["broke"]["runs"] > 12
    assert "--repeat" in why("repro.py", "--repeat", "0", status=2).err
