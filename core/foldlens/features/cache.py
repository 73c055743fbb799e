"""Results kept on disk under a digest of everything that went into them."""

import hashlib
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import batched

import platformdirs

from foldlens import __version__

_KEYS_PER_QUERY = 500


def digest(*ingredients: object) -> bytes:
    """A key for a result. Each ingredient is bytes, or has a repr that says all about it."""
    whole = hashlib.sha256(__version__.encode())
    for each in ingredients:
        data = each if isinstance(each, bytes) else ascii(each).encode()
        whole.update(len(data).to_bytes(8))
        whole.update(data)
    return whole.digest()[:20]


def recall(keys: Sequence[bytes]) -> dict[bytes, bytes]:
    """The results that are known."""
    known: dict[bytes, bytes] = {}
    with suppress(sqlite3.Error, OSError), _database() as database:
        for some in batched(keys, _KEYS_PER_QUERY, strict=False):
            marks = ",".join("?" * len(some))
            known.update(database.execute(f"SELECT * FROM results WHERE key IN ({marks})", some))
    return known


def remember(results: Mapping[bytes, bytes]) -> None:
    """Keep results. A cache that is full, locked or read-only costs time, and nothing else."""
    with suppress(sqlite3.Error, OSError), _database() as database:
        database.executemany("REPLACE INTO results VALUES (?, ?)", results.items())


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    path = platformdirs.user_cache_path("foldlens", ensure_exists=True) / "features.sqlite"
    with closing(sqlite3.connect(path, timeout=0.5)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS results (key BLOB PRIMARY KEY, value BLOB)")
        yield database
