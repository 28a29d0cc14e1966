"""Two replicas on one PostgreSQL under load, with one replica killed and the database crashed midway.

Each client is a user who saves and searches without a pause, and turns to the other replica when one fails. At the end
every acknowledged save must be there. The killed replica is started again, as a supervisor would; the other is never
touched. The clients, the replicas and the database share this machine.
"""

import argparse
import http.client
import itertools
import json
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from engrain import Engrain
from engrain.errors import NotFound
from tests.support import postgres
from tests.support.server import server_process, wait_until

PARTS = ("billing", "search", "gateway", "scheduler", "ledger", "importer", "mailer", "catalog", "checkout", "audit")
HABITS = ("retries", "caches", "batches", "compresses", "signs", "archives", "validates", "throttles", "shards")
THINGS = ("invoices", "webhooks", "sessions", "thumbnails", "exports", "receipts", "tokens", "reports", "orders")
BACKOFF_SECONDS = 0.2


@dataclass(frozen=True)
class Call:
    operation: str
    replica: int
    status: int
    """0 if no reply came."""
    ended: float
    seconds: float


def note(chance: random.Random) -> str:
    subject = f"The {chance.choice(PARTS)} service {chance.choice(HABITS)} {chance.choice(THINGS)}"
    return f"{subject} since change {chance.getrandbits(32)}, because {chance.choice(PARTS)} depends on them."


def ask(connection: http.client.HTTPConnection, token: str, operation: str, arguments: dict) -> tuple[int, dict]:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    try:
        connection.request("POST", f"/api/ops/{operation}", json.dumps(arguments).encode(), headers)
        reply = connection.getresponse()
        return reply.status, json.loads(reply.read())
    except (OSError, http.client.HTTPException):
        connection.close()
        return 0, {}


@dataclass
class Load:
    ports: list[int]
    write_share: float
    calls: list[Call] = field(default_factory=list)
    acknowledged: list[tuple[str, int, str]] = field(default_factory=list)
    over: threading.Event = field(default_factory=threading.Event)

    def client(self, number: int, token: str) -> None:
        chance = random.Random(number)
        connections = [http.client.HTTPConnection("127.0.0.1", port, timeout=60) for port in self.ports]
        failed = None
        while not self.over.is_set():
            replica = chance.choice([index for index in range(len(connections)) if index != failed])
            if chance.random() < self.write_share:
                operation, arguments = "memory_save", {"content": note(chance)}
            else:
                question = f"Which service {chance.choice(HABITS)} {chance.choice(THINGS)} for {chance.choice(PARTS)}?"
                operation, arguments = "memory_search", {"query": question}
            started = time.monotonic()
            status, result = ask(connections[replica], token, operation, arguments)
            self.calls.append(Call(operation, replica, status, time.monotonic(), time.monotonic() - started))
            if status == 200 and operation == "memory_save":
                self.acknowledged.append((token, result["id"], arguments["content"]))
            failed = None if status == 200 else replica
            if status != 200:
                self.over.wait(BACKOFF_SECONDS)

    def seconds_until_served(self, replica: int) -> float:
        """Until it acknowledges a save that was sent from now on."""
        now, seen = time.monotonic(), len(self.calls)

        def served() -> Call | None:
            saves = (call for call in self.calls[seen:] if call.operation == "memory_save" and call.status == 200)
            return next((call for call in saves if call.replica == replica and call.ended - call.seconds > now), None)

        return wait_until(served).ended - now


def prepare(db: str, clients: int, memories: int) -> list[str]:
    chance = random.Random(-1)
    with Engrain.open(db) as local:
        for _ in range(memories):
            local.memory_save(note(chance), scope="organization")
        for number in range(clients):
            local.call("user_add", name=f"user-{number}")
        return [local.call("token_create", user=f"user-{number}")["token"] for number in range(clients)]


