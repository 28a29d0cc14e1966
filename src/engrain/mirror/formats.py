"""The one reader and writer of log files (entries, confirmations, erasures) and wiki pages.

Each is a dictionary of JSON in which every field of its format is present. `extra` holds unknown front matter.
"""

from __future__ import annotations

import json
import re

from engrain.errors import Invalid
from engrain.mirror import anchors, frontmatter
from engrain.mirror.folder import COMMIT
from engrain.secrets import refuse_secrets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Item = dict[str, Any]

ENTRY_KINDS = ("decision", "dead-end", "bug-cause", "constraint")
CONFIRMATION, ERASURE = "confirmation", "erasure"
RETIRED = ("superseded", "deprecated")
"""An entry with such a `status` is history even though no other entry supersedes it."""
SLUG = r"[a-z0-9][a-z0-9._-]{0,119}"
_REJECTED = r"##[ \t]+rejected(?:[ \t]+(?:alternatives?|options?))?:?[ \t]*"
_CONFLICT = r"(?:<{7}|>{7})(?: .*)?"
_HEAD = ("slug", "kind", "status", "date", "author", "commit", "commit_stamp", "target", "source")


def digest(value: object) -> str:
    import hashlib

    return hashlib.sha256((value if isinstance(value, str) else json.dumps(value)).encode(errors="replace")).hexdigest()


def checksum(item: Item) -> str:
    """Of what a log file or page says. Line ends, wrapping and unknown fields do not count."""
    names = ("title", "content") if "name" in item else (*_HEAD, "title", "why")
    said = [item[name] for name in names]
    said += [text for one in item.get("rejected", ()) for text in (one["option"], one["reason"])]
    said += [*item.get("supersedes", ()), *map(anchors.render, item["anchors"])]
    return digest([" ".join(text.split()) for text in said])[:32]


def is_edited(item: Item) -> bool:
    return item["checksum"] not in ("", checksum(item))


def erasure_target(project: str, slug: str) -> str:
    """How an erasure names an entry without repeating its slug, which holds its title. Tombstones keep the same."""
    return digest(f"entry:{project}/{slug}")


def log_item(**given: Any) -> Item:
    """A log item with every field, in the form that it has after being written and read again."""
    item: Item = {name: _one_line(given.get(name) or "") for name in (*_HEAD, "title", "checksum")}
    item["why"] = _paragraphs(given.get("why") or "")
    item["rejected"] = [
        {"option": _one_line(one["option"]), "reason": _one_line(one["reason"])} for one in given.get("rejected") or ()
    ]
    item |= {name: list(given.get(name) or ()) for name in ("supersedes", "anchors")}
    return item | {"extra": dict(given.get("extra") or {})}


def page(name: str, title: str, body: str, covered: list[Item], extra: Item | None = None) -> Item:
    said = {"title": _one_line(title) or name, "content": _paragraphs(body)}
    return {"name": name, **said, "anchors": covered, "extra": extra or {}}


def render_log(item: Item) -> str:
    head = {name: item[name] for name in (*_HEAD, "supersedes")}
    head |= {"anchors": [anchors.render(anchor) for anchor in item["anchors"]], "checksum": item["checksum"]}
    parts = [f"# {item['title']}"]
    if item["why"]:
        parts += ["## Why", _escape(item["why"], f"{_REJECTED}|{_CONFLICT}")]
    if item["rejected"]:
        parts += ["## Rejected alternatives", "\n".join(map(_render_rejected, item["rejected"]))]
    return frontmatter.join(head | item["extra"] | head, "\n\n".join(parts))


def render_page(item: Item) -> str:
    head: Item = {"page": item["name"], "covers": [anchors.render(anchor) for anchor in item["anchors"]]}
    return frontmatter.join(head | item["extra"] | head, f"# {item['title']}\n\n{_escape(item['content'], _CONFLICT)}")


