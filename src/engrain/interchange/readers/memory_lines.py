"""The default import format: one JSON object of `memory_save` arguments a line."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from engrain.catalogue.operation import OPERATIONS
from engrain.errors import TooLarge
from engrain.interchange.importing import Item
from engrain.knowledge.memory_save import draft, memory_save, save
from engrain.store.writer import Writer
from engrain.text import open_text

MAX_LINE = 100_000


def read_items(path: Path) -> Iterator[Item]:
    with open_text(path) as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE + 1), ""), 1):
            rest = line
            while rest and not rest.endswith("\n"):  # pass over the rest of a line that is too long
                rest = stream.readline(MAX_LINE)
            if line.strip():
                yield Item(f"line {number}", partial(_write, line))


def _write(line: str, tx: Writer) -> str:
    if len(line) > MAX_LINE:
        raise TooLarge(f"The line is longer than {MAX_LINE:,} characters. Put one memory on each line.")
    return save(tx, draft(**OPERATIONS[memory_save.__name__].arguments.read(line)))[1]
