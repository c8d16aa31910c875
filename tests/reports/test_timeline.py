from dataclasses import replace
from datetime import date

from support.results import bisection, results

from fixedin.reports.timeline import timelines


def test_a_timeline_tells_tested_from_inferred():
    probes = {"1.0.1": "b", "1.1.1": "b", "1.1.2": "p", "1.1.9": "p"}
    found = bisection(
        probes, ("fixed", "1.1.1", "1.1.2"), unprobed=["1.0.4", "1.0.5", "1.1.7", "1.2"]
    )
    made = replace(results("b"), bisections=(found,))
    (line,) = timelines(made, made.cases[0])
    assert [(p.release.version, p.verdict) for p in line.points if not p.tested] == [
        ("1.0.4", "bug"),
        ("1.1.7", "pass"),
    ]
    assert len(line.points) == 7, "the matrix ran 1.0.5, and nothing is inferred past the last run"


def test_a_timeline_reads_each_date_once(monkeypatch):
    class CountingDate(date):
        parsed = 0

        @classmethod
        def fromisoformat(cls, text):
            cls.parsed += 1
            return super().fromisoformat(text)

    monkeypatch.setattr("fixedin.reports.timeline.date", CountingDate)
    made = results("bp" * 25)
    (line,) = timelines(made, made.cases[0])
    assert (len(line.dated), len(line.ticks), CountingDate.parsed) == (50, 6, 50)