def count_lost(load: Load, url: str) -> int:
    lost = 0
    for token, saves in itertools.groupby(sorted(load.acknowledged), key=lambda save: save[0]):
        with Engrain.connect(url, token) as user:
            for _, record_id, content in saves:
                try:
                    lost += user.memory_get(record_id)["content"] != content
                except NotFound:
                    lost += 1
    return lost


def p95(calls: list[Call], operation: str) -> str:
    seconds = [call.seconds for call in calls if call.operation == operation]
    return f"{statistics.quantiles(seconds, n=20, method='inclusive')[-1] * 1000:,.0f}" if len(seconds) > 1 else "-"


def report(load: Load, marks: list[tuple[str, float]]) -> None:
    print(f"{'phase':<22}{'calls/s':>9}{'of steady':>11}{'saves/s':>9}{'save p95 ms':>13}{'search p95 ms':>15}  failed")
    steady = None
    for (name, start), (_, end) in itertools.pairwise(marks):
        calls = [call for call in load.calls if start <= call.ended < end]
        served = [call for call in calls if call.status == 200]
        rate = len(served) / (end - start)
        saves = sum(call.operation == "memory_save" for call in served) / (end - start)
        steady = steady or rate
        failed = Counter(str(call.status or "no reply") for call in calls if call.status != 200)
        times = f"{p95(served, 'memory_save'):>13}{p95(served, 'memory_search'):>15}"
        print(f"{name:<22}{rate:>9.1f}{rate / (steady or 1):>11.2f}{saves:>9.1f}{times}  {dict(failed) or 0}")


def run(options: argparse.Namespace, stack: ExitStack) -> bool:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    binaries = postgres.find_binaries() or postgres.install() or sys.exit("This needs PostgreSQL with pgvector.")
    database = stack.enter_context(postgres.throwaway_server(binaries))
    os.environ |= {"ENGRAIN_DB": database.url, "ENGRAIN_CONFIG": str(folder / "config.toml")}
    tokens = prepare(database.url, options.clients, options.memories)
    load, logs = Load([postgres.free_port(), postgres.free_port()], options.write_share), itertools.count()

    def start(replica: int):
        return stack.enter_context(server_process(folder / f"{next(logs)}.log", "--port", str(load.ports[replica])))

    (victim, _), (survivor, survivor_url) = start(0), start(1)
    clients = [threading.Thread(target=load.client, args=pair, daemon=True) for pair in enumerate(tokens)]
    stack.callback(load.over.set)
    for client in clients:
        client.start()
    time.sleep(options.seconds / 2)  # models load and caches fill

    marks = [("steady", time.monotonic())]
    time.sleep(options.seconds)
    marks.append(("one replica killed", time.monotonic()))
    victim.kill()
    time.sleep(options.seconds / 2)
    start(0)
    rejoined = load.seconds_until_served(0)
    marks.append(("database crashed", time.monotonic()))
    database.stop()
    time.sleep(2)
    database.start()
    recovered = load.seconds_until_served(0) + load.seconds_until_served(1)
    marks.append(("recovered", time.monotonic()))
    time.sleep(options.seconds)
    marks.append(("end", time.monotonic()))
    load.over.set()
    for client in clients:
        client.join()

    report(load, marks)
    lost = count_lost(load, survivor_url)
    unexpected = sum(call.status not in (0, 200, 503) for call in load.calls)
    print(f"\nThe killed replica saved again {rejoined:.1f} s after it listened.")
    print(f"Both saved again within {recovered:.1f} s of the database's return.")
    print(
        f"Acknowledged saves: {len(load.acknowledged):,}. Lost: {lost}. Replies other than 200 and 503: {unexpected}."
    )
    return bool(load.acknowledged) and not lost and not unexpected and survivor.poll() is None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=20, help="The length of the first and the last phase.")
    parser.add_argument("--memories", type=int, default=1000, help="Company memories to begin with.")
    parser.add_argument("--write-share", type=float, default=0.3, help="The share of calls that save; above 0.")
    with ExitStack() as stack:
        passed = run(parser.parse_args(), stack)
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
