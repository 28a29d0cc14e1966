"""Runs an import: items are written in batches, and a bad one never stops the rest."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

from engrain.catalogue.context import Context
from engrain.errors import EngrainError
from engrain.store.writer import Writer

_BATCH = 200


@dataclass(frozen=True, slots=True)
class Item:
    where: str
    """Its place in the input, such as `line 12`."""
    write: Callable[[Writer], str]
    """Stores it and says what happened, such as `created`. It raises EngrainError to be left out."""


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[tuple[str, str]] = field(default_factory=list)


def run_import(ctx: Context, items: Iterable[Item], progress: Callable[[int], None]) -> Report:
    """Vectors are left for `ctx.search.vectors.fill`."""
    report, remaining = Report(), iter(items)
    while batch := list(islice(remaining, _BATCH)):
        with ctx.write(embed=False) as tx:
            for item in batch:
                try:
                    with tx.attempt():
                        report.counts[item.write(tx)] += 1
                except EngrainError as error:
                    report.skipped.append((item.where, error.message))
        progress(len(batch))
    return report
