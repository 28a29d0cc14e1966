"""Several real servers on one store."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from engrain import Engrain
from tests.support.mcp_pipe import McpProcess, ToolRefused

SERVERS, NOTES = 8, 25


def test_eight_servers_on_a_new_store_lose_no_acknowledged_save_to_sigkill(backend, new_location):
    location = new_location(backend, migrated=False)
    together = threading.Barrier(SERVERS)

    def work(number):
        acknowledged = {}
        together.wait()
        with McpProcess(env={"ENGRAIN_DB": location}) as server, suppress(EOFError, BrokenPipeError):
            for note in range(NOTES):
                if number % 2 and note == number * 2:
                    threading.Timer(0.003 * number, server.process.kill).start()
                content = f"Server {number} note {note}"
                acknowledged[content] = server.call("memory_save", content=content, project="shared")["id"]
        return acknowledged

    with ThreadPoolExecutor(SERVERS) as pool:
        by_server = list(pool.map(work, range(SERVERS)))
    assert [len(saved) for saved in by_server[::2]] == [NOTES] * (SERVERS // 2)
    assert any(len(saved) < NOTES for saved in by_server[1::2])
    with Engrain.open(location) as memory:
        for content, saved_id in (pair for saved in by_server for pair in saved.items()):
            record = memory.memory_get(saved_id)
            assert (record["content"], record["projects"]) == (content, ["shared"])
        assert len(memory.memory_search(kind="project")["results"]) == 1


def test_of_two_servers_that_update_one_version_one_wins(memory):
    saved = memory.memory_save("The original")["id"]

    def update(server):
        try:
            return server.call("memory_update", id=saved, content=f"From {server.process.pid}", version=1)["version"]
        except ToolRefused as refusal:
            return refusal.code

    with ExitStack() as running, ThreadPoolExecutor(2) as pool:
        servers = [running.enter_context(server) for server in pool.map(lambda _: McpProcess(), range(2))]
        assert set(pool.map(update, servers)) == {2, "conflict"}
        for server in servers:
            assert server.call("memory_search", query="original")["results"] == []
