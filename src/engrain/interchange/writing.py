"""The store's side of an import: items go through the gate, each by itself, and a repeat changes nothing."""

import base64
import binascii
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from engrain import times
from engrain.catalogue.context import Context
from engrain.catalogue.operation import OPERATIONS, operation
from engrain.errors import EngrainError, Invalid, NotFound
from engrain.interchange.items import digest
from engrain.knowledge.fields import given
from engrain.knowledge.memory import Memory
from engrain.knowledge.memory_save import Outcome, draft, memory_save, names_given, save
from engrain.knowledge.named import Named, attach, existing_for, find_or_make, is_implied
from engrain.store import gate
from engrain.store.caller import Scope
from engrain.store.kinds import KINDS, Kind, Link
from engrain.store.labels import RELATED_TO
from engrain.store.query import Query
from engrain.store.record import Json, Record
from engrain.store.writer import Writer
from engrain.validation import explain

MAX_BATCH = 200
_MAX_KEPT_ID = 10**9
_MARK = "imported"

Instant = Annotated[int, Field(ge=times.EARLIEST, le=times.LATEST)]
Batch = Annotated[list[dict[str, Any]], Field(max_length=MAX_BATCH)]
ShapeT = TypeVar("ShapeT", bound="Shape")


class Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)

    @classmethod
    def read(cls: type[ShapeT], body: object) -> ShapeT:
        try:
            return cls.model_validate(body)
        except ValidationError as error:
            raise explain(error) from None


class Ref(Shape):
    """Names a record without an id, so that a later batch or a second run finds the same one."""

    kind: str
    key: str | None = None
    name: str | None = None
    """For entities, projects and sessions that have no key in their source."""
    twin: tuple[str, str] | None = None
    """A title and the digest of a content. A record with both is this one, whatever its key."""


class Change(Shape):
    at: Instant
    data: Json


class RecordItem(Shape):
    ref: Ref
    data: Json
    earlier: list[Change] = []
    """What it held before `data`, oldest first, each with the time when that stopped being true."""
    created_at: Instant | None = None
    updated_at: Instant | None = None
    ended_at: Instant | None = None
    reason: str | None = None
    about: list[str] | None = None
    project: list[str] | None = None
    session: str | None = None
    part_of: tuple[str, Ref] | None = None
    """The label and target of a link that it cannot do without."""
    blobs: list[str] = []
    """In base64."""
    replaces: Ref | None = None
    """What the same source became when it was shorter or longer."""
    min_id: Annotated[int, Field(ge=1)] | None = None
    """It gets this id, if the store's sequence has not passed it."""


class LinkItem(Shape):
    source: Ref
    label: str
    target: Ref
    properties: Json = {}
    created_at: Instant | None = None


@operation("interchange", writes=True)
def import_items(ctx: Context, items: Batch, scope: Scope = "personal") -> Json:
    """Store one batch for `engrain import`. A bad item is reported and does not stop the rest."""
    gate.check_permission(ctx.caller, scope)
    return write_each(ctx, items, lambda tx, body: _write(tx, body, scope))


def write_each(ctx: Context, bodies: Iterable[Json], write: Callable[[Writer, Json], Json]) -> Json:
    results = []
    with ctx.write(embed=False) as tx:
        for body in bodies:
            try:
                with tx.attempt():
                    results.append(write(tx, body))
            except EngrainError as error:
                results.append({"outcome": "skipped", "why": error.message})
    if tx.new_passages:
        ctx.search.vectors.fill_in_background()
    return {"results": results}


def _write(tx: Writer, body: Json, scope: Scope) -> Json:
    proposed = len(tx.proposed)
    if body.get("type") == "memory":
        record, outcome = _write_memory(tx, body, scope)
    elif body.get("type") == "link":
        record, outcome = _write_link(tx, LinkItem.read(body), scope)
    else:
        record, outcome = _write_record(tx, RecordItem.read(body), scope)
    return {"outcome": outcome, "kind": record.kind, **({"pending": True} if len(tx.proposed) > proposed else {})}


def _write_memory(tx: Writer, body: Json, scope: Scope) -> tuple[Record, Outcome]:
    arguments = OPERATIONS[memory_save.__name__].arguments.read(body.get("arguments"))
    new = draft(**{"scope": scope, **arguments})
    if isinstance(properties := body.get("properties"), dict):
        data = {**properties, **new.data}
        new = replace(new, data=data, fields=gate.validated(Memory, data))
    return save(tx, new)


def _write_record(tx: Writer, item: RecordItem, scope: Scope) -> tuple[Record, Outcome]:
    mark = {_MARK: digest(gate.to_json([item.data, item.ended_at, item.about, item.project]))}
    known = _find(tx, item.ref, scope) or _implied_namesake(tx, item, scope)
    outcome: Outcome
    if known is None:
        record, outcome = _create(tx, item, scope, mark), "created"
    elif known.deleted_at is not None or _last_mark(tx, known) == mark or item.ref.key not in (None, known.key):
        return known, "duplicate"  # edits made here since the last import stay, unless the source changed too
    else:
        back = known.valid_to <= tx.now and (ending := tx.ending(known)) and ending.note.get(_MARK) == "replaced"
        record = tx.update(tx.restore(known) if back else known, item.data, note=mark)
        outcome = "duplicate" if record.version == known.version else "updated"
    for encoded in item.blobs:
        tx.put_blob(record, decode_blob(encoded))
    gate.check_text(given(about=item.about, project=item.project, session=item.session))
    attach(tx, record, names_given(item.about, item.project, item.session), item.created_at, new=known is None)
    if item.replaces and (old := _find(tx, item.replaces, scope)) and old.valid_to > tx.now:
        tx.end(old, note={_MARK: "replaced"})
    if item.ended_at is not None and record.valid_to > item.ended_at:
        record = tx.end(record, item.ended_at, note=given(reason=item.reason))
        outcome = "created" if known is None else "updated"
    if known is None and record.version > 1 and item.created_at:
        tx.set_columns(record, updated_at=item.updated_at or item.created_at)
    return record, outcome


