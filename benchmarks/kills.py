"""SIGKILLs at random moments of saves, imports, syncs and migrations, with a check of the store after each.

Each scenario is first timed unharmed, so that the kills fall within its work. It needs fork, so not Windows.
"""

import argparse
import contextlib
import io
import json
import os
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import alembic.command  # noqa: F401 - loaded before the fork, so that kills fall in the work and not in imports

from benchmarks import data_sets
from engrain import Engrain
from engrain.catalogue.context import Runtime
from engrain.cli.importing import import_
from engrain.settings import Settings
from engrain.store import migrations
from engrain.upkeep import doctor
from tests.support.checkouts import Repo
from tests.support.stores import postgres_database

NOTES, LINES, ENTRIES = 30, 300, 20
NEXT_REVISION = """
from alembic import op
revision, down_revision = "9000", "{}"
def upgrade():
    op.execute("CREATE TABLE copied AS SELECT * FROM versions")
    op.execute("DELETE FROM versions")
    op.execute("INSERT INTO versions SELECT * FROM copied")
    op.execute("DROP TABLE copied")
"""


def stored(location, **filters):
    with Engrain.open(location) as memory:
        found, page = [], {"next_cursor": None}
        while "next_cursor" in page:
            page = memory.memory_search(limit=100, cursor=page["next_cursor"], **filters)
            found += page["results"]
    return sorted(hit["content"] for hit in found)


def saves(location, folder):
    def work(acknowledge):
        with Engrain.open(location) as memory:
            for number in range(NOTES):
                memory.memory_save(f"Note {number}", project="p", about=f"Subject {number}")
                acknowledge(f"Note {number}")

    def check(acknowledged):
        assert set(acknowledged) <= set(stored(location)), "an acknowledged save was lost"
        assert stored(location) == stored(location, project="p"), "a save was half written"

    Engrain.open(location).close()
    return work, check


def imports(location, folder):
    contents = sorted(f"Line {number}" for number in range(LINES))
    lines = folder / "lines.jsonl"
    lines.write_text("".join(json.dumps({"content": content, "project": "p"}) + "\n" for content in contents))

    def work(_):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            import_(lines)

    def check(_):
        assert stored(location) == stored(location, project="p"), "a line was half written"
        work(None)
        assert stored(location) == contents, "running it again lost or repeated a line"

    Engrain.open(location).close()
    return work, check


def syncs(location, folder):
    with ExitStack() as stack:
        author = Repo.create(folder / "shop", str(folder / "author.db"), stack, None)
        for number in range(ENTRIES):
            author.log(title=f"Decision {number}")
        author.commit()
        clone = author.clone(store=location)
    Engrain.open(location).close()

    def work(_):
        with contextlib.chdir(clone.root), Engrain.open(location) as memory:
            memory.sync()

    def check(_):
        work(None)
        assert len(stored(location, kind="entry")) == ENTRIES, "syncing again lost or repeated an entry"
        assert clone.status() == "", "the checkout is dirty"

    return work, check


def upgrades(location, folder):
    """The first schema, some saves, and then a later revision that rewrites a table."""
    later = shutil.copytree(migrations._FOLDER, folder / "migrations")
    (later / "versions" / "9000_next.py").write_text(NEXT_REVISION.format(migrations.revisions()[-1]))

    def work(acknowledge):
        with Engrain.open(location) as memory:
            memory.memory_save("Before the upgrade")
            acknowledge("Before the upgrade")
        migrations._FOLDER = later
        Engrain.open(location).close()

    def check(acknowledged):
        migrations._FOLDER = later
        assert set(acknowledged) <= set(stored(location)), "the upgrade lost a save"

    return work, check


def run_forked(work, kill_after=None):
    """What the child acknowledged, whether the kill found it still at work, and how long it ran."""
    reading, writing = os.pipe()
    started, child = time.monotonic(), os.fork()
    if child == 0:
        try:
            work(lambda text: os.write(writing, f"{text}\n".encode()))
        finally:
            os._exit(0)
    os.close(writing)
    if kill_after is not None:
        time.sleep(kill_after)
        os.kill(child, signal.SIGKILL)
    killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
    with os.fdopen(reading) as acknowledged:
        return acknowledged.read().splitlines(), killed, time.monotonic() - started


def one_round(scenario, server, kill_after):
    first_revisions = migrations._FOLDER
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        location = stack.enter_context(postgres_database(server)) if server else str(folder / "store.db")
        stack.callback(setattr, migrations, "_FOLDER", first_revisions)
        os.environ["ENGRAIN_DB"] = location
        work, check = scenario(location, folder)
        acknowledged, killed, seconds = run_forked(work, kill_after)
        check(acknowledged)
        with closing(Runtime(Settings.load())) as runtime:
            assert all(finding.ok for finding in doctor.examine(runtime)), "doctor found damage"
    return Counter(kills=killed, acknowledged=len(acknowledged)), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=25, help="for each scenario on each database")
    wanted, chance = parser.parse_args().kills, random.Random(1)
    with data_sets.postgres_server() as server, tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, XDG_DATA_HOME=home, ENGRAIN_EMBEDDING_MODEL="none", ENGRAIN_RERANK_MODEL="none")
        print("| Store | Killed during | Kills | Acknowledged saves, all found |\n|---|---|---|---|")
        for name, url in (("SQLite", None), ("PostgreSQL", server)):
            for scenario in (saves, imports, syncs, upgrades):
                counts, seconds = Counter(), one_round(scenario, url, None)[1]
                while counts["kills"] < wanted:
                    counts += one_round(scenario, url, chance.uniform(0, seconds))[0]
                print(f"| {name} | {scenario.__name__} | {counts['kills']} | {counts['acknowledged'] or ''} |")


if __name__ == "__main__":
    main()
