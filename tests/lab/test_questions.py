"""A bad date, pattern or tolerance is refused before any work, with an example of a good one."""

import shlex
from datetime import UTC, datetime

import pytest
from support.labs import script

from fixedin.errors import BadInput
from fixedin.lab.casefile import load_case
from fixedin.lab.questions import as_of, day_of


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("run repro.py --as-of yesterday", "--as-of: 'yesterday' is not a date. Write e.g. 2024-"),
        ("run repro.py --as-of ''", "Write e.g. 2024-01-31"),
        ("bisect repro.py widget --as-of 2024-02-30", "Write e.g. 2024-01-31"),
        ("shell repro.py --as-of 0001-01-01", "Write e.g. 2024-01-31"),
        ("export repro.py --as-of 01/02/2024", "Write e.g. 2024-01-31"),
        ("matrix --as-of 2999-01-01", "is in the future. Write e.g."),
        ("lock --as-of soon", "Write e.g. 2024-01-31"),
        ("images --as-of soon", "Write e.g. 2024-01-31"),
        ("blame repro.py --good 2024-13-01 --bad today", "--good: '2024-13-01' is not a date"),
        ("blame repro.py --good today --bad absent.txt", "--bad: 'absent.txt' is neither a file"),
        ("blame repro.py --good 2024-01-01 --bad today --as-of today", "--as-of: cannot be used"),
        ("bisect repro.py widget --compare speed", "must be 'output', 'time' or 'memory'"),
        ("bisect repro.py widget --compare output --rtol 1%", "--rtol: '1%' is not a number"),
        ("bisect repro.py widget --compare output --rtol -1e-3", "Write e.g. 1e-6"),
        ("bisect repro.py widget --compare output --atol nan", "Write e.g. 1e-6"),
        ("bisect repro.py widget --compare time --factor 1", "above 1. Write e.g. 1.5"),
        ("bisect repro.py widget --compare time --factor inf", "Write e.g. 1.5"),
        ("bisect repro.py widget --compare time --rtol 0.1", "--rtol: is for comparing output"),
        ("bisect repro.py widget --factor 2", "--factor: is for comparing time or memory"),
        ("bisect repro.py widget --compare time --signature x", "--compare: already says"),
        ("bisect repro.py widget --compare time --baked", "--baked"),
        ("bisect repro.py widget --bad-output 'a ('", r"write 'a \('"),
        ("run repro.py --reference widget==1", "--reference: is for a comparison"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(plain_lab, index, command, words):
    plain_lab.use(index)
    plain_lab.write("repro.py", script("", "widget==1.0"))
    plain_lab.write("cases/demo.py", script("", "widget"))
    plain_lab.write("images/widget.toml", 'sweep = { package = "widget" }')
    assert words in plain_lab(*shlex.split(command), status=2).err
    assert index.requests == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('compare = "ouput"', "case.toml: compare: .* Did you mean 'output'"),
        ('compare = "output"\nrtol = true', "case.toml: rtol: .* Write e.g. 1e-6"),
        ('compare = "time"\nsignature = "x"', "case.toml: signature: cannot be used"),
        ('reference = ["a==1"]', "case.toml: reference: is for a comparison"),
        ("as_of = 2024", "case.toml: as_of: .* Write e.g. 2024-01-31"),
    ],
)
def test_a_bad_key_is_refused(plain_lab, keys, words):
    plain_lab.write("demo/step.py", script(""))
    with pytest.raises(BadInput, match=words):
        load_case(plain_lab.write("demo/case.toml", f'steps = ["step.py"]\n{keys}'))


def test_a_date_takes_in_its_whole_day_however_it_is_written(plain_lab):
    plain_lab.write("demo/step.py", script(""))
    for written in ("2024-01-31", '"2024-01-31"', '" 20240131 "'):
        case = load_case(
            plain_lab.write("demo/case.toml", f'steps = ["step.py"]\nas_of = {written}')
        )
        assert (case.as_of, day_of(case.as_of)) == ("2024-02-01T00:00:00+00:00", "2024-01-31")
    assert as_of("Today", "") == as_of(datetime.now(UTC).date(), "") == "today"
