"""The store's side of an import: items go through the gate, each by itself, and a repeat changes nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from engrain.catalogue.context import Context
from engrain.catalogue.operation import OPERATIONS, operation
from engrain.errors import EngrainError
from engrain.interchange.bulk import BulkSaver
from engrain.interchange.entries import write_entry
from engrain.interchange.items import MAX_BATCH
from engrain.interchange.records import write_link, write_record
from engrain.interchange.shapes import EntryItem, LinkItem, RecordItem
from engrain.knowledge.memory import Memory
from engrain.knowledge.memory_save import Draft, draft, memory_save, save
from engrain.store import gate
from engrain.store.caller import Scope
from engrain.store.record import Json
from engrain.store.writer import Writer

Batch = Annotated[list[dict[str, Any]], Field(max_length=MAX_BATCH)]


@operation("interchange", writes=True, people_only=True)
def import_items(ctx: Context, items: Batch, scope: Scope = "personal") -> Json:
    """Store one batch for `engrain import`. A bad item is reported and does not stop the rest."""
    drafts = [_draft(body, scope) if body.get("type") == "memory" else None for body in items]
    results = []
    with batch(ctx) as tx:
        bulk = BulkSaver(tx, (new for new in drafts if isinstance(new, Draft)))
        for body, new in zip(items, drafts, strict=True):
            if isinstance(new, EngrainError):
                results.append(_skipped(new))
            elif new and bulk.try_save(new):
                results.append({"outcome": "created", "kind": Memory.kind_name})
            else:
                bulk.flush()
                results.append(attempted(tx, partial(_write, tx, new or body, scope)))
        bulk.flush()
    return {"results": results}


@contextmanager
def batch(ctx: Context) -> Iterator[Writer]:
    """One transaction, whose texts are embedded while the next is written."""
    with ctx.write(embed=False) as tx:
        yield tx
    if tx.new_passages:
        ctx.search.vectors.fill_in_background()


def attempted(tx: Writer, write: Callable[[], Json]) -> Json:
    try:
        with tx.attempt():
            return write()
    except EngrainError as error:
        return _skipped(error)


def _skipped(error: EngrainError) -> Json:
    return {"outcome": "skipped", "why": error.message}


def _draft(body: Json, scope: Scope) -> Draft | EngrainError:
    try:
        new = draft(**{"scope": scope, **OPERATIONS[memory_save.__name__].arguments.read(body.get("arguments"))})
        if new.key:
            gate.check_name(new.key, "key")
        if isinstance(properties := body.get("properties"), dict):
            data = {**properties, **new.data}
            return replace(new, data=data, fields=gate.validated(Memory, data))
    except EngrainError as error:
        return error
    return new


def _write(tx: Writer, item: Draft | Json, scope: Scope) -> Json:
    proposed = len(tx.proposed)
    if isinstance(item, Draft):
        record, outcome = save(tx, item)
    elif item.get("type") == "entry":
        return write_entry(tx, EntryItem.read(item))
    elif item.get("type") == "link":
        record, outcome = write_link(tx, LinkItem.read(item), scope)
    else:
        record, outcome = write_record(tx, RecordItem.read(item), scope)
    return {"outcome": outcome, "kind": record.kind, **({"pending": True} if len(tx.proposed) > proposed else {})}