def parse_log(text: str, stem: str) -> Item:
    fields, title, body = _parts(text)
    given: Item = {name: _text(fields, name) for name in (*_HEAD, "checksum")}
    given |= {name: given[name].lower() for name in ("status", "commit", "checksum")}
    given["slug"] = checked_slug(given["slug"].lower() or stem.lower())
    given["kind"] = re.sub(r"[ _]", "-", given["kind"].lower()) or "decision"
    given["date"] = _date(given["date"] or given["slug"][:10])
    given["supersedes"] = [checked_slug(slug.lower()) for slug in _list(fields, "supersedes")]
    given["anchors"] = [anchors.parse(anchor) for anchor in _list(fields, "anchors")]
    why, *rejected = re.split(rf"(?im)^{_REJECTED}$", body, maxsplit=1)
    why = re.sub(r"(?i)\A\s*##[ \t]+why:?[ \t]*(?:\n|\Z)", "", why)
    given |= {"title": title, "why": _unescape(why, f"{_REJECTED}|{_CONFLICT}"), "extra": fields}
    item = log_item(**given, rejected=_parse_rejected("".join(rejected)))
    if item["kind"] not in (*ENTRY_KINDS, CONFIRMATION, ERASURE):
        raise Invalid(f"Its `kind` is none of {', '.join(ENTRY_KINDS)}. Correct it.")
    if item["kind"] in ENTRY_KINDS and not (item["title"] and item["why"]):
        raise Invalid("It lacks a title or a why. Add a `# Title` line and the reason below it.")
    if item["kind"] not in ENTRY_KINDS and not item["target"]:
        raise Invalid("It has no `target`. Restore the file from git.")
    if item["commit"] and not re.fullmatch(COMMIT, item["commit"]):
        raise Invalid("Its `commit` is not a commit hash. Correct it.")
    return item


def parse_page(text: str, stem: str) -> Item:
    fields, title, body = _parts(text)
    fields.pop("page", None)  # the file's name decides
    covered = [anchors.parse(anchor) for anchor in _list(fields, "covers")]
    return page(checked_slug(stem.lower()), title, _unescape(body, _CONFLICT), covered, fields)


def checked_slug(slug: str) -> str:
    """Slugs and page names become file names, on every system."""
    if not re.fullmatch(SLUG, slug) or re.match(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", slug):
        raise Invalid("A slug or page name has up to 120 lower-case letters, digits, dots and dashes. Rename it.")
    return slug


def split_rejected(text: str) -> dict[str, str]:
    """From `option: reason`. A colon that no space follows, as in a URL, splits only where there is no other."""
    parts = re.split(r":\s|：", text, maxsplit=1)
    option, *reason = parts if len(parts) > 1 else re.split(r"(?<!:):(?![:/])", text, maxsplit=1)
    return {"option": option.strip(), "reason": "".join(reason).strip()}


def _parts(text: str) -> tuple[Item, str, str]:
    refuse_secrets(text, "It")
    if re.search(rf"(?m)^{_CONFLICT}$", text):
        raise Invalid("It holds git conflict markers. Resolve the conflict.")
    fields, body = frontmatter.split(text)
    title = _text(fields, "title")
    heading = re.match(r"\s*#[ \t\xa0]+(.+)", body)
    return fields, heading[1] if heading else title, body[heading.end() :] if heading else body


def _text(fields: Item, name: str) -> str:
    value = fields.pop(name, "")
    return ", ".join(value) if isinstance(value, list) else str(value)


def _list(fields: Item, name: str) -> list[str]:
    value = fields.pop(name, [])
    return [item for item in (value if isinstance(value, list) else [value]) if item]


def _date(text: str) -> str:
    if re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", text):
        return text
    from engrain import times

    return times.iso(times.parse(text, "Its `date`"))


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "\ufffd").split())


def _paragraphs(text: str) -> str:
    return text.replace("\0", "\ufffd").replace("\r\n", "\n").replace("\r", "\n").strip()


def _escape(text: str, structure: str) -> str:
    """Users' lines that look like the file's own structure get a backslash, as Markdown has it."""
    return re.sub(rf"(?im)^(?=\\*(?:{structure})$)", r"\\", text)


def _unescape(text: str, structure: str) -> str:
    return re.sub(rf"(?im)^\\(?=\\*(?:{structure})$)", "", text)


def _render_rejected(one: dict[str, str]) -> str:
    option = re.sub(r"([\\*])", r"\\\1", one["option"])
    return f"- **{option}**" + (f": {one['reason']}" if one["reason"] else "")


def _parse_rejected(text: str) -> list[dict[str, str]]:
    found = []
    for line in filter(None, map(_one_line, re.split(r"(?m)^[-*+][ \t]+", text))):
        if bold := re.fullmatch(r"\*\*((?:[^\\*]|\\.)+)\*\*:? ?(.*)", line):
            found.append({"option": re.sub(r"\\([\\*])", r"\1", bold[1]), "reason": bold[2]})
        else:
            found.append(split_rejected(line))
    return found
