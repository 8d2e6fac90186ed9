"""Room on disk for what a step must remember, so that an export's memory does not grow with the corpus."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mainblock.pipelines.export.errors import ExportError


@contextmanager
def scratch_database(schema: str) -> Iterator[sqlite3.Connection]:
    """SQLite keeps a database without a name in the temporary folder, and deletes it even if we are killed."""
    with closing(sqlite3.connect("")) as database:
        try:
            database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -50000; {schema}")
            yield database
        except sqlite3.OperationalError as error:
            raise ExportError(f"temporary file: {error}; set TMPDIR to a folder with more room") from error
