"""How long each hook takes beside `python -c "import json"`, through the installed command.

python -m benchmarks.hooks [--entries 1000] [--rounds 30]
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.hooks import add_entry, add_page, payload, repository
from tests.support.prompts import LOG

BAR = 4
BASELINE = 'python -c "import json"'


def fill(root, entries):
    """The sample log, then entries of the same shape whose words are drawn from it and from made-up names."""
    chance = random.Random(0)
    words = " ".join(f"{title} {why}" for _, title, why, _, _ in LOG).replace(".", "").split()
    words += [f"part{number}" for number in range(2000)]

    def text(length):
        return " ".join(chance.choices(words, k=length))

    made = [("decision", text(7), text(60), [(text(3), text(12)), (text(3), text(12))]) for _ in range(entries)]
    for number, (kind, title, why, rejected, *_) in enumerate([*LOG, *made][:entries]):
        add_entry(root, title, why, rejected, [f"src/module_{number // 2}.py:10-20"], kind=kind)
    for number in range(10):
        add_page(root, f"concept-{number}", text(3))


def timed(command, sent, variables):
    started = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(sent).encode(), env=variables, capture_output=True, check=True)
    return time.perf_counter() - started, done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    engrain = shutil.which("engrain", path=Path(sys.executable).parent)
    with tempfile.TemporaryDirectory() as scratch:
        variables = {**os.environ, "XDG_DATA_HOME": scratch, "LOCALAPPDATA": scratch}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
        root, unmarked = repository(Path(scratch, "marked")), repository(Path(scratch, "unmarked"), marked=False)
        fill(root, options.entries)

        def hook(event, place, session):
            sent = payload("claude", event, place, session, "Let's add a Redis cache for prices", "src/module_1.py")
            seconds, said = timed([engrain, "hook", event, "--client", "claude"], sent, variables)
            assert bool(said) == (place == root), f"{event} gave the wrong answer"
            return seconds

        rebuild = hook("session-start", root, "first")
        times = {}
        for number in range(options.rounds):  # taking turns, so that a busy moment slows all alike
            times.setdefault(BASELINE, []).append(timed([sys.executable, "-c", "import json"], {}, variables)[0])
            for event in ("session-start", "prompt", "file"):
                times.setdefault(event, []).append(hook(event, root, str(number)))
            times.setdefault("without the marker", []).append(hook("file", unmarked, str(number)))

    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    print(f"{options.entries:,} entries, median of {options.rounds} runs. The bar is {BAR} times the first row.")
    for name, seconds in {**medians, "once after files change (one run)": rebuild}.items():
        print(f"{name:<36}{seconds * 1000:8.1f} ms{seconds / medians[BASELINE]:7.2f}x")
    sys.exit(max(medians.values()) > BAR * medians[BASELINE])


if __name__ == "__main__":
    main()
