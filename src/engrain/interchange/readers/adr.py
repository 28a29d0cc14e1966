"""A folder of architecture decision records, which go into the decision log."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from engrain import times
from engrain.errors import EngrainError, Invalid
from engrain.interchange.items import Found, Item, LeftOut, Options, Remark, digest, guarded, read_date
from engrain.interchange.readers import adr_markup
from engrain.interchange.readers.adr_text import Adr, looks_like_adr, parse
from engrain.interchange.readers.folders import base_of, is_markdown, read_note, shown, walk
from engrain.mirror.folder import find
from engrain.repo.git import Git
from engrain.repo.kinds import MAX_WHY
from engrain.repo.storing import slugify
from engrain.text import shorten

_MAX_LENGTH = 500_000
_UNREADABLE = (".doc", ".docx", ".odt", ".rtf", ".pdf", ".htm", ".html", ".org", ".txt")
_NUMBER = re.compile(r"(?:[a-z]{2,8}[-_ ]?)?(\d{1,8})(?!\d|-\d\d-\d\d)", re.IGNORECASE)
_DAY_IN_NAME = re.compile(r"((?:19|20)\d\d)-?([01]\d)-?([0-3]\d)(?!\d)")
_NOT_A_RECORD = re.compile(r"(?:readme|index|_index|toc|summary|(?:adr|madr|[\dxn]+|[-_ .])*template)", re.IGNORECASE)
_FILE_NAME = re.compile(r"[^\s()<>\[\]:`]+\.(?:md|adoc|rst)\b")
_GENERIC = re.compile(r"m?adrs?|docs?|documentation|arch(?:itecture)?|(?:architecture-)?decisions?(?:-records)?", re.I)


@dataclass(slots=True)
class _Known:
    """What the first pass keeps of each record."""

    source: str
    date: str
    supersedes: list[str]
    superseded_by: list[str]
    replaces: list[Path] = field(default_factory=list)


def is_numbered(file: Path) -> bool:
    return bool(_NUMBER.match(file.name) or _DAY_IN_NAME.match(file.name))


def may_be_record(file: Path) -> bool:
    readable = is_markdown(file) or (file.suffix.lower() in adr_markup.SUFFIXES and not file.name.startswith("."))
    if not readable or _NOT_A_RECORD.fullmatch(_known_as(file).stem):
        return False
    return _known_as(file) == file or reads_as_record(file)  # a numbered folder's README may be a mere index


def reads_as_record(file: Path) -> bool:
    with suppress(Invalid):
        return file.is_file() and looks_like_adr(_text(file))
    return False


def _text(file: Path) -> str:
    return adr_markup.as_markdown(read_note(file, _MAX_LENGTH), file.suffix.lower())


def _known_as(file: Path) -> Path:
    """A record with a folder of its own, as in `0007-use-nats/README.md`, goes by the folder's name."""
    has_folder = file.stem.lower() in ("readme", "index", "_index") and is_numbered(file.parent)
    return file.parent.with_name(file.parent.name + file.suffix) if has_folder else file


def _is_wanted(file: Path) -> bool:
    """Records in a format that cannot be read are wanted too, so that the report names them."""
    return may_be_record(file) or (is_numbered(file) and file.suffix.lower() in _UNREADABLE)


def read(path: Path, options: Options) -> Iterator[Found]:
    checkout = find(options.folder) if options.folder else None
    name = options.project or _collection_name(path)
    config = checkout.config() if checkout else {"project": slugify(name) or digest(name), "name": name}
    known: dict[Path, _Known] = {}
    for file in walk(path, _is_wanted):
        if isinstance(file, LeftOut):
            yield file
            continue
        try:
            adr = _parsed(file)
            source = _source(path, file, Path(checkout.root) if checkout else None)
            known[file] = _Known(source, adr.date, adr.supersedes, adr.superseded_by)
        except EngrainError as error:
            yield LeftOut(shown(path, file), error.message)
    yield from _connect(path, known)
    orders = {times.day_first_in(one.date) for one in known.values()} - {None}
    day_first = orders.pop() if len(orders) == 1 and options.dates is None else options.day_first
    placed = {"type": "entry", "repository": config["project"], "project_name": config["name"]}
    for file in _oldest_first(known):
        sources = {"source": known[file].source, "supersedes": [known[old].source for old in known[file].replaces]}
        yield from guarded(shown(path, file), _entry(shown(path, file), file, day_first, placed | sources))
    if known and not checkout:
        yield Remark(
            f"Filed under the project {name}. To add them to a repository's log, import there after `engrain init`."
        )


