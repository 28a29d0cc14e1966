"""MCP over HTTP, with the official client and with bare requests."""

import json

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from tests.support.server import bearer, running_server


def rpc(server, path, token, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return server.http.post(path, json=message, headers=bearer(token))


def call(server, path, token, tool, /, **arguments):
    result = rpc(server, path, token, "tools/call", name=tool, arguments=arguments).json()["result"]
    return json.loads(result["content"][0]["text"])


def tools(server, path, token):
    return {tool["name"] for tool in rpc(server, path, token, "tools/list").json()["result"]["tools"]}


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_both_generations_save_under_the_clients_name(serve, mode):
    server = serve()
    token = server.token_for_new_user("ada")

    async def save():
        async with httpx2.AsyncClient(headers=bearer(token), trust_env=False) as http:
            transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
            async with Client(
                transport, mode=mode, client_info=Implementation(name="an-editor", version="1")
            ) as client:
                return await client.call_tool("memory_save", {"content": "Invoices round half-even"})

    result = anyio.run(save)
    assert result.structured_content is None
    got = server.post("memory_get", token, id=json.loads(result.content[0].text)["id"]).json()
    assert (got["saved_by"], got["client"]) == ("ada", "an-editor")


def test_the_address_chooses_the_toolset_and_the_clients_name(serve):
    server = serve()
    assert "execute_tool" in tools(server, "/mcp", None) - tools(server, "/mcp?toolset=workspace", None)
    assert rpc(server, "/mcp?toolset=nonesuch", None, "tools/list").status_code == 422
    saved = call(server, "/mcp/?client=night-shift", None, "memory_save", content="Backups run at two")
    assert server.local.memory_get(saved["id"])["client"] == "night-shift"


def test_a_call_works_after_a_restart_with_the_same_headers(location):
    with running_server() as server:
        token = server.token_for_new_user("ada")
        greeting = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
        assert "mcp-session-id" not in rpc(server, "/mcp", token, "initialize", **greeting).headers
        saved = call(server, "/mcp", token, "memory_save", content="Survives a restart")
    with running_server() as server:
        assert call(server, "/mcp", token, "memory_get", id=saved["id"])["content"] == "Survives a restart"


def test_each_workspace_has_its_own_endpoint(server):
    ada, bob = server.token_for_new_user("ada", role="admin"), server.token_for_new_user("bob")
    assert server.post("workspace_create", ada, name="payments").status_code == 200
    call(server, "/mcp/payments", ada, "memory_save", content="Refunds take five days")
    assert len(call(server, "/mcp/payments", ada, "memory_search", query="refunds")["results"]) == 1
    assert call(server, "/mcp", ada, "memory_search", query="refunds")["results"] == []
    foreign, absent = (rpc(server, f"/mcp/{name}", bob, "tools/list") for name in ("payments", "nonesuch"))
    assert (foreign.status_code, foreign.text) == (404, absent.text)


def test_a_reader_is_not_offered_saving_and_is_refused_it(serve):
    server = serve()
    token = server.token_for_new_user("ada", access="read")
    assert tools(server, "/mcp", token) & {"memory_search", "memory_save"} == {"memory_search"}
    assert call(server, "/mcp", token, "memory_save", content="No")["error"]["code"] == "forbidden"


def test_malformed_messages_get_a_client_error(serve):
    http = serve().http
    for version in ("2025-11-25", "2026-07-28"):
        headers = {"Content-Type": "application/json", "MCP-Protocol-Version": version}
        for body in (b"", b"{", b"[]", b"\xff\xfd", b"[" * 100_000, b'{"method": "initialize", "params": 1}'):
            assert http.post("/mcp", content=body, headers=headers).status_code == 400, (version, body[:20])
    assert http.get("/mcp").status_code == 405
