"""Fills a store with a made-up graph by bulk inserts: every kind, five links a record, and one huge project.

The rows are those that Writer would store, without passages, since no measured call searches text.
"""

import json
import random
from collections import defaultdict
from contextlib import closing

import engrain.operations  # noqa: F401
from engrain import times
from engrain.store import tables
from engrain.store.caller import Caller
from engrain.store.database import Database
from engrain.store.indexing import facet_rows
from engrain.store.kinds import KINDS

LINKS_PER_RECORD = 5
SHARES = {  # of every hundred records
    "memory": 56,
    "node": 12,
    "entity": 8,
    "task": 6,
    "criterion": 4,
    "document": 4,
    "code_artifact": 3,
    "session": 2,
    "skill": 2,
    "file": 1,
    "plan": 1,
    "project": 1,
}
_KIND_CYCLE = sorted((kind for kind, share in SHARES.items() for _ in range(share)), key=lambda kind: kind != "project")
_START = times.parse("2024-01-01")
_ROWS_PER_BATCH = 100_000


def _data(kind, number, pick):
    tags = [f"tag{pick.randrange(4)}", f"topic{number // 10}"]
    described = {"title": f"Item {number}", "description": "Made up", "tags": tags}
    return {
        "memory": lambda: {
            "content": f"Service {number} retries {pick.randrange(9)} times",
            "kind": pick.choice(["fact", "fact", "preference", "decision"]),
            "importance": pick.randint(1, 10),
            "tags": tags,
            "domain": f"domain{pick.randrange(5)}",
        },
        "node": lambda: {"serial": number, "rack": pick.randrange(4), "spec": {"cores": 8}},
        "entity": lambda: {
            "name": f"Name {number}",
            "entity_type": pick.choice(["Individual", "System"]),
            "tags": tags,
        },
        "task": lambda: {"title": f"Task {number}", "state": pick.choice(["todo", "done"])},
        "criterion": lambda: {"description": f"Check {number}"},
        "document": lambda: described | {"content": "Text"},
        "code_artifact": lambda: described | {"code": "pass", "language": pick.choice(["go", "python"])},
        "session": lambda: {"name": f"Session {number}", "date": times.day(_START + pick.randrange(700) * times.DAY)},
        "skill": lambda: {"name": f"skill-{number}", "description": "Made up", "content": "Steps", "tags": tags},
        "file": lambda: {"filename": f"{number}.bin", "size_bytes": 0, "sha256": "0" * 64, "tags": tags},
        "plan": lambda: {"title": f"Plan {number}", "status": "active"},
        "project": lambda: {"name": f"Project {number}"},
    }[kind]()


def _links(ids, total, pick):
    """Half of all records are in the first project, and half of all tasks in the first plan."""
    huge, others = ids["project"][0], ids["project"][1:]
    made = [(task, "PART_OF", pick.choice([ids["plan"][0], pick.choice(ids["plan"])])) for task in ids["task"]]
    made += [(criterion, "PART_OF", task) for criterion, task in zip(ids["criterion"], ids["task"], strict=False)]
    for kind in SHARES.keys() - {"project", "task", "criterion"}:
        made += [
            (one, "ABOUT", huge if place % 9 < 5 else others[one % len(others)]) for place, one in enumerate(ids[kind])
        ]
    made.sort()
    for memory in ids["memory"]:
        made.append((memory, "ABOUT", ids["entity"][0] if pick.random() < 0.1 else pick.choice(ids["entity"])))
        made.append((memory, "MENTIONED_IN", ids["session"][0] if pick.random() < 0.1 else pick.choice(ids["session"])))
    made += [(entity, "KNOWS", ids["entity"][0]) for entity in ids["entity"][1:]]
    made += [(node, "FEEDS", pick.choice(ids["node"])) for node in ids["node"] for _ in range(8)]
    made += [(pick.choice(ids["memory"]), "RELATED_TO", pick.choice(ids["memory"])) for _ in range(total - len(made))]
    return made


def fill(location, size):
    """Returns the ids of each kind, oldest first."""
    pick, ids, rows = random.Random(size), defaultdict(list), defaultdict(list)
    with closing(Database(location)) as database, database.write(Caller()) as tx:

        def add(kind, data, **identity):
            record_id = tx.next_id()
            at = _START + record_id * times.SECOND
            row = dict.fromkeys(("key", "label", "source_id", "target_id")) | identity
            row |= {"id": record_id, "kind": kind, "workspace_id": 1, "owner_id": 1, "key_owner_id": 1, "version": 1}
            row |= {"scope": "personal", "review": "approved", "created_at": at, "updated_at": at, "changed_at": at}
            rows[tables.records].append(row)
            first = {"record_id": record_id, "number": 1}
            written = {"action": "create", "author_id": 1, "client": "benchmark", "recorded_at": at, "data": data}
            rows[tables.versions].append(first | written)
            open_ended = {"valid_from": at, "valid_to": times.FOREVER, "tx_from": at, "tx_to": times.FOREVER}
            rows[tables.spans].append(first | open_ended | {"text_number": 1})
            if len(rows[tables.records]) == _ROWS_PER_BATCH:
                _flush(tx, rows)
            return record_id

        for number in range(size):
            kind = _KIND_CYCLE[number % len(_KIND_CYCLE)]
            fields = KINDS[kind].model_validate(_data(kind, len(ids[kind]), pick))
            label = "Server" if kind == "node" else None
            ids[kind].append(add(kind, json.dumps(fields.stored()), key=f"k{number}", label=label))
            rows[tables.facets] += facet_rows(fields, ids[kind][-1], 1)
        for source, label, target in _links(ids, size * LINKS_PER_RECORD, pick):
            add("link", "{}", label=label, source_id=source, target_id=target)
        _flush(tx, rows)
    return dict(ids)


def _flush(tx, rows):
    cursor = tx.connection.connection.cursor()
    for table, batch in rows.items():
        names, values = ", ".join(batch[0]), (tuple(row.values()) for row in batch)
        if tx.dialect.name == "sqlite":
            cursor.executemany(f"INSERT INTO {table.name} ({names}) VALUES ({', '.join('?' * len(batch[0]))})", values)
        else:
            with cursor.copy(f"COPY {table.name} ({names}) FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
    rows.clear()
