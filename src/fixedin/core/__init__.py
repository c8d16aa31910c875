"""Rules that need no network and no engine: file formats, placement, verdicts, search."""
