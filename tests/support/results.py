"""Made-up results, for the tests of what reads and shows them."""

from fixedin.model import Release
from fixedin.outcomes import Result, StepReport, Verdict
from fixedin.results.bisection import Bisection, ReleaseResult
from fixedin.results.boundary import Boundary
from fixedin.results.knowledge import Knowledge
from fixedin.results.matrix import CaseInfo, Cell, Coordinate, ImageInfo, Results, RowInfo

LETTERS = {
    "p": Verdict.PASS,
    "b": Verdict.BUG,
    "o": Verdict.OTHER,
    "f": Verdict.FLAKY,
    "u": Verdict.UNAVAILABLE,
    "n": Verdict.NOT_APPLICABLE,
    "e": Verdict.ERROR,
}
HOSTILE = "=1+1 <script>window.pwned=1</script> a|b `c` \x1b[31mred \x00 [bold]x[/bold] \udcff ]]>"


def result(letter, version="1.0.5", text="the bug", lock="abc"):
    verdict = LETTERS[letter]
    if verdict in (Verdict.NOT_APPLICABLE, Verdict.UNAVAILABLE, Verdict.ERROR):
        return Result(verdict, {"u": "needs a GPU", "n": "it lists other cases"}.get(letter, text))
    versions = {"python": "3.12.1", "widget": version}
    step = StepReport(
        "load.py", True, lock, f"widget-{version}.lock", "2024-01-01", versions, "exit"
    )
    log = f'  File "/case/load.py", line 1\n    raise E("the bug")\nE: {text}\n'
    reason = text if verdict.failed else ""
    return Result(verdict, reason, False, versions, (step,), log, where="linux-x86_64")


def results(own, text="the bug", lock="abc", case="demo", **workarounds):
    """One case over the family `widget`, a letter a column."""
    images = tuple(
        ImageInfo(
            f"widget-1.{n}", "widget", "widget", f"1.{n}.5", f"{2000 + n}-06-01", False, ("widget",)
        )
        for n in range(len(own))
    )
    rows = {None: own, **workarounds}
    info = tuple(RowInfo(name, name and text, "the bug", bool(name)) for name in rows)
    cells = tuple(
        Cell(case, name, image.name, result(letter, image.version, text, lock), "d")
        for name, letters in rows.items()
        for image, letter in zip(images, letters, strict=True)
        if letter != " "
    )
    return Results((CaseInfo(case, text, "https://example.org/1", "d", info),), images, cells)


def bisection(probes, *boundaries, text="the bug", unprobed=()):
    """`probes` maps versions to letters. Boundary: (change, before, after[, untested, cause])."""
    made = tuple(
        Boundary(
            *each,
            *((), ("widget",))[len(each) - 3 :],
            "The cause is widget",
            {"dep": ("1", "2")},
            package="widget",
        )
        for each in boundaries
    )
    versions = sorted([*probes, *unprobed])
    found = Bisection(
        "demo",
        "widget",
        "not-reproduced",
        None,
        made,
        tuple(
            ReleaseResult(version, result(letter, version, text))
            for version, letter in probes.items()
        ),
        tuple(Release(version, f"{2000 + n}-01-01") for n, version in enumerate(versions)),
        title=text,
        digest="d",
        platform="linux-x86_64",
    )
    return Knowledge.of(found).concluded(found)


def letters(made):
    return "".join(cell.verdict[0] for cell in made.cells)


def grid(*lines, sides=(("onnx", None), ("onnxruntime", None))):
    """A case over onnx (a line each) by onnxruntime (a letter each)."""
    images, cells = [], []
    for down, line in enumerate(lines):
        for across, letter in enumerate(line):
            pair = tuple(
                Coordinate(package, f"1.{number}.5", f"1.{number}", step=step)
                for (package, step), number in zip(sides, (down, across), strict=True)
            )
            images.append(ImageInfo(f"both-1.{down}-1.{across}", "both", pair=pair))
            cells.append(Cell("demo", None, images[-1].name, result(letter), "d"))
    return Results((CaseInfo("demo", "demo", digest="d"),), tuple(images), tuple(cells))
