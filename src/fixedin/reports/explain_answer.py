"""An explanation, for a terminal, for Markdown and for the page."""

from __future__ import annotations

from fixedin.reports.escaping import code, code_block, escaped
from fixedin.reports.shrink_answer import shrink_headline, shrunk_lines, shrunk_markdown
from fixedin.results.explanation import Explained, Explanation, NamedCommit
from fixedin.text import one_line, printable, some_of

_MOST_LINES = 40
_VERBS = {"fixed": "fixed", "regressed": "broke", "changed": "changed"}
_COLOURS = {"+": "32", "-": "31", "@": "36"}


def summary(package: str, found: Explained) -> str:
    start = f"{package} {found.before} -> {found.after}: {_VERBS[found.change]}"
    if found.level == "commit":
        return f"{start} by commit {found.commits[0].sha[:10]}"
    for shrunk in found.shrunk:
        if shrunk.ops and found.level != "lines":
            return f"{start} for {shrink_headline(shrunk)}"
    if found.level == "release":
        return f"{start} in this release; nothing finer was found"
    if found.level == "binary":
        return f"{start} in the compiled code of {some_of(found.files)}"
    return f"{start} by these lines of {some_of(found.definitions or found.files)}"


def commit_line(commit: NamedCommit) -> str:
    number = f"#{commit.pull_request}"
    facts = [commit.date]
    facts += (
        [f"pull request {number}"] if commit.pull_request and number not in commit.subject else []
    )
    facts += [] if commit.tested else ["untested"]
    return one_line(f"{commit.sha[:10]} {commit.subject} ({', '.join(facts)})")


def diff_lines(found: Explained) -> list[str]:
    lines = [line[:300] for line in printable(found.diff).rstrip("\n").split("\n") if found.diff]
    if len(lines) > _MOST_LINES:
        return [*lines[:_MOST_LINES], f"[{len(lines) - _MOST_LINES} more lines are in the JSON]"]
    return lines


def painted(line: str, colour: bool) -> str:
    number = "1" if line.startswith(("+++ ", "--- ")) else _COLOURS.get(line[:1])
    return f"\x1b[{number}m{line}\x1b[0m" if colour and number else line


def explain_text(explanation: Explanation, colour: bool) -> str:
    paragraphs = []
    for found in explanation.boundaries:
        lines = [summary(explanation.package, found)]
        lines += [line for shrunk in found.shrunk for line in shrunk_lines(shrunk)]
        lines += [f"  {commit_line(commit)}" for commit in found.commits]
        if found.diff:
            lines += [
                "",
                *(f"  {painted(line, colour)}".rstrip() for line in diff_lines(found)),
                "",
            ]
        lines += [f"  {one_line(sentence)}" for sentence in found.evidence]
        patch = f" --out DIR saves a patch for {found.applies_to}." if found.patch else ""
        lines += [f"  {found.runs} mixtures were run.{patch}"] if found.runs else []
        paragraphs.append("\n".join(lines))
    return "\n\n".join(paragraphs)


def explain_markdown(explanation: Explanation) -> list[str]:
    lines: list[str] = []
    for found in explanation.boundaries:
        lines += [""] if lines else []
        lines += [f"**{escaped(summary(explanation.package, found))}**", ""]
        lines += [line for shrunk in found.shrunk for line in (*shrunk_markdown(shrunk), "")]
        lines += [f"- Commit: {code(commit_line(commit))}" for commit in found.commits]
        lines += [f"- {escaped(sentence)}" for sentence in found.evidence]
        if found.diff:
            opening, *rest = code_block(diff_lines(found))
            lines += ["", f"{opening}diff", *rest]
    for shrunk in explanation.shrunk:
        lines += [""] if lines else []
        lines += [f"**{escaped(shrink_headline(shrunk))}**", "", *shrunk_markdown(shrunk)]
    return lines
