"""Creating, reading, changing and deleting, written once for every kind of item."""

from collections.abc import Callable, Mapping
from typing import Any

from engrain.catalogue.context import Context
from engrain.knowledge import provenance, shapes
from engrain.knowledge.fields import listed
from engrain.knowledge.item import Item, Named
from engrain.knowledge.named import set_targets
from engrain.knowledge.project import Project
from engrain.search.context import NAME_FACET
from engrain.store.caller import Scope
from engrain.store.kinds import Kind
from engrain.store.labels import ABOUT
from engrain.store.query import Query
from engrain.store.reader import Reader
from engrain.store.record import Json, Record
from engrain.store.writer import Writer

Cascade = Callable[[Writer, Record], None]
Projects = int | list[int] | None
_CASCADES: list[tuple[str, Cascade]] = []
_MAX_TWINS_SHOWN = 10


def create(
    tx: Writer, kind: type[Kind], data: Mapping[str, Any], scope: Scope, projects: Projects = None, **placed: Any
) -> Record:
    """Values of None are left out. `placed` goes to `Writer.create`."""
    record = tx.create(kind, provenance.on_create(data), scope=scope, **placed)
    link_ids(tx, record, ABOUT, Project, projects, new=True)
    return record


def update(
    tx: Writer, kind: type[Kind], record_id: int, changes: Mapping[str, Any], projects: Projects = None
) -> Record:
    record = tx.update(tx.get(record_id, kind), provenance.on_update(changes))
    link_ids(tx, record, ABOUT, Project, projects)
    return record


def link_ids(tx: Writer, record: Record, label: str, kind: type[Kind], ids: Projects, *, new: bool = False) -> None:
    """Make the record's `label` links to `kind` exactly these, which must exist. None leaves them as they are."""
    if ids is not None:
        set_targets(tx, record, kind, [tx.get(target_id, kind) for target_id in listed(ids)], label, new=new)


def unlink(tx: Writer, source_id: int, label: str, target_id: int, kinds: tuple[type[Kind], type[Kind]]) -> bool:
    """Whether there was such a link between records of these kinds."""
    if not (find(tx, kinds[0], source_id) and find(tx, kinds[1], target_id)):
        return False
    links = tx.find(Query(("link",), labels=(label,), sources=(source_id,), targets=(target_id,)))
    for link in links:
        tx.delete(link)
    return bool(links)


def find(db: Reader, kind: type[Kind], record_id: int) -> Record | None:
    return db.first(Query((kind.kind_name,), ids=(record_id,), validity="nearest"))


def get(ctx: Context, kind: type[Item], record_id: int) -> Json:
    with ctx.read() as db:
        return shapes.full(db, db.get(record_id, kind))


def before_delete(kind: type[Kind]) -> Callable[[Cascade], Cascade]:
    """Run the function before `remove` deletes a record of this kind, to delete what depends on it."""

    def register(cascade: Cascade) -> Cascade:
        _CASCADES.append((kind.kind_name, cascade))
        return cascade

    return register


def remove(tx: Writer, record: Record, at: int | None = None) -> Record:
    """Delete a record with its links and its dependents. Their history stays."""
    for kind_name, cascade in _CASCADES:
        if kind_name == record.kind:
            cascade(tx, record)
    return tx.delete(record, at)


def delete(ctx: Context, kind: type[Kind], record_id: int, id_field: str = "deleted_id") -> Json:
    """An id that does not exist is no refusal: `success` is false."""
    with ctx.write() as tx:
        record = find(tx, kind, record_id)
        if record:
            remove(tx, record)
    return {"success": record is not None, id_field: record_id}


def twins(db: Reader, kind: type[Named], record: Record) -> Json:
    """Names the other records that go by a new record's name, if there are any."""
    same = Query((kind.kind_name,)).where(NAME_FACET, kind.normal(record.data["name"]))
    ids = [twin.id for twin in db.find(same, limit=_MAX_TWINS_SHOWN + 1) if twin.id != record.id]
    warning = f"Another {kind.kind_name} has this name. To refer to one of them, write its id, such as #{record.id}."
    return {"twin_ids": ids, "warning": warning} if ids else {}
