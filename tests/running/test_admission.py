import threading

import pytest

from fixedin.errors import Interrupted
from fixedin.monitor import Monitor
from fixedin.running.admission import Admission, Claim


@pytest.mark.parametrize(
    ("needs", "available_mb", "admitted"),
    [
        ((1, 100), 1000, True),
        ((1, 100), 50, False),
        ((1, 600), 1000, False),
        ((1, 5000), 1000, False),
        ((3, 100), 1000, False),
        ((1, 100, True), 1000, False),
    ],
)
def test_a_second_step_is_admitted_only_if_both_fit(needs, available_mb, admitted):
    monitor = Monitor()
    monitor.stop()  # so that a step that would have to wait raises instead
    admission = Admission(4, 1000, lambda: available_mb, monitor)
    first = Claim(*needs)
    with admission.admit(first):
        try:
            with admission.admit(Claim(*needs)):
                entered = True
        except Interrupted:
            entered = False
    assert entered is admitted
    assert first.had_company is admitted


def test_a_waiting_step_runs_when_room_is_made():
    admission, order = Admission(1, 1000, lambda: 1000, Monitor()), []

    def second():
        with admission.admit(Claim(1, 100)):
            order.append("second")

    with admission.admit(Claim(1, 100)):
        thread = threading.Thread(target=second)
        thread.start()
        order.append("first")
    thread.join()
    assert order == ["first", "second"]
