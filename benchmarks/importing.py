"""What `engrain import` costs beside the embedding model alone, on the same passages."""

import argparse
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks import data_sets
from engrain.search.models.embedders import load_embedder
from engrain.settings import Settings

_BATCH = 128


def seconds(call, *arguments):
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def embed_alone(embedder, texts):
    for start in range(0, len(texts), _BATCH):
        embedder.passages(texts[start : start + _BATCH])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="JSON lines of memory_save arguments, gzipped or not")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    embedder, ratios = load_embedder(Settings.load(), True), []
    print(f"{'Passages':>10}{'Import, s':>12}{'Model alone, s':>17}{'Ratio':>8}")
    for _ in range(arguments.rounds):
        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder, "store.db")
            whole = seconds(data_sets.engrain, store, "import", arguments.file)  # with start-up and the model's loading
            with closing(sqlite3.connect(store)) as connection:
                texts = [text for (text,) in connection.execute("SELECT text FROM passages ORDER BY id")]
                assert connection.execute("SELECT count(*) FROM vectors").fetchone() == (len(texts),)
        alone = seconds(embed_alone, embedder, texts)
        ratios.append(whole / alone)
        print(f"{len(texts):>10,}{whole:>12.1f}{alone:>17.1f}{ratios[-1]:>8.2f}")
    print(f"Median ratio: {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    main()
