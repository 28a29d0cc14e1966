"""Writes, in one transaction, on behalf of one caller. Everything that is stored comes through here."""

import hashlib
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, Table, insert, select, update

from engrain.errors import Conflict, EngrainError, Invalid, Precondition
from engrain.store import gate, indexing, timeline
from engrain.store.caller import Caller, Scope
from engrain.store.kinds import KINDS, Kind, Link, Proposal, fields_of
from engrain.store.query import Query
from engrain.store.reader import Reader, any_kind
from engrain.store.record import IMPLIED, Action, Json, Record, Review, Span
from engrain.store.tables import blobs, clock, facets, passages, records, spans, versions
from engrain.times import FOREVER

if TYPE_CHECKING:
    from engrain.store.dialect import Dialect

_KEY_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
_INSERTS = {table: insert(table) for table in (records, versions, spans, facets, passages, blobs)}
_SET_CLOCK = update(clock)


def random_key(length: int = 16) -> str:
    return "".join(secrets.choice(_KEY_LETTERS) for _ in range(length))


class Writer(Reader):
    """Methods take records that were read in this transaction, which proves that the caller may see them.

    Where a change needs review, it is noted in `proposed` and the record comes back as it was.
    """

    def __init__(self, connection: Connection, dialect: "Dialect", caller: Caller, state: Row[Any]) -> None:
        super().__init__(connection, dialect, caller, state)
        self.now = max(self.now, state.tx + 1)
        """This transaction's time, which is later than every earlier one."""
        self.counters: Json = {name: getattr(state, name) for name in ("last_id", "last_passage_id")}
        self.proposed: list[Json] = []
        self.new_passages: list[int] = []

    def next_id(self) -> int:
        self.counters["last_id"] += 1
        next_id: int = self.counters["last_id"]
        return next_id

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A part of the transaction that is undone by itself if it raises, so that the rest can go on."""
        proposed, new_passages = len(self.proposed), len(self.new_passages)
        self.connection.exec_driver_sql("SAVEPOINT attempt")
        try:
            yield
        except EngrainError:
            self.connection.exec_driver_sql("ROLLBACK TO attempt")
            self.connection.exec_driver_sql("RELEASE attempt")
            del self.proposed[proposed:], self.new_passages[new_passages:]
            raise
        self.connection.exec_driver_sql("RELEASE attempt")

    def create(
        self,
        kind: type[Kind],
        data: Mapping[str, object],
        *,
        scope: Scope = "personal",
        key: str | None = None,
        label: str | None = None,
        folder_id: int | None = None,
        valid_from: int | None = None,
        valid_to: int | None = None,
        note: Json | None = None,
        created_at: int | None = None,
        updated_at: int | None = None,
    ) -> Record:
        """Add a record. Importers pass `created_at` and `updated_at` to keep a record's dates."""
        gate.check_permission(self.caller, scope)
        fields = gate.validated(kind, data)
        pending = scope == "organization" and self.caller.needs_review and kind.reviewed
        if key is not None:
            gate.check_name(key, "key")
            self._check_key_is_free(kind, key, scope, pending)
        self._check_folder(kind, scope, folder_id)
        self._check_rules(fields, scope, None)
        if scope == "personal" and note != IMPLIED:
            gate.check_quota(self)
        identity = {"key": key or random_key(), "label": label, "scope": scope, "folder_id": folder_id}
        dates = {"created_at": created_at or self.now, "updated_at": updated_at or created_at or self.now}
        return self._insert(fields, {**identity, **dates}, pending, valid_from, valid_to, note)

    def add_link(
        self,
        source: Record,
        label: str,
        target: Record,
        properties: Mapping[str, object] | None = None,
        *,
        valid_from: int | None = None,
        note: Json | None = None,
        created_at: int | None = None,
    ) -> Record:
        """Add a link, even beside an equal one. It is personal if either end is."""
        scope: Scope = "personal" if "personal" in (source.scope, target.scope) else "organization"
        gate.check_permission(self.caller, scope)
        fields = gate.validated(Link, properties or {})
        for kind in {source.kind, target.kind}:
            KINDS[kind].check_link(self, source, label, target, adding=True)
        pending = scope == "organization" and self.caller.needs_review and KINDS[source.kind].reviewed
        identity = {"label": label, "source_id": source.id, "target_id": target.id, "scope": scope}
        dates = dict.fromkeys(("created_at", "updated_at"), created_at or self.now)
        return self._insert(fields, {**identity, **dates}, pending, valid_from, None, note)

    def link(
        self,
        source: Record,
        label: str,
        target: Record,
        properties: Mapping[str, object] | None = None,
        *,
        valid_from: int | None = None,
    ) -> Record:
        """The link between two records: the one that exists, reaching back to `valid_from`, or a new one."""
        between = Query((Link.kind_name,), labels=(label,), sources=(source.id,), targets=(target.id,))
        candidates = self.find(replace(between, validity="nearest"))
        existing = next((link for link in candidates if link.valid_to > self.now), None)
        if existing is None:
            return self.add_link(source, label, target, properties, valid_from=valid_from)
        if valid_from is not None and valid_from < existing.valid_from:
            return self.update(existing, {}, valid_from=valid_from, correct=True)
        return existing

    def update(
        self,
        record: Record,
        changes: Mapping[str, object],
        *,
        valid_from: int | None = None,
        valid_to: int | None = None,
        correct: bool = False,
        version: int | None = None,
        note: Json | None = None,
    ) -> Record:
        """Merge `changes` into the record, from `valid_from` until its next later change.

        `correct` replaces the current version over its whole interval, whose start `valid_from` may move. So does
        an undated update of a record that has ended or not begun. `valid_to` moves the record's end.
        """
        record = self._writable(record, version)
        kind = KINDS[record.kind]
        if kind.append_only:
            raise Precondition(f"A {record.kind} is never edited. Write a new one that supersedes it.")
        held = self._timeline(record)
        start = self.now if valid_from is None else valid_from
        base = timeline.nearest(held, self.now if correct else start)
        ends_before_start = valid_from is None and valid_to is not None and valid_to <= start
        correct = correct or ends_before_start or (valid_from is None and not record.holds_at(start))
        old = record if base.number == record.number else self._version_at(record, base)
        fields = gate.validated(kind, {**old.data, **changes})
        gate.check_text(note or {})

        if correct:
            interval = (base.valid_from if valid_from is None else valid_from, base.valid_to)
            held_elsewhere = [span for span in held if span != base]
        else:
            interval, held_elsewhere = (start, timeline.next_change(held, start)), held
        if valid_to is not None and (valid_from is not None or ends_before_start):
            gate.check_interval(interval[0], valid_to)
        if valid_from is not None and interval[0] >= interval[1]:
            gate.check_interval(interval[0], valid_to or interval[1])
            interval = (interval[0], valid_to or interval[1])
        inside = base.valid_from <= interval[0] and interval[1] <= base.valid_to
        same_times = (interval == base[:2] if correct else inside) and valid_to in (None, held[-1].valid_to)
        if same_times and gate.to_json(fields.stored()) == gate.to_json(old.data):
            return record

        self._check_rules(fields, record.scope, old)
        arguments = {"valid_from": valid_from, "valid_to": valid_to, "correct": correct, "note": note}
        if self._held_for_review(record, "update", changes=dict(changes), **arguments):
            return record
        number = record.version + 1
        same_text = old.note != IMPLIED and indexing.searched_text(fields) == indexing.searched_text(fields_of(old))
        new = timeline.overwrite(held_elsewhere, Span(*interval, number, base.text_number if same_text else number))
        self._write_version(record.id, number, "correct" if correct else "update", fields, note, index=not same_text)
        new = new if valid_to is None else timeline.move_end(new, valid_to)
        return self._set_timeline(record, held, new, implied=note == IMPLIED)

    def end(self, record: Record, at: int | None = None, *, note: Json | None = None) -> Record:
        """End the record's validity. It stays readable by id and as of earlier times."""
        return self._close(record, "end", at, note)

    def delete(self, record: Record, at: int | None = None, *, note: Json | None = None) -> Record:
        """End the record and its links, and take it out of reads by id. Its history stays."""
        if KINDS[record.kind].append_only:
            raise Precondition(f"A {record.kind} is never deleted. Write a new one that supersedes it.")
        return self._close(record, "delete", at, note)

    def restore(self, record: Record, at: int | None = None) -> Record:
        """Make an ended or deleted record valid again."""
        record = self._writable(record)
        held = self._timeline(record)
        if held[-1].valid_to == FOREVER or KINDS[record.kind].append_only:
            raise Precondition(f"Record {record.id} is not obsolete, or is of a kind that cannot be restored.")
        self._check_rules(fields_of(record), record.scope, record)
        if record.scope == "personal" and record.key and record.deleted_at is not None:
            gate.check_quota(self)
        if self._held_for_review(record, "restore", at=at):
            return record
        start = self.now if at is None else at
        self._write_version(record.id, record.version + 1, "restore", None, None)
        if held[-1].valid_to >= start:
            new = timeline.move_end(held, FOREVER)
        else:
            new = timeline.overwrite(held, held[-1]._replace(valid_from=start, valid_to=FOREVER))
        return self._set_timeline(record, held, new, deleted_at=None)

    def move(self, record: Record, folder_id: int | None) -> Record:
        """File the record in a folder, or in none."""
        record = self._writable(record)
        self._check_folder(KINDS[record.kind], record.scope, folder_id)
        if folder_id == record.folder_id or self._held_for_review(record, "move", folder_id=folder_id):
            return record
        return self.set_columns(record, folder_id=folder_id)

    def put_blob(self, record: Record, data: bytes) -> str:
        """Keep bytes with a record, once however many versions name them. Returns their digest."""
        gate.check_permission(self.caller, record.scope)
        digest = hashlib.sha256(data).hexdigest()
        known = select(blobs.c.digest).where(blobs.c.record_id == record.id, blobs.c.digest == digest)
        if self.execute(known).first() is None:
            self.insert_rows(blobs, [{"record_id": record.id, "digest": digest, "data": data}])
        return digest

    def set_columns(self, record: Record, **values: Any) -> Record:
        """Change the record's own row, which has no history. The caller of this method answers for permission."""
        self.execute(update(records).where(records.c.id == record.id).values(changed_at=self.now, **values))
        return replace(record, **{name: value for name, value in values.items() if hasattr(record, name)})

    def file_proposal(self, operation: str) -> Record | None:
        """Turn what this transaction left for review into one proposal."""
        if not self.proposed:
            return None
        fields = Proposal(operation=operation, changes=self.proposed)
        identity = {"scope": "organization", "key": random_key(), "created_at": self.now, "updated_at": self.now}
        proposal = self._insert(fields, identity, True, None, None, None)
        self.proposed = []
        return proposal

    def index(self, fields: Kind, record_id: int, number: int, *, text: bool = True) -> None:
        self.insert_rows(facets, indexing.facet_rows(fields, record_id, number))
        rows = list(indexing.passage_rows(fields, record_id, number)) if text else []
        for row in rows:
            row["id"] = self.counters["last_passage_id"] = self.counters["last_passage_id"] + 1
            self.new_passages.append(row["id"])
        if rows:
            self.insert_rows(passages, rows)
            self.dialect.add_keywords(self.connection, rows)

    def insert_rows(self, table: Table, rows: list[Json]) -> None:
        if rows:
            self.connection.execute(_INSERTS[table] if table in _INSERTS else insert(table), rows)

    def finish(self) -> None:
        self.connection.execute(_SET_CLOCK, {"tx": self.now, **self.counters})

    def _insert(
        self, fields: Kind, row: Json, pending: bool, valid_from: int | None, valid_to: int | None, note: Json | None
    ) -> Record:
        if row.get("label") is not None:
            gate.check_name(row["label"], "label")
        gate.check_text(note or {})
        end = FOREVER if valid_to is None else valid_to
        if valid_from is not None:
            gate.check_interval(valid_from, end)
        # Something saved as already over, with no start, is only known to have held just before its end.
        span = Span(min(self.now, end - 1) if valid_from is None else valid_from, end, 1, 1)
        review: Review = "pending" if pending else "approved"
        row = {**dict.fromkeys(("key", "label", "source_id", "target_id", "folder_id", "deleted_at")), **row}
        row |= {"id": self.next_id(), "kind": fields.kind_name, "owner_id": self.caller.user_id, "review": review}
        row["version"] = 1
        key_owner_id = self._key_owner(row["scope"], pending)
        placed = {"workspace_id": self.caller.workspace_id, "key_owner_id": key_owner_id, "changed_at": self.now}
        self.insert_rows(records, [{**row, **placed, "implied": note == IMPLIED}])
        self._write_version(row["id"], 1, "create", fields, note)
        believed: Json = {"tx_from": self.now, "tx_to": FOREVER, **span._asdict()}
        self.insert_rows(spans, [{"record_id": row["id"], **believed}])
        if pending and not isinstance(fields, Proposal):
            self.proposed.append({"action": "create", "id": row["id"], "arguments": {}})
        written: Json = {"author_id": self.caller.user_id, "client": self.caller.client, "note": note or {}}
        return Record(**row, **believed, **written, data=fields.stored())

    def _write_version(
        self, record_id: int, number: int, action: Action, fields: Kind | None, note: Json | None, index: bool = True
    ) -> None:
        row: Json = {"record_id": record_id, "number": number, "action": action, "recorded_at": self.now}
        row |= {"author_id": self.caller.user_id, "client": self.caller.client}
        row |= {"note": gate.to_json(note) if note else None, "data": fields and gate.to_json(fields.stored())}
        self.insert_rows(versions, [row])
        if fields is not None:
            self.index(fields, record_id, number, text=index and note != IMPLIED)

    def _close(self, record: Record, action: Action, at: int | None, note: Json | None) -> Record:
        record = self._writable(record)
        gate.check_text(note or {})
        if record.kind == Link.kind_name:
            source, target = (self.get(end, deleted=True) for end in record.ends)
            for kind in {source.kind, target.kind}:
                KINDS[kind].check_link(self, source, record.label or "", target, adding=False)
        if self._held_for_review(record, action, at=at, note=note):
            return record
        instant = self.now if at is None else at
        if action == "delete":
            for link in self.links([record.id], direction="both", validity="nearest"):
                self._end_timeline(link, "delete", instant, None)
        return self._end_timeline(record, action, instant, note)

    def _end_timeline(self, record: Record, action: Action, instant: int, note: Json | None) -> Record:
        held = self._timeline(record)
        self._write_version(record.id, record.version + 1, action, None, note)
        marks = {"deleted_at": self.now} if action == "delete" else {}
        return self._set_timeline(record, held, timeline.end(held, instant), **marks)

    def _timeline(self, record: Record) -> timeline.Timeline:
        statement = select(*spans.c[Span._fields]).where(spans.c.record_id == record.id, spans.c.tx_to == FOREVER)
        return [Span(*row) for row in self.execute(statement.order_by(spans.c.valid_from))]

    def _set_timeline(self, record: Record, old: timeline.Timeline, new: timeline.Timeline, **values: Any) -> Record:
        starts = [span.valid_from for span in old if span not in new]
        gone = (spans.c.record_id == record.id, spans.c.tx_to == FOREVER, spans.c.valid_from.in_(starts))
        # A span from this same transaction was never believed at any instant.
        self.execute(spans.delete().where(*gone, spans.c.tx_from == self.now))
        self.execute(update(spans).where(*gone).values(tx_to=self.now))
        believed = {"record_id": record.id, "tx_from": self.now, "tx_to": FOREVER}
        self.insert_rows(spans, [{**believed, **span._asdict()} for span in new if span not in old])
        self.set_columns(record, version=record.version + 1, updated_at=self.now, **values)
        return self.get(record.id, KINDS[record.kind], deleted=True)

    def _version_at(self, record: Record, span: Span) -> Record:
        return self.find(replace(any_kind(), ids=(record.id,), as_of=span.valid_from, deleted=True))[0]

    def _writable(self, record: Record, version: int | None = None) -> Record:
        """The record as it is at this point of the transaction, if the caller may change it."""
        current = self.get(record.id, KINDS[record.kind], deleted=True)
        gate.check_permission(self.caller, current.scope)
        if version is not None and version != current.version:
            raise Conflict(
                f"Record {record.id} is at version {current.version}, not {version}. Read it again, then retry.",
                version=current.version,
            )
        return current

    def _held_for_review(self, record: Record, action: str, **arguments: object) -> bool:
        if not self.caller.needs_review or record.scope == "personal" or record.review != "approved":
            return False
        governing = record if record.source_id is None else self.get(record.source_id, deleted=True)
        if KINDS[governing.kind].reviewed:
            self.proposed.append({"action": action, "id": record.id, "version": record.version, "arguments": arguments})
            return True
        return False

    def _key_owner(self, scope: Scope, pending: bool) -> int:
        return self.caller.user_id if scope == "personal" or pending else 0

    def _check_key_is_free(self, kind: type[Kind], key: str, scope: Scope, pending: bool) -> None:
        taken = select(records.c.id).where(
            records.c.key == key,
            records.c.workspace_id == self.caller.workspace_id,
            records.c.kind == kind.kind_name,
            records.c.scope == scope,
            records.c.key_owner_id == self._key_owner(scope, pending),
        )
        if self.execute(taken).first():
            raise Conflict(f"That key cannot be used for a new {kind.kind_name}. Choose another.")

    def _check_folder(self, kind: type[Kind], scope: Scope, folder_id: int | None) -> None:
        if folder_id is not None and (scope == "personal" or not kind.in_folders):
            raise Invalid("Only company memories and skills go in folders. Use scope `organization`, or no folder.")

    def _check_rules(self, fields: Kind, scope: Scope, before: Record | None) -> None:
        for name in fields.unique:
            if (value := getattr(fields, name)) is not None:
                rivals = self.find(Query((fields.kind_name,), scope=scope).where(name, value), limit=2)
                if rival := next((other for other in rivals if before is None or other.id != before.id), None):
                    raise Conflict(
                        f"The {fields.kind_name} with id {rival.id} already has this {name}. Choose another."
                    )
        fields.check(self, before)
