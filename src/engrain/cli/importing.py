"""`engrain import`."""

import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from engrain.cli.shared import AsJson, embed_everything, progress_bar, show


def import_(path: Path, /, *, strict: bool = False, as_json: AsJson = False) -> None:
    """Bring in memories from a file. It can be interrupted and run again.

    Args:
        path: JSON lines of memory_save arguments. It may be gzipped.
        strict: Exit with status 1 if anything was left out.
    """
    import engrain.operations  # noqa: F401
    from engrain.catalogue.context import Context, Runtime
    from engrain.interchange import importing, memory_lines
    from engrain.settings import Settings
    from engrain.store.caller import Caller

    with closing(Runtime(Settings.load(), bulk=True)) as runtime:
        with progress_bar("Importing") as advance:
            ctx = Context(runtime, Caller(client="import"), "import")
            report = importing.run_import(ctx, memory_lines.read_items(path), advance)
        degraded = embed_everything(runtime)
    skipped = [{"where": where, "why": why} for where, why in report.skipped]
    show({**report.counts, "skipped": skipped, **({"degraded": degraded} if degraded else {})}, as_json, _lines)
    if strict and skipped:
        sys.exit(f"{len(skipped):,} items were left out. Correct them and run the import again.")


def _lines(report: dict[str, Any]) -> Iterator[str]:
    yield from (f"Left out {item['where']}: {item['why']}" for item in report["skipped"])
    counts = [
        f"{report.get(name, 0):,} {shown}"
        for name, shown in (("created", "new"), ("updated", "updated"), ("duplicate", "already there"))
    ]
    yield f"{', '.join(counts)}, {len(report['skipped']):,} left out."
