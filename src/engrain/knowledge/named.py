"""Finding entities, projects and sessions by name, making them on first use, and linking records to them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from engrain.errors import Ambiguous, Invalid, NotFound
from engrain.knowledge.entity import Entity
from engrain.knowledge.item import Named
from engrain.knowledge.project import Project
from engrain.knowledge.session import Session
from engrain.search.context import NAME_FACET
from engrain.store.caller import Scope
from engrain.store.folders import id_in
from engrain.store.kinds import Kind
from engrain.store.labels import ABOUT, MENTIONED_IN, SUPERSEDES
from engrain.store.query import Query
from engrain.store.reader import Reader
from engrain.store.record import IMPLIED, Record
from engrain.store.writer import Writer

__all__ = ["Entity", "Named", "Project", "Session"]

MAX_NAMES = 20


def is_implied(record: Record) -> bool:
    return record.note == IMPLIED


def find_named(db: Reader, kind: type[Named], name: str) -> list[Record]:
    """Every record whose links count as links to this name."""
    return with_merged(db, resolve(db, kind, name))


def with_merged(db: Reader, found: list[Record]) -> list[Record]:
    """Adds the entities that were merged into these. Links that the merger could not see still end there."""
    links = db.links((record.id for record in found if record.kind == Entity.kind_name), (SUPERSEDES,))
    return [
        *found,
        *db.by_id((link.ends[1] for link in links), Query((Entity.kind_name,), validity="nearest")).values(),
    ]


def resolve(db: Reader, kind: type[Named], name: str) -> list[Record]:
    """What a name, a key or `#id` stands for, with the record to link to first.

    Saves that cannot see each other's records each make one of a name, and those are one thing. Namesakes that were
    created on purpose are refused.
    """
    query = Query((kind.kind_name,), validity="nearest")
    if (record_id := id_in(name)) and (found := db.find(replace(query, ids=(record_id,)))):
        return found
    found = db.find(query.where(NAME_FACET, kind.normal(name)), limit=20) or db.find(replace(query, keys=(name,)))
    found = [record for record in found if record.valid_to > db.now] or found
    found = [record for record in found if record.review == "approved" or not _approved_in(found, record.scope)]
    deliberate = [record for record in found if not is_implied(record)]
    if len({record.key for record in deliberate}) > 1:  # a record and its shared copy have one key
        ids = sorted(record.id for record in deliberate)
        choices = ", ".join(f"#{record_id}" for record_id in ids)
        raise Ambiguous(f"That name fits more than one {kind.kind_name}. Name it by id instead: {choices}.", ids=ids)
    return sorted(found, key=lambda record: (record.scope, is_implied(record), record.id))


def get_named(db: Reader, kind: type[Named], name: str) -> list[Record]:
    """Like `resolve`, for a name that must exist. A bare number is an id unless something has it as its name."""
    found = resolve(db, kind, name) or (resolve(db, kind, f"#{name}") if name.isdecimal() else [])
    if not found:
        raise NotFound(f"There is no {kind.kind_name} of that name. Search or list to find the right one.")
    return sorted(found, key=is_implied)


def _approved_in(found: list[Record], scope: Scope) -> bool:
    return any(record.review == "approved" and record.scope == scope for record in found)


def existing_for(db: Reader, kind: type[Named], name: str, scope: Scope) -> Record | None:
    """The record that a save in `scope` links to. Company knowledge never hangs on a personal record."""
    found = resolve(db, kind, name)
    return next((record for record in found if scope == "personal" or record.scope == "organization"), None)


def find_or_make(tx: Writer, kind: type[Named], name: str, scope: Scope, valid_from: int | None = None) -> Record:
    since = None if valid_from is None else min(valid_from, tx.now)
    return existing_for(tx, kind, name, scope) or tx.create(
        kind, kind.implied(name, since or tx.now), scope=scope, valid_from=since, note=IMPLIED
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
