"""Reads the YAML block at the top of a Markdown file, as people really write it."""

import json
import re
from contextlib import suppress
from typing import Any

from engrain.errors import Invalid, TooLarge

MAX_LENGTH = 50_000
_MAX_VALUES = 10_000
_MAX_DEPTH = 15
_BLOCK = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_ENTRY_START = re.compile(r"^(?=[^\s#-])", re.MULTILINE)
_ENTRY = re.compile(r"([\w.-]+)[ \t]*:(.*)", re.DOTALL)
_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d{1,18})?")
_CLOSERS = {'"': '"', "'": "'", "[": "]", "{": "}"}
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


def split(text: str) -> tuple[dict[str, Any], str]:
    """The block's keys with JSON values, and the text after it. Without a block there are no keys.

    Dates stay text. A value that is not valid YAML, such as `description: Steps: tag, build`, is read as text.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    block = _BLOCK.match(text)
    if block is None:
        return {}, text
    if len(block[1]) > MAX_LENGTH:
        raise TooLarge(f"Front matter holds at most {MAX_LENGTH:,} characters. Move some into the text below it.")
    keys = _mapping(block[1])
    if keys is None:
        keys = {}
        for entry in _ENTRY_START.split(block[1]):
            keys |= _mapping(entry) or _as_text(entry)
    return keys, text[block.end() :]


def _mapping(text: str) -> dict[str, Any] | None:
    import yaml

    with suppress(yaml.YAMLError, RecursionError, ValueError):
        node = yaml.compose(text, yaml.BaseLoader)
        if node is None or isinstance(node, yaml.MappingNode):
            return _value(node, iter(range(_MAX_VALUES)), 0) if node else {}
    return None


def _value(node: Any, allowance: Any, depth: int) -> Any:
    # Aliases can make a few lines stand for millions of values, or for themselves.
    if next(allowance, None) is None or depth > _MAX_DEPTH:
        raise TooLarge(f"Front matter holds at most {_MAX_VALUES:,} values, {_MAX_DEPTH} levels deep. Simplify it.")
    if node.id == "sequence":
        return [_value(item, allowance, depth + 1) for item in node.value]
    if node.id == "mapping":
        if any(key.id != "scalar" for key, _ in node.value):
            raise ValueError("a key is not text")
        return {key.value: _value(item, allowance, depth + 1) for key, item in node.value}
    return node.value if node.style else _plain(node.value)


def _plain(text: str) -> object:
    """Only what would be written back the same is a number, so the version 1.10 does not become 1.1."""
    if _NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        return number if json.dumps(number) == text else text
    return _WORDS.get(text.lower(), text)


def _as_text(entry: str) -> dict[str, Any]:
    if _mapping(entry) is not None:
        return {}  # only comments
    found = _ENTRY.match(entry)
    if found is None:
        raise Invalid("A line of the front matter is not `key: value`. Correct it, or indent it under its key.")
    lines = [line.strip() for line in found[2].splitlines() if not line.startswith("#")]
    text = " ".join(filter(None, lines))
    if text[:1] in _CLOSERS and _CLOSERS[text[0]] not in text[1:]:
        raise Invalid(f"A value in the front matter opens with {text[0]} and is never closed. Close it.")
    return {found[1]: text}
