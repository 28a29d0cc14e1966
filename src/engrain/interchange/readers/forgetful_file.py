"""Opens Forgetful's SQLite file without changing it, or leaving anything beside it."""

import gzip
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from engrain.errors import Invalid

SQLITE_MAGIC = b"SQLite format 3\0"


@contextmanager
def open_read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """One snapshot, with what is still in the write-ahead log. The file may be gzipped, or in use."""
    path = path.resolve()
    log, in_use = Path(f"{path}-wal"), Path(f"{path}-shm").exists()
    try:
        with ExitStack() as stack:
            with path.open("rb") as raw:
                zipped = raw.read(2) == b"\x1f\x8b"
            if zipped or (log.exists() and not in_use):  # reading a log would make a file beside it
                copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="engrain-")), "copy.db")
                with gzip.open(path) if zipped else path.open("rb") as source, copy.open("wb") as target:
                    shutil.copyfileobj(source, target)
                if not zipped:
                    shutil.copyfile(log, f"{copy}-wal")
                address = copy.as_uri()
            else:
                address = f"{path.as_uri()}?{'mode=ro' if log.exists() else 'immutable=1'}"
            connection = stack.enter_context(closing(sqlite3.connect(address, uri=True, isolation_level=None)))
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.execute("PRAGMA trusted_schema = OFF")
            connection.execute("BEGIN")
            yield connection
    except (sqlite3.Error, EOFError, zlib.error, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Invalid(
            f"Cannot read {path} as a Forgetful database: {cause}. Check the file, or copy it again."
        ) from None


def tables_of(connection: sqlite3.Connection) -> set[str]:
    return {row[0] for row in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
