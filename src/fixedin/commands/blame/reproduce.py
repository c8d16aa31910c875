"""Running a blame's two ends, and saying why where they do not differ as they must."""

from __future__ import annotations

from collections.abc import Sequence

from fixedin import names
from fixedin.errors import FixedinError
from fixedin.outcomes import Verdict
from fixedin.probing.learning import Pair, tell_apart
from fixedin.probing.missing import try_adding
from fixedin.probing.moves import spec_of
from fixedin.probing.prober import Prober
from fixedin.probing.symptoms import Sighting
from fixedin.probing.user_pins import how_to_lift, pins_below_newest
from fixedin.request.ends import Dated, Ends
from fixedin.text import some_of


class NotReproduced(FixedinError):
    def __init__(self, message: str, notes: Sequence[str]) -> None:
        super().__init__(message)
        self.notes = notes


def reproduce(prober: Prober, ends: Ends) -> Pair:
    """Runs both ends: with what the script needs, and failing that with all that is listed."""
    context = prober.context
    for whole in (False, True):
        good, bad = ends.trials(whole)
        pair = tell_apart(prober, good, bad)
        if pair.differs:
            if not bad.signature and pair.bug.signature:
                context.monitor.warn(f"no signature given; looking for: {pair.bug.signature}")
            return pair
        needed = set(map(names.library, {*pair.good.versions, *pair.bad.versions}))
        if whole or all(needed >= set(side.requires) for side in ends.listed):
            break
        context.monitor.note(
            "the bug does not show with the script's own packages; installing every listed package"
        )
    if pair.bad.sighting is Sighting.PASSES:
        prober.look_again(prober.probe_one(bad))
    notes = [*pair.good.result.notes, *pair.bad.result.notes]
    labels = list(ends.names)
    if isinstance(ends.bad, Dated) and (pins := pins_below_newest(context.catalog, spec_of(bad))):
        labels[1] += ", with your pins"
        notes.append(how_to_lift(pins))
    if missing := try_adding(context, good, pair.good.result, "The good environment"):
        notes.append(missing.note)
    raise NotReproduced(_not_reproduced(ends, labels, pair), notes)


def _not_reproduced(ends: Ends, labels: Sequence[str], pair: Pair) -> str:
    lines = ["Nothing can be blamed: the good environment must pass and the bad one show the bug."]
    results = pair.good.result, pair.bad.result
    for name, result in zip(labels, results, strict=True):
        reason = f": {result.reason}" if result.reason else ""
        lines.append(f"  {name}: {result.verdict}{reason}")
    if [result.verdict for result in results] == [Verdict.BUG, Verdict.PASS]:
        lines.append("Swap --good and --bad.")
    elif pair.left_out:
        lines.append(f"No test starts to fail. These fail on both: {some_of(pair.left_out)}.")
    elif ends.listed:
        lines.append("Check the signature, and what was dropped.")
    else:
        lines.append("Check the signature and the dates. Keep your pins with --with NAME==X.")
    return "\n".join(lines)
