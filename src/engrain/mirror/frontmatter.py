"""The small part of YAML that heads a mirror file: text values and lists of them. Other values are kept as text."""

from __future__ import annotations

import json
import re

from engrain.errors import Invalid

_KEY = r"""(["']?)([\w][\w .-]{0,99}?)\1[ \t]*:(?:[ \t]+(.*))?"""
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
_PLAIN = r"(?!(?i:true|false|null|yes|no|on|off|[\d._:+eox-]+)$)\w(?:[\w./@+*-]|[ :](?=[\w@]))*"


def split(text: str) -> tuple[dict[str, str | list[str]], str]:
    """The fields, by lower-case name, and the text after them."""
    head = re.match(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", text, re.DOTALL | re.MULTILINE)
    if head is None:
        if re.match(r"\s*---[ \t]*\n", text):
            raise Invalid("Its front matter is not closed. End it with a line of `---`.")
        return {}, text
    blocks: dict[str, list[str]] = {}
    lines: list[str] = []
    for number, line in enumerate(head[1].split("\n"), 2):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if line[0] in " \t-" and lines:
            lines.append(line.strip())
        elif (field := re.fullmatch(_KEY, line.rstrip())) and field[2].lower() not in blocks:
            lines = blocks[field[2].lower()] = [field[3] or ""]
        else:
            raise Invalid(f"Line {number} is not a new `name: value` field. Correct it.")
    return {name: _value(name, lines[0], lines[1:]) for name, lines in blocks.items()}, text[head.end() :]


def join(fields: dict[str, str | list[str]], body: str) -> str:
    lines = []
    for name, value in fields.items():
        if isinstance(value, list) and value:
            lines += [f"{name}:", *(f"  - {_quote(item)}" for item in value)]
        elif value and isinstance(value, str):
            lines.append(f"{name}: {_quote(value)}")
    return "\n".join(["---", *lines, "---", "", body.rstrip(), ""])


def _quote(value: str) -> str:
    if re.fullmatch(_PLAIN, value):
        return value
    # JSON lets these characters stand, and YAML does not.
    quoted = json.dumps(value, ensure_ascii=False)
    return re.sub("[\\x7f-\\x9f\\u2028\\u2029\\ufffe\\uffff]", lambda found: json.dumps(found[0])[1:-1], quoted)


def _value(name: str, first: str, more: list[str]) -> str | list[str]:
    if not first and more and more[0].startswith("-"):
        return [_scalar(name, line.removeprefix("-").strip()) for line in more]
    if first[:1] in ("|", ">") or not first:
        return (" " if first.startswith(">") else "\n").join(more)
    text = " ".join([first, *more])
    if not text.startswith("["):
        return _scalar(name, text)
    inner, closed, _ = text[1:].rpartition("]")
    if not closed:
        raise Invalid(f"The list in `{name}` is not closed. Add the `]`.")
    return [_scalar(name, item.strip()) for item in re.findall(rf"(?:{_QUOTED})|[^,\s][^,]*", inner)]


def _scalar(name: str, text: str) -> str:
    if text[:1] not in ("'", '"'):
        plain = text.partition(" #")[0].strip()
        return "" if plain in ("~", "null") else plain
    quoted = re.fullmatch(rf"({_QUOTED})\s*(?:#.*)?", text)
    if quoted is None:
        raise Invalid(f"The quote in `{name}` is not closed. Close it.")
    if text[0] == "'":
        return quoted[1][1:-1].replace("''", "'")
    try:
        return str(json.loads(quoted[1], strict=False))
    except ValueError:
        return quoted[1][1:-1]
