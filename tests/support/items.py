"""Makes a record of each kind with the least that its operation needs."""

import base64
import secrets


def encoded(data):
    return base64.b64encode(data).decode()


def fake_token():
    return "ghp_" + secrets.token_hex(18)


LEAST = {
    "memory": {"title": "Title", "content": "Text", "context": "", "keywords": [], "tags": [], "importance": 5},
    "project": {"name": "Shop", "description": "The web shop", "project_type": "work"},
    "entity": {"name": "Ledger", "entity_type": "System"},
    "document": {"title": "Runbook", "description": "How to restart", "content": "Turn it off and on."},
    "code_artifact": {"title": "Retry", "description": "Backs off", "code": "sleep(2**n)", "language": "Python"},
    "file": {"filename": "a.bin", "description": "Table", "data": encoded(b"\0\xff"), "mime_type": "a/b"},
    "skill": {"name": "ship-it", "description": "Release a version", "content": "Tag, then push."},
}


def create(api, kind, **fields):
    return api.call(f"create_{kind}", **{**LEAST[kind], **fields})


def make(api, kind, **fields):
    return create(api, kind, **fields)["id"]


def ids(rows):
    return [row["id"] for row in rows]
