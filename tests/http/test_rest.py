"""The catalogue over REST."""

import json

from jsonschema import Draft202012Validator

from engrain.operations import OPERATIONS
from tests.support.server import bearer

JSON = {"Content-Type": "application/json"}
AWKWARD = {
    "string": ["\0\ud800'%", "1"],
    "integer": [2**40, 1],
    "number": [1e18, 1],
    "boolean": [True, False],
    "object": [{"\0": {"\ud800": [None]}}, {}],
}


def awkward(schema, which):
    """A value of the right type that a database or an encoder may still trip over."""
    if "enum" in schema:
        return schema["enum"][-which]
    if schema["type"] == "array":
        return [awkward(schema["items"], which)]
    if "properties" in schema:
        return {
            name: awkward(inner, which)
            for name, inner in schema["properties"].items()
            if name in schema.get("required", ())
        }
    value = AWKWARD[schema["type"]][which]
    return min(value, schema["maximum"]) if "maximum" in schema else value


def test_text_makes_the_round_trip_with_its_author_and_client(server):
    headers = {**bearer(server.token_for_new_user("ada")), "User-Agent": "release-bot/2.1"}
    saved = server.http.post("/api/ops/memory_save", json={"content": "Größe → размер 🙂"}, headers=headers).json()
    got = server.http.post("/api/ops/memory_get", json={"id": saved["id"]}, headers=headers).json()
    assert (got["content"], got["saved_by"], got["client"]) == ("Größe → размер 🙂", "ada", "release-bot")


def test_each_refusal_has_its_status(server):
    ada, bob = server.token_for_new_user("ada"), server.token_for_new_user("bob", access="read")
    own = server.post("memory_save", ada, content="Ada's own note").json()["id"]
    hidden, absent = server.post("memory_get", bob, id=own), server.post("memory_get", bob, id=own + 999)
    replies = [
        (401, server.post("memory_search", "engrain_pat_unknown")),
        (401, server.http.post("/api/ops/memory_search", auth=("ada", ada))),
        (401, server.http.post("/api/ops/memory_search", params={"access_token": ada})),
        (403, server.post("memory_save", bob, content="Not allowed")),
        (404, hidden),
        (404, server.post("memory_serch", ada)),
        (404, server.http.post("/api/ops/whoami?workspace=elsewhere", headers=bearer(ada))),
        (404, server.http.get("/api/nothing")),
        (409, server.post("memory_update", ada, id=own, content="Stale", version=7)),
        (422, server.post("memory_save", ada, content="x", valid_untill="2030-01-01")),
    ]
    assert [reply.status_code for _, reply in replies] == [status for status, _ in replies]
    assert all(reply.json()["error"].keys() >= {"code", "message"} for _, reply in replies)
    assert hidden.text.replace(str(own), "N") == absent.text.replace(str(own + 999), "N")


def test_bodies_that_are_no_json_object_are_refused_and_an_absent_one_is_empty(serve):
    http = serve().http
    for body in (
        b"{",
        b"[1]",
        b"7",
        b"\xff\xfd\xfc",
        b"[" * 100_000,
        b'{"limit": NaN}',
        b'{"limit": 1' + b"0" * 5000 + b"}",
    ):
        assert http.post("/api/ops/memory_search", content=body, headers=JSON).status_code == 422, body[:20]
    for body in (b"", b"null", b"\xef\xbb\xbf{}", "{}".encode("utf-16")):
        assert http.post("/api/ops/memory_search", content=body, headers=JSON).status_code == 200, body


def test_openapi_describes_exactly_what_a_server_can_run(serve):
    server = serve(planning=False)
    paths = server.http.get("/openapi.json").json()["paths"]
    described = {path.rpartition("/")[2]: item["post"] for path, item in paths.items() if "post" in item}
    assert described.keys() == {listed["name"] for listed in server.http.get("/api/ops").json()["operations"]}
    for operation in described.values():
        Draft202012Validator.check_schema(operation["requestBody"]["content"]["application/json"]["schema"])
    for name in OPERATIONS.keys() - described.keys():
        assert OPERATIONS[name].on_checkout or OPERATIONS[name].feature == "planning"
        assert server.post(name).status_code == 404


def test_no_operation_fails_on_awkward_values(server):
    headers = bearer(server.token_for_new_user("ada", role="admin")) | JSON
    listed = server.http.get("/api/ops", headers=headers).json()["operations"]
    failed = {}
    for operation in sorted(listed, key=lambda one: one["area"] == "admin" and one["writes"]):
        schema = OPERATIONS[operation["name"]].arguments.schema
        for arguments in (awkward(schema, 0), awkward(schema, 1)):
            reply = server.http.post(f"/api/ops/{operation['name']}", content=json.dumps(arguments), headers=headers)
            if reply.status_code not in (200, 403, 404, 409, 413, 422):
                failed[operation["name"]] = (arguments, reply.text)
    assert listed and not failed
