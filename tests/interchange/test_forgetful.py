import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.importing import bring_in, edges, fake_token, left_out, stored
from tests.support.refusals import refused

MADE, EDITED = "2025-03-01 09:00:00.000001", "2025-04-01 10:00:00.000000"
OWNED = {"user_id": "u1", "created_at": MADE, "updated_at": EDITED}
NOTE = {**OWNED, "context": "why", "keywords": '["k"]', "tags": "[]", "importance": 8, "is_obsolete": 0}
OLDEST = {
    "users": [{"id": "u1", "external_id": "x", "name": "Ines", "notes": "Prefers metric units"}],
    "memories": [
        {**NOTE, "id": 1, "title": "Slow", "content": "Poll each minute", "is_obsolete": 1}
        | {"obsolete_reason": "Halved", "superseded_by": 4, "obsoleted_at": EDITED},
        {**NOTE, "id": 4, "title": "Fast", "content": "Poll twice a minute"},
    ],
    "projects": [{**OWNED, "id": 1, "name": "Tides", "description": "d", "project_type": None, "status": "active"}],
    "entities": [
        {**OWNED, "id": n, "name": name, "entity_type": "Team", "tags": "null"} for n, name in ((1, "Ops"), (2, "Dev"))
    ],
    "documents": [{**OWNED, "id": 1, "project_id": 1, "title": "Runbook", "description": "d", "content": "c"}],
    "code_artifacts": [
        {**OWNED, "id": 1, "project_id": None, "title": "F", "description": "d", "code": "c", "language": "c"}
    ],
    "entity_relationships": [
        {**OWNED, "id": 1, "source_entity_id": 1, "target_entity_id": 2, "relationship_type": "helps"}
        | {"strength": 0.5, "relationship_metadata": '{"since": 2020}'}
    ],
    "memory_links": [{"id": 1, "user_id": "u1", "source_id": 1, "target_id": 4, "created_at": MADE}],
    "memory_project_association": [{"memory_id": 4, "project_id": 1}],
    "memory_document_association": [{"memory_id": 4, "document_id": 1}],
}
EDIT = {"id": 1, "user_id": "u1", "entity_type": "memory", "entity_id": 4, "action": "updated", "created_at": EDITED}
NEWEST = OLDEST | {
    "memories": [{**row, "source_files": '["a.py"]', "agent_id": "heron"} for row in OLDEST["memories"]],
    "activity_log": [{**EDIT, "changes": json.dumps({"content": {"old": "Poll often", "new": "Poll twice a minute"}})}],
    "files": [
        {**OWNED, "id": 1, "project_id": 1, "filename": "f", "description": "d", "data": b"\0\xff", "mime_type": "a/b"}
    ],
    "skills": [
        {
            **OWNED,
            "id": 1,
            "project_id": None,
            "name": "tune",
            "description": "d",
            "content": "c",
            "skill_metadata": "{}",
        }
    ],
    "skill_file_association": [{"skill_id": 1, "file_id": 1}],
    "plans": [{**OWNED, "id": 1, "project_id": 1, "title": "Second gauge", "status": "completed"}],
    "tasks": [
        {**OWNED, "id": n, "plan_id": 1, "title": f"T{n}", "state": "done", "priority": "P1", "version": 3}
        for n in (1, 2)
    ],
    "criteria": [{**OWNED, "id": 1, "task_id": 2, "description": "Paid", "met": 1, "met_at": EDITED}],
    "task_dependencies": [{"id": 1, "user_id": "u1", "task_id": 2, "depends_on_task_id": 1, "created_at": MADE}],
}


def fill(connection, tables):
    connection.execute("PRAGMA journal_mode = WAL")
    for name, rows in tables.items():
        columns = list({column: None for row in rows for column in row})
        connection.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
        values = [[row.get(column) for column in columns] for row in rows]
        connection.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", values)
    connection.commit()


