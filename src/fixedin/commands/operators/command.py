"""`operators`: run what the table lacks, narrow its regressions, and answer from it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fixedin.commands.operators.columns import releases_in, run_columns, sweeps_of
from fixedin.commands.operators.narrowing import with_regressions
from fixedin.commands.operators.suite import operator_suite
from fixedin.errors import BadInput, FixedinError
from fixedin.lab.model_steps import ONNX_RELEASE
from fixedin.reports.operators_page import publish_operators
from fixedin.results.folder import output_folder
from fixedin.results.operators import Drop, OperatorTable, RuntimeRelease
from fixedin.results.operators_answer import OperatorsAnswer
from fixedin.results.operators_json import TABLE_FILE, known_table, read_table
from fixedin.running.context import Context
from fixedin.text import shown, suggestion


@dataclass(frozen=True)
class OperatorsOptions:
    sweep: Sequence[str] = ()
    op: Sequence[str] = ()
    out: Path | None = None
    check: bool = False
    rerun: bool = False

    @property
    def only_reads(self) -> bool:
        return bool(self.op) and not (self.sweep or self.check or self.rerun)


class GrowingTable:
    """The table while its releases run, side by side."""

    def __init__(self, context: Context, stored: OperatorTable, wanted: OperatorsOptions) -> None:
        self.table = stored
        self.ran: list[RuntimeRelease] = []
        self._context = context
        self._wanted = wanted
        self._guard = threading.Lock()

    def fill(self, chosen: Sequence[RuntimeRelease]) -> None:
        """Starts no container if the table has all that is asked for."""
        is_known = self.table.operators and not self._wanted.rerun
        if is_known and not self._lacking(chosen) and not self._drops():
            return
        assert self._context.local
        with operator_suite(self._context.local) as suite:
            self.table = replace(self.table, operators=suite.operators)
            run_columns(self._context, suite, self._lacking(chosen), self._keep)
            if drops := self._drops():
                self.table = with_regressions(self._context, suite, self.table, drops)

    @property
    def _tests(self) -> list[str]:
        return list(_as_asked(self.table, self._wanted).operators)

    def _lacking(self, chosen: Sequence[RuntimeRelease]) -> list[tuple[RuntimeRelease, list[str]]]:
        lacking = []
        tests = self._tests
        for release in chosen:
            stored = self.table.release(*release.key)
            done = stored.results if stored and not self._wanted.rerun else {}
            if rest := [test for test in tests if test not in done]:
                lacking.append((release, rest))
        return lacking

    def _keep(self, release: RuntimeRelease) -> None:
        with self._guard:
            self.ran.append(release)
            self.table = self.table.with_results([release])

    def _drops(self) -> list[Drop]:
        """Returns those that no regression explains; with --rerun, also those that ran again."""
        table = self.table
        ran = {release.key for release in self.ran if self._wanted.rerun}
        drops = []
        for test in self._tests:
            for package in table.columns:
                for drop in table.drops(test, package):
                    if drop.failing.key in ran or not any(map(drop.holds, table.regressions)):
                        drops.append(drop)
        return drops


def operators(context: Context, wanted: OperatorsOptions) -> OperatorsAnswer:
    output_folder(wanted.out)
    if wanted.only_reads:
        table = _as_asked(stored_table(context, wanted.out), wanted)
        return OperatorsAnswer(table, table.releases, is_of_some=True)
    sweeps = sweeps_of(wanted.sweep)
    writes = not wanted.check and bool(wanted.out or not wanted.op)
    folder = wanted.out or context.lab.results
    stored = _to_start_from(context, wanted, folder, writes)
    if wanted.op and (known := known_table(folder)) and known.onnx == ONNX_RELEASE:
        _as_asked(known, wanted)  # refuses a misspelt name before anything is downloaded
    chosen = releases_in(context, sweeps)
    growing = GrowingTable(context, stored, wanted)
    try:
        growing.fill(chosen)
    finally:  # what has run is kept, also after Ctrl-C
        if writes and growing.table.releases:
            publish_operators(folder, growing.table)
    table = _as_asked(growing.table, wanted)
    keys = {release.key for release in chosen}
    shown_releases = [one for one in table.releases if one.key in keys or not wanted.sweep]
    if not shown_releases:
        raise FixedinError("None of these releases can run here.")
    ran = {release.key for release in growing.ran}
    was_known = {found.key for found in stored.regressions}
    return OperatorsAnswer(
        table,
        shown_releases,
        is_of_some=bool(wanted.op),
        ran=[release for release in table.releases if release.key in ran],
        new=[found for found in table.regressions if found.key not in was_known],
        folder=folder if writes else None,
    )


def stored_table(context: Context, out: Path | None) -> OperatorTable:
    """Returns the table in `out`; else the lab's, with the one that comes with fixedin."""
    table = read_table(out) if out else None
    if out and table is None:
        context.monitor.warn(f"{shown(out)} has no {TABLE_FILE}, so the stored table is used.")
    table = table or known_table(context.lab.results)
    if table is None:
        raise BadInput("No operator table is stored. Run `fixedin operators` first.")
    return table


def _to_start_from(
    context: Context, wanted: OperatorsOptions, folder: Path, writes: bool
) -> OperatorTable:
    """A table that is written holds only runs that were made for it."""
    table = read_table(folder) if writes else stored_table(context, wanted.out)
    if table and table.onnx == ONNX_RELEASE:
        return table
    if table and (wanted.check or not wanted.rerun):
        raise BadInput(
            f"{shown(folder / TABLE_FILE)}: has the tests of onnx {table.onnx}, and this fixedin "
            f"has those of {ONNX_RELEASE}. Replace it with `fixedin operators --rerun`, or name "
            "another folder with --out."
        )
    return OperatorTable(ONNX_RELEASE)


def _as_asked(table: OperatorTable, wanted: OperatorsOptions) -> OperatorTable:
    """Leaves the operators that --op names, in any case of letters."""
    by_folded = {op.lower(): op for op in table.tests}
    for name in wanted.op:
        if name.lower() not in by_folded:
            near = suggestion(name, table.tests) or " Name one as ONNX does, such as GatherND."
            raise BadInput(f"--op: the standard has no test of '{name}'.{near}")
    ops = {by_folded[name.lower()] for name in wanted.op}
    return table.of_operators(ops) if ops else table
