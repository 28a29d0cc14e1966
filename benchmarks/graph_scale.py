"""What a page of each list, a property look-up and a traversal cost in a store and in one a tenth of its size.

The two stores are asked in turn, so that both meet the same noise. Exits with 1 if a median ratio is over 2.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack

from benchmarks.graph_data import LINKS_PER_RECORD, fill
from engrain import Engrain
from tests.support.stores import postgres_database

PAGE = 20
LIMIT = 2


def calls(ids, turn):
    """{name: (operation, arguments)}. Look-ups and traversals start somewhere else on each turn."""
    project, plan, entity, session = (ids[kind][0] for kind in ("project", "plan", "entity", "session"))
    node, then = ids["node"][turn * 7], "2025-06-01"
    pages = {
        "list_nodes": {
            "": {},
            "Fact": {"label": "Fact"},
            "Concept": {"label": "Concept"},
            "free label": {"label": "Server"},
            "unused label": {"label": "Unused"},
            "deep cursor": {"label": "Fact", "cursor": ids["memory"][len(ids["memory"]) // 2]},
            "unique property": {"label": "Server", "property_key": "serial", "property_value": turn * 7},
            "common property": {"label": "Fact", "property_key": "domain", "property_value": "domain1"},
            "name": {"label": "Person", "property_key": "name", "property_value": f"Name {turn}"},
        },
        "find_nodes_at_time": {
            "": {"label": "Server", "valid_time": then, "property_key": "rack", "property_value": 1}
        },
        "list_edges": {"": {}, "label": {"label": "KNOWS"}},
        "get_incoming_edges": {"huge project": {"node_id": project}},
        "get_outgoing_edges": {"": {"node_id": node}},
        "list_changes": {"": {"tx_from": "2024-01-01T01:00:00Z"}, "label": {"tx_from": "2024-01-01", "label": "Fact"}},
        "memory_search": {
            "": {},
            "huge project": {"project": "Project 0"},
            "rare tag": {"tags": [f"topic{turn}"]},
            "two common tags": {"tags": ["tag1", "tag2"]},
            "project, tag, kind": {"project": "Project 0", "tags": ["tag1"], "kind": "decision"},
            "project, rare tag": {"project": "Project 0", "tags": [f"topic{turn}"]},
            "about, as of": {"about": "Name 0", "as_of": then},
            "importance": {"min_importance": 8},
            "documents": {"kind": "document"},
        },
        "get_recent_memories": {
            "": {},
            "by update": {"sort_by": "updated_at", "sort_order": "asc"},
            "by importance": {"sort_by": "importance", "offset": PAGE},
            "huge project": {"project_ids": [project]},
            "tag, importance": {"tags": ["tag1"], "importance_min": 5},
            "since": {"created_since": "2024-01-01T00:30:00Z", "include_obsolete": True},
        },
        "list_entities": {"": {}, "project, type": {"project_ids": [project], "entity_type": "System"}},
        "search_entities": {"rare": {"query": f"me {turn + 700}"}, "common": {"query": "name"}},
        "get_entity_memories": {"": {"entity_id": entity}},
        "get_entity_relationships": {"": {"entity_id": entity}},
        "list_projects": {"": {}},
        "list_documents": {"": {}, "huge project": {"project_id": project}, "tag": {"tags": ["tag1"]}},
        "list_code_artifacts": {"language": {"language": "go"}},
        "list_files": {"": {}},
        "list_skills": {"": {}},
        "skills_list": {"": {}},
        "sessions_list": {"": {}, "huge project": {"project": "Project 0"}},
        "session_get": {"": {"session": str(session)}},
        "list_plans": {"": {}, "huge project": {"project_id": project, "status": "active"}},
        "query_tasks": {"": {"plan_id": plan}, "todo": {"plan_id": plan, "state": "todo"}},
    }
    two_hops = {"start_node_id": node, "edge_label": "FEEDS", "depth": 2}
    walks = {
        "traverse": {
            "two hops": two_hops,
            "two hops, as of": two_hops | {"as_of_valid_time": then},
            "through a huge project": two_hops
            | {"start_node_id": ids["node"][0], "edge_label": "ABOUT", "direction": "both"},
        },
        "get_neighborhood": {"huge project": {"node_id": project, "limit": 300}},
    }
    return {
        f"{operation} {case}".strip(): (operation, defaults | arguments)
        for defaults, group in (({"limit": PAGE}, pages), ({}, walks))
        for operation, cases in group.items()
        for case, arguments in cases.items()
    }


def milliseconds(store, operation, arguments):
    started = time.perf_counter()
    store.call(operation, **arguments)
    return (time.perf_counter() - started) * 1000


def measure(stores, turns, only):
    """Prints a row for each call, and returns the names of those over the limit.

    A write comes before every timed call, so that no kept count is simply current.
    """
    print(f"{'ms':<46}{'small':>8}{'large':>8}{'ratio':>7}   first call: small, large")
    over = []
    for name in filter(lambda name: only in name, calls(stores[0][1], 0)):
        taken = ([], [])
        for turn in range(turns + 1):
            for (store, ids), timings in zip(stores, taken, strict=True):
                store.update_node(node_id=ids["node"][-1 - turn], properties={"touched": name})
                timings.append(milliseconds(store, *calls(ids, turn)[name]))
        small, large = (statistics.median(timings[1:]) for timings in taken)
        print(
            f"{name:<46}{small:8.2f}{large:8.2f}{large / small:7.2f}   {taken[0][0]:7.1f} {taken[1][0]:7.1f}",
            flush=True,
        )
        if large > LIMIT * small:
            over.append(name)
    return over


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000, help="in the larger store; at least 50,000")
    parser.add_argument("--postgres", metavar="URL", help="a server to make two databases on; SQLite without it")
    parser.add_argument("--turns", type=int, default=21, choices=range(1, 51), metavar="1-50")
    parser.add_argument("--only", default="", help="measure the calls whose name holds this")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder, stores = stack.enter_context(tempfile.TemporaryDirectory()), []
        for size in (options.records // 10, options.records):
            location = f"{folder}/{size}.db"
            if options.postgres:
                location = stack.enter_context(postgres_database(options.postgres))
            store = stack.enter_context(Engrain.open(location, embedding_model="none", rerank_model="none"))
            print(f"Making {size:,} records and {size * LINKS_PER_RECORD:,} links", flush=True)
            stores.append((store, fill(location, size)))
        over = measure(stores, options.turns, options.only)
    sys.exit(f"Over {LIMIT} times: {', '.join(over)}" if over else 0)


if __name__ == "__main__":
    main()
