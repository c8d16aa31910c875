"""Made-up packages with weekly releases, and the parts of an answer that tests compare."""

from datetime import date, timedelta

GOOD, BAD = "def check(): pass", "def check(): raise ValueError('the bug')"


def weekly(index, name, codes, first=date(2024, 3, 4), **more):
    """Releases 1.0, 1.1 and so on."""
    for number, code in enumerate(codes):
        index.add(name, f"1.{number}", str(first + timedelta(weeks=number)), code, **more)


def steps(boundaries):
    return [(one["package"], one["before"], one["after"]) for one in boundaries]


def requirements_of(document):
    return [remedy["requirements"] for remedy in document["remedies"]]
