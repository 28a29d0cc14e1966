"""Finds the files of a folder. It may come from a stranger, so no link is followed out of it."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from engrain import front_matter
from engrain.errors import Invalid, TooLarge
from engrain.interchange.items import LeftOut
from engrain.store.record import Json
from engrain.text import MAX_FILE_BYTES, read_text

MARKDOWN = (".md", ".markdown", ".mdx")
_NEVER = ("node_modules", "__pycache__", "__MACOSX", "venv")


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in MARKDOWN and not path.name.startswith(".")


def base_of(path: Path) -> Path:
    return path if path.is_dir() else path.parent


def shown(root: Path, file: Path) -> str:
    return file.relative_to(base_of(root)).as_posix()


def walk(root: Path, wanted: Callable[[Path], bool], hidden: tuple[str, ...] = ()) -> Iterator[Path | LeftOut]:
    """The wanted files in order of name, or `root` if it is a file. Of hidden folders, only `hidden` are entered."""
    if not root.is_dir():
        yield root
        return
    unreadable: list[OSError] = []
    for folder, inner, names in os.walk(root, onerror=unreadable.append):
        inner[:] = sorted(name for name in inner if name not in _NEVER and (name[0] != "." or name in hidden))
        for file in filter(wanted, (Path(folder, name) for name in sorted(names))):
            yield file if lies_in(root, file) else LeftOut(shown(root, file), "It is not a plain file in this folder.")
    for error in unreadable:
        yield LeftOut(shown(root, Path(error.filename)), f"The folder cannot be read: {error.strerror}.")


def lies_in(root: Path, file: Path) -> bool:
    return os.path.isfile(file) and file.resolve().is_relative_to(base_of(root).resolve())  # noqa: PTH113


def split_front_matter(text: str) -> tuple[Json, str]:
    """Keys are in lower case. Prose between two rules at the top is not front matter, and stays in the text."""
    try:
        keys, body = front_matter.split(text)
    except TooLarge:
        raise
    except Invalid:
        return {}, text
    return {name.lower(): value for name, value in keys.items()}, body


def read_note(file: Path, limit: int = MAX_FILE_BYTES) -> str:
    text = read_text(file, limit)
    if "\0" in text:
        raise Invalid("It is not a text file.")
    return text
