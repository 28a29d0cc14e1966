"""Erasure, the only thing that destroys history."""

from collections.abc import Iterable

from sqlalchemy import or_, select, update

from engrain.store.query import facet_value
from engrain.store.reader import batches, key_hash
from engrain.store.tables import blobs, facets, passages, records, spans, versions
from engrain.store.writer import Writer

BEYOND_REACH = "Copies in git history, exports and backups that you made are beyond Engrain's reach."


def erase(tx: Writer, ids: Iterable[int]) -> int:
    """Destroy these records, their links and the proposals about them, leaving tombstones without content.

    This reads no content and checks no permission, so that an admin can erase what they may not see. The operation
    that calls it decides who may erase what. The store scrubs the file once the transaction has committed.
    """
    erased = 0
    for batch in batches(ids):
        here = (records.c.workspace_id == tx.caller.workspace_id, records.c.erased_at.is_(None))
        chosen = tx.execute(
            select(*records.c["id", "kind", "key", "scope"]).where(records.c.id.in_(batch), *here)
        ).all()
        doomed = [row.id for row in chosen]
        touching = or_(records.c.source_id.in_(doomed), records.c.target_id.in_(doomed))
        doomed += tx.execute(select(records.c.id).where(touching, *here)).scalars()
        for part in batches([*doomed, *_proposals_about(tx, doomed)]):
            _destroy(tx, part)
        for row in chosen:
            if row.key is not None and row.scope == "organization":
                tx.execute(update(records).where(records.c.id == row.id).values(erased_key=key_hash(row.kind, row.key)))
        erased += len(chosen)
    if erased:
        tx.counters["scrub_pending"] = True
    return erased


def _proposals_about(tx: Writer, ids: list[int]) -> list[int]:
    proposals = select(facets.c.record_id).join(records, records.c.id == facets.c.record_id)
    proposals = proposals.where(facets.c.field == "changes", records.c.kind.concat("") == "proposal")
    return [
        proposal_id
        for batch in batches(ids)
        for proposal_id in tx.execute(proposals.where(facets.c.value.in_(map(facet_value, batch)))).scalars()
    ]


def _destroy(tx: Writer, ids: tuple[int, ...]) -> None:
    passage_ids = tx.execute(select(passages.c.id).where(passages.c.record_id.in_(ids))).scalars().all()
    for batch in batches(passage_ids):
        tx.dialect.remove_passages(tx.connection, batch)
    for table in (passages, facets, blobs, spans, versions):
        tx.execute(table.delete().where(table.c.record_id.in_(ids)))
    tombstone = {"key": None, "label": None, "folder_id": None, "erased_at": tx.now, "changed_at": tx.now}
    tx.execute(update(records).where(records.c.id.in_(ids)).values(tombstone))
