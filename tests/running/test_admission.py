import threading

import pytest

from fixedin.errors import Interrupted
from fixedin.model import Limits
from fixedin.monitor import Monitor
from fixedin.running.admission import Admission


@pytest.mark.parametrize(
    ("limits", "gpu", "admitted"),
    [
        (Limits(memory_mb=100), False, True),
        (Limits(memory_mb=600), False, False),
        (Limits(memory_mb=5000), False, False),
        (Limits(memory_mb=100, threads=3), False, False),
        (Limits(memory_mb=100), True, False),
    ],
)
def test_a_second_step_is_admitted_only_if_both_fit(limits, gpu, admitted):
    monitor = Monitor()
    monitor.stop()  # so that a step that would have to wait raises instead
    admission = Admission(4, 1000, monitor)
    with admission.admit(limits, gpu):
        try:
            with admission.admit(limits, gpu):
                entered = True
        except Interrupted:
            entered = False
    assert entered is admitted


def test_a_waiting_step_runs_when_room_is_made():
    admission, order = Admission(1, 1000, Monitor()), []

    def second():
        with admission.admit(Limits(), False):
            order.append("second")

    with admission.admit(Limits(), False):
        thread = threading.Thread(target=second)
        thread.start()
        order.append("first")
    thread.join()
    assert order == ["first", "second"]
