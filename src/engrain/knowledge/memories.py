"""Reading, changing and forgetting one memory."""

from engrain import times
from engrain.catalogue.context import Context
from engrain.catalogue.operation import operation
from engrain.errors import Forbidden, NotFound
from engrain.knowledge import views
from engrain.knowledge.fields import Importance, Limit, MemoryKind, Offset, Share, given
from engrain.knowledge.memory import Memory
from engrain.knowledge.memory_links import ID_ALIASES
from engrain.knowledge.memory_save import names_given
from engrain.knowledge.named import attach
from engrain.notice import NOTICE
from engrain.store import erasure
from engrain.store.folders import find_folder
from engrain.store.labels import ABOUT, MENTIONED_IN
from engrain.store.query import Query
from engrain.store.record import Json, Record
from engrain.store.writer import Writer
from engrain.times import When


@operation("memories", aliases=ID_ALIASES)
def memory_get(ctx: Context, id: int, as_of: When | None = None, known_at: When | None = None) -> Json:
    """Read one record in full, with its links.

    One that is no longer valid comes back marked `expired`. With `as_of` or `known_at`, it is read as it then stood.
    """
    valid, known = times.parse_optional(as_of, "`as_of`"), times.parse_optional(known_at, "`known_at`")
    with ctx.read() as db:
        if valid is None and known is None:
            return {**views.full(db, db.get(id)), "notice": NOTICE}
        record = db.first(Query(ids=(id,), as_of=valid, known_at=known))
        if record is None:
            raise NotFound(f"No record with id {id} was valid at that time. memory_history shows when one was.")
        return {**views.full(db, record, valid, known), "notice": NOTICE}


@operation("memories", writes=True, aliases={**ID_ALIASES, "projects": "project"})
def memory_update(
    ctx: Context,
    id: int,
    content: str | None = None,
    title: str | None = None,
    kind: MemoryKind | None = None,
    tags: list[str] | None = None,
    about: str | list[str] | None = None,
    folder: str | None = None,
    project: str | list[str] | None = None,
    session: str | None = None,
    context: str | None = None,
    keywords: list[str] | None = None,
    importance: Importance | None = None,
    confidence: Share | None = None,
    valid_from: When | None = None,
    valid_to: When | None = None,
    correct: bool = False,
    version: int | None = None,
) -> Json:
    """Change the given fields of a memory. The old text stays true for earlier dates.

    A list replaces the old one. An empty string clears `title`, `context`, `about`, `project`, `session` or `folder`.

    Args:
        correct: The old text was never true
        version: Refuse if it changed since
    """
    changes = given(content=content, kind=kind, tags=tags, context=context, keywords=keywords)
    changes |= given(importance=importance, confidence=confidence) | ({} if title is None else {"title": title or None})
    start, end = times.parse_optional(valid_from, "`valid_from`"), times.parse_optional(valid_to, "`valid_to`")
    with ctx.write() as tx:
        before = tx.get(id, Memory)
        record = tx.update(before, changes, valid_from=start, valid_to=end, correct=correct, version=version)
        if folder is not None:
            record = tx.move(record, find_folder(tx, folder) if folder else None)
        if start is not None:
            _reach_back(tx, before, start)
        attach(tx, record, names_given(about, project, session), record.valid_from if correct else start)
        return views.full(tx, record)


def _reach_back(tx: Writer, record: Record, start: int) -> None:
    """A memory that turns out to be older takes the links that it was saved with along, so filters still find it."""
    for link in tx.links([record.id], (ABOUT, MENTIONED_IN), validity="nearest"):
        if start < link.valid_from and link.created_at == record.created_at:
            tx.update(link, {}, valid_from=start, correct=True)


@operation("memories", aliases=ID_ALIASES)
def memory_history(ctx: Context, id: int, limit: Limit = 20, offset: Offset = 0) -> Json:
    """List a record's versions, oldest first, with when each was true and who wrote it."""
    with ctx.read() as db:
        versions = views.history(db, db.get(id, deleted=True))
    more = {"next_offset": offset + limit} if len(versions) > offset + limit else {}
    return {"id": id, "versions": versions[offset : offset + limit], **more, "notice": NOTICE}


@operation("memories", writes=True, destructive=True, aliases=ID_ALIASES)
def memory_forget(ctx: Context, id: int) -> Json:
    """Erase one of your personal items for good, with its history."""
    with ctx.write() as tx:
        record = tx.get(id, deleted=True)
        if record.scope != "personal":
            raise Forbidden("memory_forget erases only your personal items. Mark company knowledge obsolete instead.")
        erasure.erase(tx, [id])
    return erased(ctx, id)


def erased(ctx: Context, record_id: int) -> Json:
    return {"id": record_id, "status": "erased", "note": erasure_note(ctx)}


def erasure_note(ctx: Context) -> str:
    """What an erasure could not reach. Ask once its transaction has ended."""
    later = "" if ctx.scrubbed else " The file is busy or the disk is full, so its bytes go at the next start."
    return erasure.BEYOND_REACH + later