def _parsed(file: Path) -> Adr:
    if file.suffix.lower() in _UNREADABLE:
        raise Invalid("Records are read from Markdown, AsciiDoc and reStructuredText. Save it as a .md file.")
    text, stem = _text(file), _known_as(file).stem
    if not (is_numbered(file) or looks_like_adr(text)):
        raise Invalid("It has neither a number nor a Decision section. Import it with `--from markdown`.")
    return parse(text, re.sub(r"[-_]+", " ", _NUMBER.sub("", stem, count=1)).strip() or stem)


def _entry(where: str, file: Path, day_first: bool | None, placed: dict[str, object]) -> Iterator[Found]:
    adr = _parsed(file)
    named = _DAY_IN_NAME.match(_known_as(file).name)
    date = None
    try:
        if stated := adr.date or (named and "-".join(named.groups())):
            date = read_date(stated, "The date", day_first)
    except times.UnclearDate:
        raise  # an entry is never edited, so it waits for the answer
    except Invalid as error:
        yield LeftOut(f"{where}, its date", f"{error.message} The file's own date was used.")
    if adr.rejected is None:
        yield LeftOut(f"{where}, its options", "It does not show which was chosen, so none is marked as rejected.")
    if len(adr.why) > MAX_WHY:
        yield LeftOut(f"{where}, its end", f"An entry holds {MAX_WHY:,} characters. The rest stays in the file.")
    said = {
        "title": shorten(adr.title, 200),
        "why": adr.why[:MAX_WHY],
        "author": shorten(adr.author, 500),
        "date": _file_date(file) if date is None else date,
    }
    # A proposal that was turned down is something not to propose again.
    kind = "dead-end" if adr.status == "rejected" else "decision"
    yield Item(where, {**placed, **said, "kind": kind, "status": adr.status, "rejected": (adr.rejected or [])[:50]})


def _file_date(file: Path) -> int:
    """When git first saw it, since a clone's files are all as old as the clone."""
    added = Git(file.parent).text("log", "--follow", "--diff-filter=A", "--format=%at", "--", file.name).split()
    return int(added[-1]) * times.SECOND if added else file.stat().st_mtime_ns // 1000


def _collection_name(path: Path) -> str:
    return next((part for part in reversed(base_of(path).resolve().parts[1:]) if not _GENERIC.fullmatch(part)), "adr")


def _source(path: Path, file: Path, root: Path | None) -> str:
    whole = file.resolve()
    return whole.relative_to(root).as_posix() if root and whole.is_relative_to(root) else shown(path, file)


def _connect(path: Path, known: dict[Path, _Known]) -> Iterator[LeftOut]:
    """Either record may state that one supersedes the other."""
    places = {_known_as(file): file for file in reversed(known)}
    by_name = {(place.parent, place.stem.lower()): file for place, file in places.items()}
    by_number = {
        (place.parent, int(number[1])): file for place, file in places.items() if (number := _NUMBER.match(place.name))
    }
    for file, one in known.items():
        folder = _known_as(file).parent
        for text, is_newer in [
            *((text, True) for text in one.supersedes),
            *((text, False) for text in one.superseded_by),
        ]:
            names = [_known_as(Path(unquote(name))).stem.lower() for name in _FILE_NAME.findall(text)]
            others = [by_name[folder, name] for name in names if (folder, name) in by_name]
            bare = " ".join(names) or re.sub(r"\d{4}-\d\d-\d\d|\([^)]{12,}\)", "", text)
            numbers = re.findall(r"(?:^\W{0,3}|ADR\W{0,2}|#|, |and )(\d{1,8})\b", bare.strip(), re.IGNORECASE)
            others = others or [by_number[key] for number in numbers if (key := (folder, int(number))) in by_number]
            for new, old in ((file, other) if is_newer else (other, file) for other in others if other != file):
                if old not in known[new].replaces:
                    known[new].replaces.append(old)
            if not others:
                yield LeftOut(
                    f"{shown(path, file)}, its superseding", "The record that it names is not in this folder."
                )


def _oldest_first(known: dict[Path, _Known]) -> list[Path]:
    """By name, except that a record comes after those that it replaces."""
    ordered: dict[Path, None] = {}
    waiting, entered = list(reversed(known)), set()
    while waiting:
        if (file := waiting[-1]) in entered:  # a second visit, which also ends a circle of claims
            ordered.setdefault(waiting.pop())
        else:
            entered.add(file)
            waiting += [old for old in known[file].replaces if old not in entered]
    return list(ordered)
