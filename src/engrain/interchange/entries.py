"""The store's side of importing decision records. The log is append-only, so a changed file is a new entry."""

from engrain.errors import Precondition
from engrain.interchange.items import digest
from engrain.interchange.shapes import EntryItem
from engrain.repo.kinds import Entry
from engrain.repo.storing import item_of, new_item, store_item
from engrain.store import gate
from engrain.store.query import Query
from engrain.store.record import Json, Record
from engrain.store.writer import Writer

_COMPARED = ("title", "why", "status", "rejected")


def write_entry(tx: Writer, item: EntryItem) -> Json:
    said = item.model_dump(exclude={"repository", "project_name", "supersedes"})
    gate.check_text(item.model_dump())
    gate.validated(Entry, {**said, "repository": item.repository, "slug": "unnamed", "date": "now"})
    before = _latest(tx, item.repository, item.source)
    replaced = [before, *(_latest(tx, item.repository, source) for source in item.supersedes)]
    slugs = [old.data["slug"] for old in replaced if old]
    entry = new_item(**said, supersedes=slugs, suffix=digest(item.source, *slugs)[:6])
    if before and all(item_of(before)[name] == entry[name] for name in _COMPARED):
        return {"outcome": "duplicate", "kind": Entry.kind_name}
    outcome = store_item(tx, item.repository, entry, item.project_name)
    if outcome == "erased":
        raise Precondition("It was erased from this store, and stays erased.")
    if outcome == "duplicate":
        return {"outcome": outcome, "kind": Entry.kind_name}
    written = {"kind": Entry.kind_name, "entry": entry, "pending": outcome == "pending_review"}
    return {"outcome": "updated" if before else "created", **written}


def _latest(tx: Writer, repository: str, source: str) -> Record | None:
    return tx.first(
        Query((Entry.kind_name,), validity="nearest").where("source", source).where("repository", repository)
    )
