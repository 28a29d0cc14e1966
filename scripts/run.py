"""Runs `engrain` from this checkout, installing it first if need be: `python scripts/run.py demo`."""

import subprocess
import sys

from environment import install

sys.exit(subprocess.call([install(), "-m", "engrain", *sys.argv[1:]]))
