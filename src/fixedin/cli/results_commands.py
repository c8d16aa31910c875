"""Commands on stored results, which run nothing: report, merge."""

from __future__ import annotations

import sys
from pathlib import Path

from fixedin.cli import options
from fixedin.cli.options import Arguments, Commands
from fixedin.text import shown

_FILES = {"html": "index.html", "md": "matrix.md", "junit": "junit.xml", "csv": "matrix.csv"}
_SPELLINGS = {"markdown": "md", "xml": "junit"}


def register(commands: Commands) -> None:
    parser = commands.add(
        "report",
        _report,
        "write the stored results as HTML, Markdown, JUnit XML and CSV",
        "fixedin report --out site\nfixedin report --format csv > matrix.csv",
    )
    parser.add_argument(
        "--format",
        type=lambda word: _SPELLINGS.get(word, word),
        choices=_FILES,
        help="write only this format, on stdout unless --out is given",
    )
    parser.add_argument("--from", dest="source", type=Path, metavar="DIR", help="default: results/")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: beside the results")
    parser.add_argument(
        "--check",
        nargs="?",
        const="",
        metavar="OLD",
        help="write nothing; say what changed since these results (default: git's HEAD)",
    )

    parser = commands.add(
        "merge",
        _merge,
        "join results from shards or other machines",
        "fixedin merge shard-1 shard-2 --out results",
    )
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="RESULTS", help="a results folder or matrix.json"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="write here, not to results/")
    options.add_json(parser)


def _report(arguments: Arguments) -> int:
    from fixedin.commands.matrix.command import unchecked_note
    from fixedin.lab.folder import Lab
    from fixedin.reports import html, markdown, tabular
    from fixedin.reports.terminal import changes_text
    from fixedin.results import folder
    from fixedin.results.changes import changes
    from fixedin.storage.cache import write_whole

    source = arguments.source or Lab.at(arguments.lab).results
    results = folder.existing_results(source)
    if arguments.check is not None:
        old = Path(arguments.check)
        before = folder.existing_results(old) if arguments.check else folder.committed(source)
        found = changes(before, results, whole=True)
        note, checked_nothing = unchecked_note(before, results)
        if found or not checked_nothing:
            print(changes_text(found))
        if note:
            print(note)
        return 1 if found or checked_nothing else 0
    writers = {
        "html": html.matrix_html,
        "md": markdown.matrix_markdown,
        "junit": tabular.matrix_junit,
        "csv": tabular.matrix_csv,
    }
    if arguments.format and not arguments.out:
        sys.stdout.buffer.write(writers[arguments.format](results).encode())
        return 0
    out = folder.output_folder(arguments.out) or (source if source.is_dir() else source.parent)
    for name in [arguments.format] if arguments.format else _FILES:
        write_whole(out / _FILES[name], writers[name](results).encode())
        print(f"wrote {out / _FILES[name]}")
        if name == "md":  # it links to them
            folder.write_logs(out, results)
    return 0


def _merge(arguments: Arguments) -> int:
    from fixedin.commands.documents import merge_document
    from fixedin.commands.matrix.merge import merge
    from fixedin.lab.folder import Lab
    from fixedin.reports.terminal import wrapped

    out = arguments.out or Lab.at(arguments.lab).results
    results, conflicts = merge(arguments.sources, out)
    lines = [f"{shown(out)} now holds {len(results.cells)} cells."]
    lines += [wrapped(conflict.text) for conflict in conflicts]
    document = merge_document(results, conflicts)
    options.emit(arguments, document, "\n".join(lines))
    return 1 if conflicts else 0
