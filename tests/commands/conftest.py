import pytest


@pytest.fixture
def why(lab, index, quick):
    """`why` with the loopback index, outside any virtual environment."""
    lab.use(index)
    lab.env.pop("VIRTUAL_ENV", None)
    lab.env.pop("CONDA_PREFIX", None)
    lab.write("repro.py", "import widget\nwidget.check()\n")
    return lambda *more, **options: quick("why", *more, "--python", "3.12", **options)


@pytest.fixture
def upgrade(lab, index, bwrap):
    """`upgrade` with the loopback index."""
    lab.use(index)
    usual = ("--engine", bwrap, "--python", "3.12", "--json")
    return lambda *more, **options: lab("upgrade", *usual, *more, **options)
