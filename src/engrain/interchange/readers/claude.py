"""Claude Code's auto memory: one file for each memory, and MEMORY.md as their index."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from engrain.interchange.items import Found, Options, guarded
from engrain.interchange.readers import rules
from engrain.interchange.readers.folders import is_markdown, read_note, shown, walk
from engrain.interchange.readers.notes import read_notes
from engrain.knowledge.fields import given
from engrain.store.record import Json
from engrain.text import shorten

INDEX = "memory.md"
_KINDS = {"user": "fact", "feedback": "preference", "project": "fact", "reference": "note"}
_POINTER = re.compile(r"\]\(<?(?:\./)?([^()<>:\n]{1,300}\.md)>?\)|\[\[([^\[\]|#\n]{1,300})|([\w./-]{1,200}\.md)\b")


def read(path: Path, options: Options) -> Iterator[Found]:
    root = path.parent if path.name.lower() == INDEX and path.is_file() else path
    memories = walk(root, lambda file: is_markdown(file) and file.name.lower() != INDEX)
    yield from read_notes(root, memories, options, _describe)
    for index in walk(root, lambda file: file.name.lower() == INDEX) if root.is_dir() else ():
        yield from (
            guarded(shown(root, index), _beyond_pointers(root, index, options)) if isinstance(index, Path) else [index]
        )


def _describe(keys: Json) -> Json:
    nested = keys.pop("metadata") if isinstance(keys.get("metadata"), dict) else {}
    keys |= {name.lower(): value for name, value in nested.items() if name.lower() not in keys}
    sort, name = str(keys.pop("type", None) or "").lower(), keys.pop("name", None)
    description = str(keys.get("description") or "")
    if len(description) <= 500:
        keys.pop("description", None)
    fields = {"kind": _KINDS.get(sort, "note"), "tags": [sort] if sort else [], "context": shorten(description, 500)}
    return given({name: value for name, value in fields.items() if value}, title=name and str(name))


def _beyond_pointers(root: Path, index: Path, options: Options) -> Iterator[Found]:
    """Older versions kept the memories in the index itself. A line that points at a file only repeats that file."""

    def points(line: str) -> bool:
        return any(
            Path(unquote("".join(found))).name.removesuffix(".md") in siblings for found in _POINTER.findall(line)
        )

    siblings = {file.stem for file in walk(index.parent, is_markdown) if isinstance(file, Path)} - {index.stem}
    kept = ("" if points(line) else line for line in read_note(index).split("\n"))
    yield from rules.split(shown(root, index), "\n".join(kept), given(kind="note", project=options.project))
