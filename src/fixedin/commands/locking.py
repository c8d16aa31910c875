"""`lock`: every lock that the lab's matrix needs, and no other."""

from __future__ import annotations

from dataclasses import dataclass

from fixedin.commands.matrix import plan_matrix
from fixedin.errors import Unavailable
from fixedin.lab.placement import image_spec
from fixedin.model import EnvSpec
from fixedin.outside import host
from fixedin.running.workbench import Workbench
from fixedin.storage.locks import lock_name, sweep_name


@dataclass(frozen=True)
class LockChanges:
    added: list[str]
    changed: list[str]
    removed: list[str]
    unchanged: int
    unavailable: dict[str, str]


def lock_lab(bench: Workbench, upgrade: bool) -> LockChanges:
    locks = bench.services.locks
    locks.writes_to_lab, locks.upgrade = True, upgrade

    def contents() -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in sorted(locks.folder.glob("*.lock"))}

    def refusal(spec: EnvSpec) -> str | None:
        try:
            locks.lock(spec)
        except Unavailable as reason:
            return str(reason)
        return None

    before = contents()
    plan = plan_matrix(bench, (), ())
    in_cells = (placed.spec for trial in plan.trials.values() for placed in trial.steps)
    specs = list(dict.fromkeys([*map(image_spec, plan.images), *in_cells]))
    refusals = bench.each(refusal, specs)
    needed = {*map(lock_name, specs), *(sweep_name(i) for i in bench.lab.image_files() if i.sweep)}
    for name in before.keys() - needed:
        if name.endswith((".sweep.lock", f".{host.architecture()}.lock")):
            (locks.folder / name).unlink()
    after = contents()
    return LockChanges(
        added=[name for name in after if name not in before],
        changed=[name for name in after if before.get(name, after[name]) != after[name]],
        removed=[name for name in before if name not in after],
        unchanged=sum(before.get(name) == data for name, data in after.items()),
        unavailable={
            " ".join(s.requires): why for s, why in zip(specs, refusals, strict=True) if why
        },
    )