def database(tables, name="forgetful.db"):
    with closing(sqlite3.connect(name)) as connection:
        fill(connection, tables)
    return Path(name)


def test_every_table_comes_in_and_old_ids_lead_to_their_records(memory):
    path = database(NEWEST)
    before = path.read_bytes()
    report = bring_in(path)
    assert not report["skipped"] and path.read_bytes() == before and list(Path().iterdir()) == [path]
    old, new = memory.get_memory(memory_id=1), memory.get_memory(memory_id=4)
    assert (old["is_obsolete"], old["obsolete_reason"], old["superseded_by"]) == (True, "Halved", 4)
    assert [old[name][:19] for name in ("created_at", "updated_at", "obsoleted_at")] == [
        moment[:19].replace(" ", "T") for moment in (MADE, EDITED, EDITED)
    ]
    assert (new["id"], new["agent_id"], new["source_files"], new["linked_memory_ids"]) == (4, "heron", ["a.py"], [1])
    assert [step["content"] for step in memory.memory_history(id=4)["versions"]] == [
        "Poll often",
        "Poll twice a minute",
    ]
    assert new["project_ids"] == [memory.get_project(project_id=1)["id"]]
    assert new["document_ids"] == [memory.get_document(document_id=1)["id"]]
    assert memory.get_file(file_id=1)["data"] == "AP8="
    task = memory.get_task(task_id=2)
    assert (task["title"], task["version"], task["criteria"][0]["met"]) == ("T2", 3, True)
    assert task["dependency_ids"] == [memory.get_task(task_id=1)["id"]]
    assert memory.get_current_user()["notes"] == "Prefers metric units"
    assert {("Ops", "helps", "Dev"), ("tune", "REFERENCES", "f")} <= edges()
    assert bring_in(path)["duplicate"] == report["created"]


def test_the_oldest_revision_is_read_gzipped_into_a_store_in_use(memory):
    memory.memory_save(content="Already here", project="Tides")
    Path("old.db.gz").write_bytes(gzip.compress(database(OLDEST).read_bytes()))
    assert not bring_in("old.db.gz")["skipped"]
    assert len(memory.memory_search(project="Tides", kind="fact")["results"]) == 2
    assert memory.memory_get(id=1)["content"] == "Already here"
    assert memory.memory_get(id=memory.find_forgetful_id(kind="memory", id=1)["id"])["title"] == "Slow"


def test_what_is_still_in_the_log_of_a_database_in_use_is_read():
    with closing(sqlite3.connect("live.db")) as connection:
        fill(connection, OLDEST)
        assert bring_in("live.db")["kinds"]["memory"] == 2


def test_bad_rows_and_other_users_are_reported_and_the_rest_comes_in():
    rows = [{"content": fake_token()}, {"tags": "[oops"}, {"content": "long " * 500}, {"user_id": "u2"}]
    rows = [{**NOTE, "id": number, "title": "T", "content": "c", **row} for number, row in enumerate(rows, 5)]
    secret_edit = {**EDIT, "changes": json.dumps({"content": {"old": fake_token()}})}
    more = {"memories": [*OLDEST["memories"], *rows], "users": [*OLDEST["users"], {"id": "u2", "name": "Bo"}]}
    path = database(OLDEST | more | {"activity_log": [secret_edit]})
    report = bring_in(path)
    assert list(left_out(report)) == ["memories, id 5", "memories, id 6", "users, `Bo`"]
    assert (report["kinds"]["memory"], report["kinds"]["document"]) == (2, 2)
    assert bring_in(path, user="bo")["kinds"] == {"memory": 1} and fake_token() not in json.dumps(stored("memory"))


@pytest.mark.parametrize("tables", [{"other": [{"a": 1}]}, {"users": [{"a": 1}], "memories": [{"b": 1}]}])
def test_another_programs_database_is_refused(tables):
    with refused("invalid_argument", "Forgetful database"):
        bring_in(database(tables))
