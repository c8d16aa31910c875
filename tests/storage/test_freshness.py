"""What is resolved as of today is what the index has now."""

import os
import shutil
import time

import pytest
from support.labs import script

BAD, GOOD = "def check(): raise ValueError('the bug')", "def check(): pass"


@pytest.fixture
def today(lab, index, quick):
    lab.use(index)
    index.page_caching = "max-age=600"  # as PyPI's pages are, which uv then does not ask for
    index.add("widget", "1.0", "2024-03-01", GOOD)
    index.add("widget", "1.1", "2024-04-01", BAD)
    index.add("app", "1.0", "2024-03-01", "from widget import check", ["widget"])
    lab.write("repro.py", script("import app; app.check()", "app==1.0"))
    return lambda: quick("run", "repro.py", "--as-of", "today")


def test_a_new_or_yanked_release_of_a_dependency_counts_at_once(index, today):
    assert today().json["versions"]["widget"] == "1.1"
    index.add("widget", "1.2", "2024-05-01", GOOD)
    assert today().json["versions"]["widget"] == "1.2"
    index.projects["widget"][-1]["yanked"] = True
    assert today().json["versions"]["widget"] == "1.1"


def test_a_warm_run_asks_once_for_each_page_that_could_change_it(index, today):
    today()
    index.requests.clear()
    again = today()
    assert index.requests == ["/simple/widget/"]
    assert again.json["cached"]


def test_offline_the_stored_lock_serves_and_its_age_is_told(lab, index, today):
    assert "from the cache" not in today().notes
    for lock in lab.cache.glob("locks/*/*.lock"):
        os.utime(lock, (time.time() - 3.5 * 86_400,) * 2)
    index.status = 400
    offline = today()
    assert offline.json["verdict"] == "bug"
    assert "comes from the cache, and is 3 days old" in offline.notes


@pytest.mark.slow
def test_why_finds_a_fix_that_came_after_its_first_answer(lab, index, quick, today):
    lab.write("repro.py", script("import widget; widget.check()", "widget==1.1"))
    assert quick("why", "repro.py").json["fixed"] is None
    index.add("widget", "1.2", "2024-05-01", GOOD)
    assert quick("why", "repro.py").json["fixed"]["after"] == "1.2"


def uv_asked(index):
    """uv reads each wheel that it considers, and the lab itself asks only for pages."""
    return [path for path in index.requests if path.startswith("/files/")]


def test_a_refusal_is_kept_until_one_of_its_pages_changes(lab, index, quick):
    lab.use(index)
    index.add("dep", "1", "2024-01-01")
    index.add("app", "1.0", "2024-03-01", requires=["dep>=2"])
    lab.write("repro.py", script("import app", "app==1.0"))
    first = quick("run", "repro.py").json
    assert first["verdict"] == "unavailable"
    shutil.rmtree(lab.cache / "uv")
    index.requests.clear()
    assert quick("run", "repro.py").json["reason"] == first["reason"]
    assert not uv_asked(index)
    index.add("dep", "2", "2024-02-01")
    assert quick("run", "repro.py").json["verdict"] == "pass"


@pytest.mark.parametrize("unusual", ["no upload times", "a folder of wheels"])
def test_locks_are_kept_with_any_index_whose_changes_can_be_seen(lab, index, quick, unusual):
    lab.use(index)
    index.history("widget", "p")
    if unusual == "no upload times":
        index.set_dates(False)
    else:
        lab.env["UV_FIND_LINKS"] = str(lab.write("wheels/README", "").parent)
    lab.write("repro.py", script("import widget", "widget==1.0"))
    quick("run", "repro.py")
    shutil.rmtree(lab.cache / "uv")
    index.requests.clear()
    assert quick("run", "repro.py").json["cached"]
    assert not uv_asked(index)
