"""How nodes and edges are shown."""

import json
from datetime import date

from engrain import times
from engrain.knowledge.graph import mapping
from engrain.store.reader import Reader
from engrain.store.record import Json, Record
from engrain.times import FOREVER, When


def shown(db: Reader, record: Record) -> Json:
    """A node, or an edge, which is a node with two ends."""
    result: Json = {"id": record.id, **content(record, record.data)}
    if record.source_id is not None:
        result |= {"source_id": record.source_id, "target_id": record.target_id}
    result["temporal"] = {
        **interval(record.valid_from, record.valid_to),
        "transaction_from": times.iso(record.tx_from),
        "transaction_to": times.iso_or_none(record.tx_to),
        "is_current": record.tx_to == FOREVER and record.holds_at(db.now),
    }
    if record.scope != "personal":
        result["scope"] = record.scope
    if record.review != "approved":
        result["review"] = record.review
    return result | provenance(db, record.note, record.author_id)


def content(record: Record, data: Json) -> Json:
    """The label and properties of one of the record's versions."""
    identity = (record.kind, record.label, data)
    return {"label": mapping.label_of(*identity), "properties": mapping.properties_of(*identity)}


def interval(valid_from: int, valid_to: int) -> Json:
    return {"valid_from": times.iso(valid_from), "valid_to": times.iso_or_none(valid_to)}


def provenance(db: Reader, note: Json, author_id: int) -> Json:
    if "provenance" not in note:
        return {}
    return {"provenance": {**note["provenance"], "principal": db.user_names([author_id]).get(author_id)}}


def echoed(**given: When | None) -> Json:
    """The times of a read, as they were given."""
    return {name: (when or "now") if not isinstance(when, date) else when.isoformat() for name, when in given.items()}


def same(one: object, other: object) -> bool:
    """As JSON values: `true` is not 1, and the order of keys means nothing."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)
