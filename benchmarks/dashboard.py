"""What the dashboard's pages cost in a store, and in one of a tenth its size."""

import argparse
import statistics
import tempfile
import time
from contextlib import ExitStack

from benchmarks.graph_data import fill
from tests.support.server import running_server
from tests.support.stores import postgres_database


def pages(ids):
    """The first project holds half of all records, and the first plan half of all tasks."""
    middle, project = ids["memory"][len(ids["memory"]) // 2], ids["project"][0]
    return {
        "Memory": "/",
        "Memory, half way down": f"/?cursor={middle}",
        "Memory, by tag and kind": "/?tag=tag1&kind=decision",
        "Memory, in the huge project": f"/?project=%23{project}",
        "Memory, as of a date": "/?as_of=2024-06-01",
        "Company memory, which is empty": "/?scope=organization",
        "A record": f"/records/{middle}",
        "The huge project's record": f"/records/{project}",
        "The huge project's graph": f"/graph?id={project}",
        "The huge plan's board": f"/plans/{ids['plan'][0]}",
        **{name.title(): f"/{name}" for name in ("plans", "decisions", "review", "entities", "documents", "projects")},
    }


def median_ms(server, address, turns):
    samples = []
    for _ in range(turns):
        start = time.perf_counter()
        server.http.get(address).raise_for_status()
        samples.append((time.perf_counter() - start) * 1000)
    return statistics.median(samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000, help="in the larger store")
    parser.add_argument("--postgres", metavar="URL", help="a server to make two databases on; SQLite without it")
    parser.add_argument("--turns", type=int, default=11)
    options = parser.parse_args()
    sizes, stores = (options.records // 10, options.records), []
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        for size in sizes:
            db = stack.enter_context(postgres_database(options.postgres)) if options.postgres else f"{folder}/{size}.db"
            addresses = pages(fill(db, size))
            served = running_server(db=db, embedding_model="none", rerank_model="none", rate_limit=0)
            stores.append((stack.enter_context(served), addresses))
        print(f"| Page, median ms | {sizes[0]:,} | {sizes[1]:,} | Ratio |\n|---|---|---|---|")
        for name in stores[0][1]:
            small, large = (median_ms(server, addresses[name], options.turns) for server, addresses in stores)
            print(f"| {name} | {small:,.1f} | {large:,.1f} | {large / small:.2f} |", flush=True)


if __name__ == "__main__":
    main()
