"""Steps that stay alive in their containers, and answer one question after another."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from fixedin.digests import digest_of
from fixedin.engines.protocol import Container, Engine
from fixedin.errors import LabError
from fixedin.locked import Lock
from fixedin.model import Asset, Limits, Trial
from fixedin.models.guest import lines
from fixedin.monitor import Monitor
from fixedin.outcomes import Outcome
from fixedin.results.layout import Json
from fixedin.running.jobs import Job
from fixedin.storage.files import left_in

if TYPE_CHECKING:
    from fixedin.running.runner import Runner
    from fixedin.running.services import Services

_LONGEST_LIFE = 7 * 24 * 3600  # each question has a limit of its own
_SECONDS_TO_END = 20
_RULES = 1  # raise it when a stored answer should be found again


class LiveStep:
    """Questions and answers are files in its folders, which every engine mounts."""

    def __init__(self, container: Container, engine: Engine, monitor: Monitor) -> None:
        self.case = container.folder / "case"  # what the lab puts here, the step can read
        self.work = container.folder / "work"
        self._container = container
        self._engine = engine
        self._monitor = monitor
        self._number = 0
        self._life = self._start()

    def ask(self, about: Json) -> Json | Outcome:
        """Returns the answer, or how the container ended. The next question starts it again."""
        for _ in range(2):
            if self._life.done():
                self._life.result()  # raises what the engine raised
                (self.case / lines.QUESTION).unlink(missing_ok=True)
                self._life = self._start()
            if (answer := self._wait_for(self._post(about))) is not None:
                return answer
            outcome = self._life.result()
            if outcome.exit_code != 0:  # else it had been idle for too long
                return outcome
        raise LabError("A container ended before it answered. Run again.")

    def dismiss(self) -> None:
        self._post(None)

    def wait_until_gone(self) -> None:
        wait([self._life], _SECONDS_TO_END)

    def _start(self) -> Future[Outcome]:
        life: Future[Outcome] = Future()

        def run() -> None:
            try:
                life.set_result(self._engine.run(self._container))
            except BaseException as error:
                life.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        return life

    def _post(self, about: Json | None) -> Path:
        """Returns where the answer will be."""
        self._number += 1
        draft = (self.case / lines.QUESTION).with_suffix(".draft")
        draft.write_text(json.dumps({"number": self._number, "about": about}))
        draft.replace(self.case / lines.QUESTION)
        return self.work / lines.answer_file(self._number)

    def _wait_for(self, path: Path) -> Json | None:
        began = time.monotonic()
        while not self._life.done() and not path.exists():
            self._monitor.check(lines.pause_after(time.monotonic() - began))
        text = left_in(path)
        path.unlink(missing_ok=True)
        return dict(json.loads(text)) if text else None


@dataclass(frozen=True)
class LocalSteps:
    """What can be done only where containers mount this machine's folders."""

    _services: Services
    _runner: Runner
    _locks: Callable[[Trial], list[Lock]]
    run_ahead: Callable[[Trial, int], None]  # starts so many runs that will be asked for
    in_background: Callable[[Callable[[], object]], None]  # its result and its errors are dropped

    def key_of(self, question: str, trials: Sequence[Trial]) -> str:
        """Returns a key made of all that can change an answer about these trials."""
        parts: list[object] = [question, _RULES]
        for trial in trials:
            locks = self._locks(trial)
            jobs = [Job.of(trial, locks, number, ()) for number in range(len(locks))]
            parts += [trial.digest, *map(self._runner.steps.key, jobs)]
        return digest_of(*parts)

    def recall(self, key: str) -> Json | None:
        return None if self._services.options.rerun else self._services.records.answer(key)

    def remember(self, key: str, answer: Json) -> None:
        self._services.records.put_answer(key, answer)

    def has(self, asset: Asset) -> bool:
        return self._services.files.has(asset)

    def left_by(self, trial: Trial, count: int) -> tuple[Asset, ...]:
        """Returns the files that the first `count` steps leave. Raises Unavailable if one fails."""
        return self._runner.inputs_of(trial, self._locks(trial), count)

    def copy_of(self, asset: Asset) -> Path:
        return self._services.files.keep(asset)

    def store(self, path: Path, name: str) -> Asset:
        return self._services.files.adopt(path, name)

    def hand(self, step: LiveStep, assets: Iterable[Asset]) -> None:
        lacking = [asset for asset in assets if not (step.case / asset.name).exists()]
        self._services.files.lay_out(lacking, step.case, writable=False)

    def count_run(self, label: str) -> None:
        self._runner.steps.count_run(label)

    @contextmanager
    def alive(self, trial: Trial, inputs: tuple[Asset, ...]) -> Iterator[LiveStep]:
        """Starts the trial's one step, with those files beside its own."""
        (placed,), (lock,) = trial.steps, self._locks(trial)
        limits = Limits(_LONGEST_LIFE, trial.limits.memory_mb, trial.limits.threads)
        monitor = self._services.monitor
        with self._runner.steps.container_to_keep(Job(placed, lock, inputs, limits)) as container:
            step = LiveStep(container, self._services.engine(), monitor)
            try:
                yield step
            except KeyboardInterrupt:
                monitor.stop()  # it may be busy, and would not read that it is to end
                raise
            finally:
                step.dismiss()
                step.wait_until_gone()
