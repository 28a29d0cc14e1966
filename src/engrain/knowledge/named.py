"""Entities, projects and sessions: the kinds that a save refers to by name and makes on first use."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Annotated, ClassVar

from pydantic import StringConstraints

from engrain import words
from engrain.errors import Ambiguous, Invalid
from engrain.knowledge.fields import Name, Tags
from engrain.search.context import NAME_FACET
from engrain.store.caller import Scope
from engrain.store.kinds import Kind
from engrain.store.labels import ABOUT, MENTIONED_IN
from engrain.store.query import Query
from engrain.store.reader import Reader
from engrain.store.record import IMPLIED, Record
from engrain.store.writer import Writer

MAX_NAMES = 20


class Named(Kind):
    link_label: ClassVar[str] = ABOUT
    name: Name

    @classmethod
    def normal(cls, name: str) -> str:
        """The form in which this kind's names are compared."""
        return " ".join(name.split()).casefold()

    def names(self) -> list[str]:
        return [self.name]

    def heading(self) -> str:
        return self.name

    def facets(self) -> Iterator[tuple[str, object]]:
        yield from super().facets()
        yield from ((NAME_FACET, self.normal(name)) for name in self.names())


class Entity(Named):
    kind_name = "entity"
    aka: Tags = []

    @classmethod
    def normal(cls, name: str) -> str:
        return words.normal_name(name)

    def names(self) -> list[str]:
        return [self.name, *self.aka]


class Project(Named):
    kind_name = "project"
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class Session(Named):
    kind_name = "session"
    link_label = MENTIONED_IN


def is_implied(record: Record) -> bool:
    return record.note == IMPLIED


def find_named(db: Reader, kind: type[Named], name: str) -> list[Record]:
    """What a name, a key or `#id` stands for: nothing, one record, or a personal and a company twin.

    Saves in the two scopes can each make a record of one name, and those are one thing. Other namesakes are refused.
    """
    query = Query((kind.kind_name,), validity="nearest")
    if name.startswith("#") and name[1:].isdecimal() and len(name) < 18:
        found = db.find(replace(query, ids=(int(name[1:]),)))
        if found:
            return found
    found = db.find(query.where(NAME_FACET, kind.normal(name)), limit=20) or db.find(replace(query, keys=(name,)))
    found = [record for record in found if record.valid_to > db.now] or found
    found = [record for record in found if record.review == "approved" or not _approved_in(found, record.scope)]
    twins = len(found) == 2 and found[0].scope != found[1].scope and any(map(is_implied, found))
    if len(found) > 1 and not twins:
        ids = sorted(record.id for record in found)
        choices = ", ".join(f"#{record_id}" for record_id in ids)
        raise Ambiguous(f"That name fits more than one {kind.kind_name}. Name it by id instead: {choices}.", ids=ids)
    return found


def _approved_in(found: list[Record], scope: Scope) -> bool:
    return any(record.review == "approved" and record.scope == scope for record in found)


def existing_for(db: Reader, kind: type[Named], name: str, scope: Scope) -> Record | None:
    """The record that a save in `scope` links to. Company knowledge never hangs on a personal record."""
    found = sorted(find_named(db, kind, name), key=lambda record: record.scope)
    return next((record for record in found if scope == "personal" or record.scope == "organization"), None)


def find_or_make(tx: Writer, kind: type[Named], name: str, scope: Scope, valid_from: int | None = None) -> Record:
    since = None if valid_from is None else min(valid_from, tx.now)
    return existing_for(tx, kind, name, scope) or tx.create(
        kind, {"name": name}, scope=scope, valid_from=since, note=IMPLIED
    )


def attached(
    db: Reader, ids: Iterable[int], as_of: int | None = None, known_at: int | None = None
) -> dict[int, list[Record]]:
    """The entities, projects and sessions of each record."""
    links = db.links(
        ids, (ABOUT, MENTIONED_IN), known_at=known_at, as_of=as_of, validity="valid" if as_of else "nearest"
    )
    links = [link for link in links if as_of or link.valid_to > (known_at or db.now)]
    kinds = (Entity.kind_name, Project.kind_name, Session.kind_name)
    targets = db.by_id((link.ends[1] for link in links), Query(kinds, validity="nearest"))
    found: dict[int, list[Record]] = {}
    for link in links:
        if link.ends[1] in targets:
            found.setdefault(link.ends[0], []).append(targets[link.ends[1]])
    return found


def attach(
    tx: Writer,
    record: Record,
    names: Mapping[type[Named], list[str]],
    valid_from: int | None = None,
    *,
    new: bool = False,
) -> None:
    """Make the record's links to each given kind exactly these names. `new` says that it has no links yet."""
    for kind, wanted in names.items():
        if len(wanted) > MAX_NAMES:
            raise Invalid(f"A record names at most {MAX_NAMES} of each: entities, projects, sessions. Name fewer.")
        made = (find_or_make(tx, kind, name, record.scope, valid_from) for name in wanted)
        set_targets(tx, record, kind, made, kind.link_label, valid_from, new=new)


def set_targets(
    tx: Writer,
    record: Record,
    kind: type[Kind],
    targets: Iterable[Record],
    label: str,
    valid_from: int | None = None,
    *,
    new: bool = False,
) -> None:
    """Make the record's `label` links to records of `kind` exactly these."""
    wanted = {target.id: target for target in targets}
    if not new:
        links = tx.links([record.id], (label,), validity="nearest")
        of_kind = tx.by_id((link.ends[1] for link in links), Query((kind.kind_name,), validity="nearest"))
        for link in links:
            if link.ends[1] in of_kind and link.ends[1] not in wanted:
                tx.delete(link, valid_from)
    for target in wanted.values():
        (tx.add_link if new else tx.link)(record, label, target, valid_from=valid_from)
