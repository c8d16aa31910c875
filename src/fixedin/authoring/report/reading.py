"""All that is read in a report, with no index and no run."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import islice

from fixedin import names
from fixedin.authoring.report.errors import QuotedError, errors_in, is_wished, signature_for
from fixedin.authoring.report.outputs import outputs_of
from fixedin.authoring.report.passages import Passage, ReportParts, Role, parts_of
from fixedin.authoring.report.programs import Program, has_a_check, programs_in, stance_on
from fixedin.authoring.report.versions import Mention, date_in, mentions_in
from fixedin.authoring.report.wording import complains, sentences, tells_of_an_error
from fixedin.lab.imports import third_party
from fixedin.oracles.report_words import ReportWords, ShownOutput, Stance
from fixedin.oracles.reported_errors import ending_signature

MOST_PACKAGES = 100
_MOST_OUTPUTS = 100
_TURN = re.compile(r"(?i)\b(?:but|instead|however|actually|now)\b")


@dataclass(frozen=True)
class Reading:
    parts: ReportParts
    programs: Sequence[Program]
    mentions: Sequence[Mention]
    day: date | None

    @property
    def title(self) -> str:
        first = self.parts.passages[:1]
        return first[0].text.partition("\n")[0] if first else ""

    @property
    def prose(self) -> list[str]:
        return [passage.text for passage in self.parts.passages if passage.role is Role.PROSE]

    def errors_of(self, program: Program | None) -> list[str]:
        """The likeliest first. One that is among another snippet's code is that snippet's."""
        own = program.snippets[-1:] if program else ()
        has_check = program is not None and has_a_check(program.code)
        tells_of_a_warning = any("warn" in line.lower() for line in self.prose[:20])
        ranked = []
        for number, error in enumerate(self._errors):
            place = error.passage.snippet
            is_own = not own or place < 0 or place in own
            is_in_own_code = program is not None and place in program.snippets
            if not (is_own or is_in_own_code) and (error.passage.is_among_code or has_check):
                continue
            is_warning = re.match(r"[\w.]*Warning\b", error.text) is not None
            if tells_of_a_warning or not is_warning:
                is_pasted = error.passage.role is not Role.PROSE
                is_aside = error.passage.role is Role.COMMENT
                rank = error.has_message, not is_warning, error.has_type, is_own, not is_aside
                ranked.append(((*rank, is_pasted, number), error.text))
        return list(dict.fromkeys(text for _, text in sorted(ranked, reverse=True)))

    def signature_of(self, program: Program | None) -> str | None:
        """A guess, for a case that people edit. `why` takes a run's own error."""
        errors = self.errors_of(program)
        ending = ending_signature(ReportWords(lines=self._lines))
        if errors and (" " in errors[0] or not ending):
            return signature_for(errors[0])
        return ending

    def words_on(self, program: Program | None) -> ReportWords:
        """With no program, those on a model."""
        said = [sentence for line in self.prose for sentence in sentences(line)]
        return ReportWords(
            code=program.code if program else "",
            lines=self._lines,
            errors=tuple(self.errors_of(program)),
            outputs=tuple(islice(self._outputs(program), _MOST_OUTPUTS)) if program else (),
            complaint=next(filter(complains, said), ""),
            tells_of_an_error=next(filter(tells_of_an_error, said), ""),
        )

    @cached_property
    def _errors(self) -> list[QuotedError]:
        return errors_in(self.parts.passages)

    @cached_property
    def _lines(self) -> tuple[str, ...]:
        lines = []
        for passage in self.parts.passages:
            for line in passage.text.split("\n"):
                lines.append(_less_its_wish(passage, line).strip())
        return tuple(filter(None, lines))

    def _outputs(self, program: Program) -> Iterator[ShownOutput]:
        of_versions: dict[str, Stance] = {}
        for mention in self.mentions:
            if mention.stance is not Stance.UNSAID:
                of_versions.setdefault(mention.version, mention.stance)
        with_errors = {error.passage for error in self._errors if error.has_type}
        own = {number for one in self.programs for number in one.snippets}
        for passage in self.parts.passages:
            has_owner = passage.snippet in own or passage.is_among_code
            is_another = has_owner and passage.snippet not in program.snippets
            stance = Stance.UNSAID
            if passage.snippet >= 0:
                stance = stance_on(self.parts.snippets[passage.snippet])
            if passage in with_errors and passage.role is not Role.PROSE:
                continue
            for shown in outputs_of(passage, stance, of_versions):
                # A form has its results after all of the code.
                is_shared = passage.lead == "" and shown.stance is not Stance.UNSAID
                is_shared = is_shared or passage.role is Role.PROSE
                if not is_another or (is_shared and not passage.is_among_code):
                    yield shown


def read_report(texts: Sequence[str], around: Sequence[str] = ()) -> Reading:
    """`texts` are a report and its author's comments. Those `around` give only versions."""
    parts = parts_of(texts)
    programs = programs_in(parts, _named_with_a_version(parts))
    modules = imported_modules("\n".join(program.code for program in programs))
    packages = {*third_party(modules)[:MOST_PACKAGES], *parts.installed.wanted}
    passages = [*parts.passages, *parts_of(around).passages]
    mentions = mentions_in(passages, packages)
    for name, specifier in parts.installed.wanted.items():
        if pin := re.fullmatch(r"==([\d.]+)", specifier):
            mentions.insert(0, Mention(pin[1], name, is_listed=True))
    return Reading(parts, programs, mentions, date_in(parts.passages))


def imported_modules(code: str) -> set[str]:
    """A report's code may not parse, so its imports are found by their look."""
    start = r"(?m)(?:^|;)[ \t]*"
    modules = set(re.findall(rf"{start}from +([A-Za-z][\w.]*) +import", code))
    for module, listed in re.findall(rf"{start}from +([\w.]+) +import +\(?([\w, ]+)", code):
        modules |= {f"{module}.{item.split()[0]}" for item in listed.split(",") if item.strip()}
    for listed in re.findall(rf"{start}import +([\w., ]+)", code):
        modules |= {item.split()[0] for item in listed.split(",") if item.strip()}
    is_a_name = re.compile(r"[A-Za-z](?:[\w.]*[A-Za-z0-9])?", re.ASCII).fullmatch
    return set(filter(is_a_name, modules))


def _named_with_a_version(parts: ReportParts) -> set[str]:
    text = "\n".join(passage.text for passage in parts.passages)
    words = re.findall(r"(?i)\b([a-z][\w-]{0,40})\W{1,3}(?:version\W{1,3})?v?\d+\.\d", text)
    return {*map(names.package_for, set(words)), *parts.installed.wanted}


def _less_its_wish(passage: Passage, line: str) -> str:
    """Of "it should raise X, but gives Y", only the end tells of the bug."""
    if passage.role in (Role.BLOCK, Role.OUTPUT):
        return "" if is_wished(passage) else line
    start = re.search(r"[`\"]|\b[A-Z]\w*(?:Error|Exception|Warning)\b|$", line)
    if start is None or not is_wished(passage, line[: start.start()]):
        return line
    turn = _TURN.search(line, start.start())
    return line[turn.start() :] if turn else ""
