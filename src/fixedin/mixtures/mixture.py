"""A mixture's files, from the units and hunks that are chosen for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fixedin.mixtures.graft import Graft, Place
from fixedin.mixtures.hunks import Hunks
from fixedin.mixtures.patches import FileChange
from fixedin.mixtures.trees import Tree, is_binary
from fixedin.mixtures.units import Changes, Unit

Choice = Mapping[str, Collection[int] | None]  # a unit's key: its chosen hunks, or None for all


@dataclass(frozen=True)
class Mixture:
    base: Tree
    donor: Tree
    edited: dict[str, bytes]
    copied: dict[str, str | None]  # the donor's file that takes this name; None removes it
    size: int = 0

    @classmethod
    def of(cls, graft: Graft, base: Tree, donor: Tree) -> Mixture:
        edited = {file: new for file, new in graft.edited().items() if new != base.read(file)}
        return cls(base, donor, edited, graft.copied(), graft.size)

    @property
    def files(self) -> list[str]:
        return sorted({*self.edited, *self.copied})

    def changes(self) -> list[FileChange]:
        """From the base to the mixture. Compiled files are left out."""
        changes = []
        for file in self.files:
            if is_binary(file):
                continue
            old = self.base.read(file) if file in self.base.files else None
            source = self.copied.get(file)
            new = self.donor.read(source) if source else self.edited.get(file)
            if old != new:
                changes.append(FileChange(file, old, new))
        return changes


def mixture_of(changes: Changes, choice: Choice, end: int) -> Mixture:
    """`end` is the release that takes the changes: 0 for the earlier, 1 for the later."""
    base, donor = changes.trees[end], changes.trees[1 - end]
    graft = Graft(base, donor, _helpers(changes, end))
    # Those that are cut to some hunks come first, or a helper could bring one whole.
    for key in sorted(choice, key=lambda key: (choice[key] is None, key)):
        unit, chosen = changes.units[key], choice[key]
        own, other = unit.files[end], unit.files[1 - end]
        if unit.name and own and other:
            hunks = None if chosen is None else hunks_of(changes, unit)
            graft.take((own, other), unit.name, hunks.applied(chosen or (), end) if hunks else None)
        else:
            graft.take_file(own, other)
    return Mixture.of(graft, base, donor)


def hunks_of(changes: Changes, unit: Unit) -> Hunks | None:
    """None unless both releases have the definition, as one kind of thing."""
    texts = []
    kinds = set()
    for tree, file in zip(changes.trees, unit.files, strict=True):
        module = tree.module(file)
        definition = module.definitions.get(unit.name) if module else None
        if module is None or definition is None or definition.statement:
            return None
        texts.append(module.text(definition.spans))
        kinds.add(definition.kind)
    return Hunks.between(*texts) if len(kinds) == 1 else None


def _helpers(changes: Changes, end: int) -> dict[str, list[tuple[Place, str]]]:
    helpers = defaultdict(list)
    for unit in changes.units.values():
        own, other = unit.files[end], unit.files[1 - end]
        module = changes.trees[end].module(own)
        is_new = module is not None and unit.name not in module.definitions
        word = unit.name.rpartition(".")[2]
        if own and other and is_new and "." in unit.name and not word.startswith("__"):
            helpers[word].append(((own, other), unit.name))
    return helpers
