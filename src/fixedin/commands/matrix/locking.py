"""`lock`: every lock that the lab's matrix needs, and no other."""

from __future__ import annotations

from dataclasses import dataclass, replace

from fixedin.commands.matrix.plan import CellChoice, plan_matrix
from fixedin.errors import Unavailable
from fixedin.lab.placement import image_spec
from fixedin.model import EnvSpec
from fixedin.outside import host
from fixedin.running.context import Context
from fixedin.storage.locks import former_lock_name, lock_name
from fixedin.storage.releases import sweep_name


@dataclass(frozen=True)
class LockChanges:
    added: list[str]
    changed: list[str]
    removed: list[str]
    unchanged: int
    unavailable: dict[str, str]

    @property
    def notes(self) -> list[str]:
        return [f"unavailable {what}: {why}" for what, why in self.unavailable.items()]


def lock_lab(context: Context, when: str | None = None) -> LockChanges:
    """With a date, it adds the locks that `matrix --as-of` uses, and removes none."""
    folder = context.lab.locks

    def contents() -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in sorted(folder.glob("*.lock"))}

    def refusal(spec: EnvSpec) -> str | None:
        try:
            lock = context.catalog.lock(spec)
        except Unavailable as reason:
            return str(reason)
        for note in lock.notes:
            context.monitor.warn(note)
        return None

    before = contents()
    plan = plan_matrix(context, CellChoice(all=True, as_of=when))
    bare_images = map(image_spec, plan.images) if when is None else ()
    specs = list(dict.fromkeys([*bare_images, *plan.specs]))
    refusals = context.runs.each(refusal, specs)
    context.catalog.commit(specs)
    needed = set(map(lock_name, specs))
    needed |= {lock_name(replace(spec, with_ipython=False)) for spec in specs}
    needed |= {lock_name(replace(spec, cpu_torch=True)) for spec in specs}
    for family in context.lab.image_files():
        needed |= {sweep_name(family, sweep) for sweep in family.sweeps}
    for spec in specs:
        former = former_lock_name(spec)
        if former and not (folder / lock_name(spec)).is_file():
            needed.add(former)
    for name in before.keys() - needed:
        if when is None and name.endswith((".sweep.lock", f".{host.architecture()}.lock")):
            (folder / name).unlink()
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