def _create(tx: Writer, item: RecordItem, scope: Scope, mark: Json) -> Record:
    if item.min_id and item.min_id <= _MAX_KEPT_ID:
        tx.counters["last_id"] = max(tx.counters["last_id"], item.min_id - 1)
    start = item.created_at and min(item.created_at, tx.now)
    placed: Json = {"scope": scope, "key": item.ref.key, "valid_from": start, "note": mark}
    dates: Json = {"created_at": item.created_at, "updated_at": item.updated_at}
    record = _with_history(tx, item, {**placed, **dates}) or tx.create(_kind(item.ref), item.data, **placed, **dates)
    if item.part_of:
        tx.add_link(record, item.part_of[0], _get(tx, item.part_of[1], scope), valid_from=start, created_at=start)
    return record


def _with_history(tx: Writer, item: RecordItem, placed: Json) -> Record | None:
    """None if there is no history, or if the gate refuses some of it, as when a secret was edited out."""
    if not item.earlier:
        return None
    last_id = tx.counters["last_id"]
    try:
        with tx.attempt():
            record = tx.create(_kind(item.ref), item.earlier[0].data, **placed)
            for ended, data in zip(item.earlier, [*(one.data for one in item.earlier[1:]), item.data], strict=True):
                record = tx.update(record, data, valid_from=min(ended.at, tx.now), note=placed["note"])
    except EngrainError:
        tx.counters["last_id"] = last_id
        return None
    return record


def _write_link(tx: Writer, item: LinkItem, scope: Scope) -> tuple[Record, Outcome]:
    source, target = _get(tx, item.source, scope), _get(tx, item.target, scope)
    ever = Query((Link.kind_name,), labels=(item.label,), validity="nearest", deleted=True)
    for one, other in [(source, target), *([(target, source)] if item.label == RELATED_TO else [])]:
        if known := tx.first(replace(ever, sources=(one.id,), targets=(other.id,))):
            return known, "duplicate"
    if source.deleted_at or target.deleted_at:
        raise NotFound("One of the records that it links was deleted after an earlier import.")
    start = item.created_at and min(item.created_at, tx.now)
    return tx.add_link(source, item.label, target, item.properties, valid_from=start, created_at=start), "created"


def _kind(ref: Ref) -> type[Kind]:
    kind = KINDS.get(ref.kind)
    # Kinds outside `knowledge`, such as log entries, have operations that stamp and check what is written.
    if kind is None or kind.internal or not kind.__module__.startswith("engrain.knowledge."):
        raise Invalid("Records of this kind cannot be imported by your role. Ask an admin to restore the export.")
    return kind


def _find(tx: Writer, ref: Ref, scope: Scope) -> Record | None:
    kind = _kind(ref)
    query = Query((ref.kind,), scope=scope, validity="nearest", deleted=True)
    if ref.key is not None and (found := tx.first(replace(query, keys=(ref.key,)))):
        return found
    if ref.name is not None and issubclass(kind, Named):
        return existing_for(tx, kind, ref.name, scope)
    if ref.twin is not None:
        namesakes = tx.find(Query((ref.kind,), scope=scope).where("title", ref.twin[0]), limit=20, oldest_first=True)
        return next((one for one in namesakes if digest(one.data.get("content", "")) == ref.twin[1]), None)
    return None


def _get(tx: Writer, ref: Ref, scope: Scope) -> Record:
    kind = _kind(ref)
    if ref.name is not None and issubclass(kind, Named):
        return find_or_make(tx, kind, ref.name, scope)
    if (found := _find(tx, ref, scope)) is None:
        raise NotFound(f"The {ref.kind.replace('_', ' ')} that it refers to is missing, or was left out.")
    return found


def _implied_namesake(tx: Writer, item: RecordItem, scope: Scope) -> Record | None:
    """A project or entity that is only a name so far becomes the imported one, so the name stays unambiguous."""
    kind, name = _kind(item.ref), item.data.get("name")
    if not (issubclass(kind, Named) and isinstance(name, str) and item.ref.key) or tx.caller.needs_review:
        return None
    namesakes = tx.find(Query((kind.kind_name,), scope=scope).where("name", name), limit=20)
    gate.check_name(item.ref.key, "key")
    return next((tx.set_columns(one, key=item.ref.key) for one in namesakes if is_implied(one)), None)


def _last_mark(tx: Writer, record: Record) -> Json | None:
    if _MARK in record.note and record.number == record.version:
        return record.note
    marks = [step.note for step in tx.history(record) if _MARK in step.note]
    return marks[-1] if marks else None


def decode_blob(encoded: str) -> bytes:
    try:
        return base64.b64decode(encoded, validate=True)
    except (binascii.Error, ValueError):
        raise Invalid("A file's bytes are not valid base64. Export it again.") from None
