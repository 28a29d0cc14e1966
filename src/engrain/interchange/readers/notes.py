"""A folder of Markdown notes, such as an Obsidian vault or a basic-memory project."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from engrain.errors import Invalid
from engrain.interchange import items
from engrain.interchange.items import Found, LeftOut, Options, Remark, digest, guarded, read_date
from engrain.interchange.readers import texts
from engrain.interchange.readers.folders import MARKDOWN, is_markdown, read_note, shown, split_front_matter, walk
from engrain.knowledge.fields import given, listed
from engrain.store.labels import RELATED_TO
from engrain.store.record import Json
from engrain.text import shorten

_CODE = re.compile(r"^ {0,3}(`{3,}|~{3,})(?s:.*?)(?:^ {0,3}\1|\Z)|`[^`\n]{1,500}`", re.MULTILINE)
_WIKI_LINK = re.compile(
    r"(?:^[ \t]{0,20}[-*+] (?P<label>[^\W\d]\w{0,59}) )?\[\[(?P<target>[^\[\]|#^\n]{0,300})[^\[\]\n]{0,300}\]\]"
    r"|\]\(<?(?P<file>[^()<>:#\n]{1,300}\.md)(?:#[^()\n]{0,200})?>?\)",
    re.MULTILINE,
)
_HASHTAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]{0,99})")
_HEADING = re.compile(r"# +(\S.{0,300})")
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|bmp|pdf|mp[34]|wav|webm|mov|canvas|base)$", re.IGNORECASE)
_COLOUR = re.compile(r"(?=.*\d)[0-9a-fA-F]{3,8}")

Describe = Callable[[Json], Json]
"""Takes what one tool puts in its front matter out of it, and returns that as a memory's fields."""


def read(path: Path, options: Options) -> Iterator[Found]:
    yield from read_notes(path, walk(path, is_markdown), options)
    if others := sum(1 for _ in walk(path, lambda file: not is_markdown(file) and file.name[0] != ".")) * path.is_dir():
        yield Remark(f"Files that are not Markdown, such as attachments, were not imported: {others:,}.")


def read_notes(
    root: Path, files: Iterator[Path | LeftOut], options: Options, describe: Describe = lambda _: {}
) -> Iterator[Found]:
    """Two passes, so that only the notes' names are held: first the notes, then the links between them."""
    vault = _Vault(root, options, describe)
    for file in files:
        yield from [file] if isinstance(file, LeftOut) else guarded(shown(root, file), vault.note(file))
    for file in vault.refs:
        yield from guarded(shown(root, file), vault.links(file))


class _Vault:
    def __init__(self, root: Path, options: Options, describe: Describe) -> None:
        self.root, self.options, self.describe = root, options, describe
        self.refs: dict[Path, Json] = {}
        self.by_path: dict[str, Path] = {}
        self.by_name: dict[str, Path] = {}

    def note(self, file: Path) -> Iterator[Found]:
        where = shown(self.root, file)
        keys, body = split_front_matter(read_note(file))
        if not ((body := body.strip()) or keys):
            raise Invalid("It is empty.")
        data = {"kind": "note", **self.describe(keys)}
        heading = _HEADING.match(body)
        title = str(keys.pop("title", None) or data.get("title") or (heading[1].rstrip("# ") if heading else file.stem))
        if str(keys.get("kind")).lower() in texts.MEMORY_KINDS:
            data["kind"] = keys.pop("kind").lower()
        dates, unread = self._take_dates(keys)
        yield from (LeftOut(f"{where}, its date", f"{why} The note itself came in.") for why in unread)
        tags = [*data.pop("tags", []), *texts.tags_in(keys.pop("tags", None) or keys.pop("tag", None), r"[,\s]+")]
        tags += [tag for tag in _HASHTAG.findall(_CODE.sub("", body)) if not _COLOUR.fullmatch(tag)]
        aliases = texts.tags_in(keys.pop("aliases", None) or keys.pop("alias", None))
        data |= {"title": shorten(title, texts.MAX_TITLE) or file.stem, "content": body or data.get("context") or title}
        data |= {**texts.fitted("tags", tags), **texts.fitted("keywords", aliases), **texts.properties(keys)}
        # The key follows the file through edits. The twin finds an unchanged note again after the folder has moved.
        ref = {"key": f"note:{digest(str(file.resolve()))}", "twin": [data["title"], digest(data["content"])]}
        self.refs[file] = {**ref, "kind": texts.kind_for(data["content"])}
        self.by_path[_normal(where)] = file
        for name in (file.stem, title, *aliases, str(keys.get("permalink") or "")):
            self.by_name.setdefault(_normal(name), file)
        project = listed(self.options.project) or None
        yield from texts.keyed(where, ref, {**data, "source_files": [where]}, project=project, **dates)

    def _take_dates(self, keys: Json) -> tuple[Json, list[str]]:
        """The dates, and why any could not be read. Those stay in `keys`."""
        dates, unread = {}, []
        for field, names in {"created_at": ("created", "date"), "updated_at": ("modified", "updated")}.items():
            if name := next((name for name in names if keys.get(name)), None):
                try:
                    dates[field] = read_date(keys[name], f"`{name}`", self.options.day_first)
                    del keys[name]
                except Invalid as error:
                    unread.append(error.message)
        return given({"created_at": dates.get("updated_at"), **dates}), unread

    def links(self, file: Path) -> Iterator[Found]:
        where, seen = shown(self.root, file), set()
        for found in _WIKI_LINK.finditer(_CODE.sub("", read_note(file))):
            name = (found["target"] or unquote(found["file"] or "")).strip().rstrip("\\")
            target = self._resolve(where, name) if name else file
            for label in dict.fromkeys((RELATED_TO, found["label"] or RELATED_TO)):
                if target == file or (target or name, label) in seen or (not target and label != RELATED_TO):
                    continue
                seen.add((target or name, label))
                place = f"{where}, link {len(seen)}"
                if target:
                    yield items.link(place, self.refs[file], label, self.refs[target])
                elif found["target"] and not _ATTACHMENT.search(name):
                    yield LeftOut(place, f"No note is called {texts.quoted(name)}. The link stays as text.")

    def _resolve(self, where: str, name: str) -> Path | None:
        beside = _normal(posixpath.normpath(posixpath.join(posixpath.dirname(where), name)))
        wanted = _normal(name)
        by_path = self.by_path.get(beside) or self.by_path.get(wanted.lstrip("/"))
        return by_path or self.by_name.get(wanted) or self.by_name.get(wanted.rpartition("/")[2] or wanted)


def _normal(name: str) -> str:
    """Permalinks spell a title with hyphens, and macOS stores accents apart from their letters."""
    stem, suffix = posixpath.splitext(name)
    return re.sub(
        r"[\s_-]+", "-", unicodedata.normalize("NFC", stem if suffix.lower() in MARKDOWN else name).casefold()
    )
