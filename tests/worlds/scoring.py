"""One seed, from its world to what is wrong with the answers."""

import json
from dataclasses import dataclass

from worlds.asking import COMMANDS, ask
from worlds.checker import false_claims
from worlds.index import day
from worlds.making import make_world
from worlds.wholeness import has_answer, omissions

WHOLE_SHARE = 0.95  # of the worlds that have an answer


@dataclass(frozen=True)
class WorldScore:
    seed: int
    kind: str
    is_flaky: bool
    has_answer: bool
    false: dict  # command -> its false claims
    omitted: dict  # command -> what it leaves out
    runs: dict  # command -> how many

    @property
    def is_false(self):
        return any(self.false.values())

    @property
    def is_whole(self):
        return self.has_answer and not self.is_false and not any(self.omitted.values())

    @property
    def complaints(self):
        lines = []
        for command in self.runs:
            lines += [f"{command} is false: {text}" for text in self.false[command]]
            lines += [f"{command} leaves out {text}" for text in self.omitted[command]]
        return [f"seed {self.seed} ({self.kind}): {line}" for line in lines]


def score(seed, commands=COMMANDS):
    """Runs in this process, so whatever a test has patched is in force."""
    world = make_world(seed)
    return score_replies(world, ask(world, commands))


def score_replies(world, replies):
    false, omitted, runs = {}, {}, {}
    for command, reply in replies.items():
        false[command] = [f"it crashed:\n{reply.crash}"] if reply.crash else []
        if reply.document is not None:
            false[command] = false_claims(world, command, reply.document)
        omitted[command] = omissions(world, command, reply.document)
        runs[command] = reply.runs
    return WorldScore(
        world.seed, world.kind, world.is_flaky, has_answer(world), false, omitted, runs
    )


def describe(seed):
    """Returns the world, its three documents and the complaints, for a person to read."""
    world = make_world(seed)
    replies = ask(world)
    lines = [f"seed {seed}: {world.kind}", *_index_lines(world.index)]
    lines += ["", f"declared: {' '.join(world.declared)}", f"calls: {world.program.calls}"]
    for fault in world.faults:
        spans = " and ".join(map(str, fault.spans)) or "everywhere"
        lines.append(f"fault: {spans}, at {fault.sites}, chance {fault.chance:.2f}: {fault.error}")
        lines += [f"  in {span}: {error}" for span, error in fault.rewordings]
    lines.append(f"today: {world.today}")
    for command, reply in replies.items():
        question = getattr(world, command)
        lines += ["", f"{command} {question.arguments}: {reply.runs} runs"]
        lines.append(f"fails in: {question.failing}")
        if question.passing:
            lines.append(f"passes in: {question.passing}")
        lines += _document_lines(reply.document) if reply.document else [f"error: {reply.refusal}"]
    complaints = score_replies(world, replies).complaints
    return "\n".join([*lines, "", *(complaints or ["No complaints."])])


def _index_lines(index):
    for package in index.packages:
        yield package
        for upload in index.uploads[package]:
            needs = [name + specifier for name, specifier in upload.requires.items()]
            needs += [f"python{upload.requires_python}"] if upload.requires_python else []
            needs += [] if upload.has_wheel else ["(no wheel)"]
            yield f"  {upload.version:8}{day(upload.age)}  {' '.join(needs)}"


def _document_lines(document):
    for key, value in document.items():
        if key == "probes":
            yield "  probes:"
            for probe in value:
                yield f"    {probe['version']} {probe['verdict']} {probe['versions']}"
        elif value and key not in ("markdown", "releases"):
            yield f"  {key}: {json.dumps(value)}"
