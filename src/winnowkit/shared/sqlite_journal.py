"""The journal of one machine: a table in SQLite, in WAL mode.

Each call is one statement that gives at most one row. So no thread ever waits for the GIL while it
holds the database's lock, and a read waits for the GIL once, however many entries it brings.
"""

import errno
import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from winnowkit.shared import checkpoints
from winnowkit.shared.checkpoints import Progress
from winnowkit.shared.folder import Folder, private_opener
from winnowkit.shared.journal import BATCH_BYTES, BATCH_ENTRIES, Journal

# `total` is the size of all entries up to this one. The first row is the checkpoint's own entry.
_CREATE = """CREATE TABLE IF NOT EXISTS entries (
    position INTEGER PRIMARY KEY, total INTEGER NOT NULL, token TEXT NOT NULL, data BLOB NOT NULL
)"""
_BEGIN = "INSERT INTO entries SELECT ?, 0, ?, x'' WHERE NOT EXISTS (SELECT * FROM entries)"
_END = "SELECT position, token FROM entries ORDER BY position DESC LIMIT 1"
# In a full journal the total is NULL, and so no row is added.
_APPEND = """INSERT OR IGNORE INTO entries (token, data, total) VALUES (?, ?, (
    SELECT total + ? FROM (SELECT total FROM entries ORDER BY position DESC LIMIT 1)
    WHERE total - (SELECT total FROM entries ORDER BY position LIMIT 1) < ?
))"""
_READ = f"""SELECT CAST(group_concat(line, char(10)) AS BLOB) FROM (
    SELECT CASE WHEN next.position = last.position THEN next.token ELSE next.token || next.data END
        AS line
    FROM entries AS last, entries AS next
    WHERE last.position = ?
        AND next.position BETWEEN last.position AND last.position + {BATCH_ENTRIES}
        AND (next.position = last.position + 1 OR next.total <= last.total + {BATCH_BYTES})
    ORDER BY next.position
)"""
_TRIM = f"""DELETE FROM entries
    WHERE position < min(?, (SELECT min(position) FROM entries) + {BATCH_ENTRIES})"""
_IS_UNREAD = """SELECT 1 FROM entries
    WHERE token = ? AND position > (SELECT min(position) FROM entries)"""

_MOST_WAL_BYTES = 1 << 24
_MOST_SECONDS_BUSY = 30
_SHORTEST_NAP, _LONGEST_NAP = 5e-5, 2e-3


class SQLiteJournal(Journal):
    kind = "SQLite"

    def __init__(self, folder: Folder, max_backlog: int) -> None:
        super().__init__(folder, max_backlog)
        self._connection: sqlite3.Connection | None = None
        self._wal = f"{folder.journal}-wal"
        self._has_failed = False
        self._tidied_size = 0

    def end(self) -> tuple[int, str]:
        position, token = self._execute(_END)[0]
        return position, token

    def rejoin(self) -> None:
        path, tried = self.folder.checkpoint, None
        # The leader may trim behind a newer checkpoint between these two looks.
        while (progress := checkpoints.progress_in(path)) != tried:
            found = self._execute("SELECT token FROM entries WHERE position = ?", progress.position)
            if found[0] == (progress.token,):
                return
            tried = progress
        raise ValueError(
            f"{str(self.folder.journal)!r} does not go on from the checkpoint beside it. To start "
            "from that checkpoint, stop the workers and remove journal.db*"
        )

    def trim(self, progress: Progress) -> None:
        while self._execute(_TRIM, progress.position)[1]:
            pass

    def needs_replacement(self, token: str) -> bool:
        return self._execute(_IS_UNREAD, token)[0] is not None

    def flush(self) -> None:
        # SQLite's own way would keep writers out meanwhile. It has no lock on this file to lose.
        with suppress(FileNotFoundError), open(self._wal, "r+b") as wal:
            os.fsync(wal.fileno())

    def tidy(self) -> None:
        """Empty the WAL, which SQLite does only if the writers happen to pause."""
        try:
            size = os.path.getsize(self._wal)
        except FileNotFoundError:
            return
        # Emptying it takes room in the database, so on a small disk that must come early.
        lacks_room = self._has_failed or size > shutil.disk_usage(self.folder.path).free // 2
        if lacks_room or _MOST_WAL_BYTES < size != self._tidied_size:
            self._has_failed = False
            # Writing over the file is faster than growing it again.
            mode = "TRUNCATE" if lacks_room else "RESTART"
            with closing(self._connect(timeout=1)) as connection:
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)")  # most of it, beside writers
                is_busy = connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()[0]
            self._tidied_size = 0 if is_busy else size

    def disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            connection.close()

    def _make_checkpoint(self, learner: Any) -> None:
        if self.folder.journal.exists():
            raise ValueError(
                f"{str(self.folder.path)!r} has a journal, but has lost its checkpoint"
            )
        self._write_first_checkpoint(self.folder.checkpoint, learner)

    def _join(self) -> None:
        # Only if it is new: closing a file drops the locks of this process's other connections.
        if not self.folder.journal.exists():
            self.folder.remove_snapshots()  # they may be ahead of the checkpoint
            os.close(private_opener(self.folder.journal, os.O_CREAT | os.O_WRONLY))
        progress = checkpoints.progress_in(self.folder.checkpoint)
        self._execute("PRAGMA journal_mode = WAL")
        self._execute(_CREATE)
        if self._execute(_END)[0] is None:
            self._execute(_BEGIN, progress.position, progress.token)
        self.rejoin()

    def _append(self, token: str, data: bytes, size: int, replacement: Path | None) -> int | None:
        _, n_rows, position = self._execute(_APPEND, token, data, size, self.max_backlog)
        return position if n_rows else None

    def _read(self, position: int) -> bytes:
        return self._execute(_READ, position)[0][0] or b""

    def _execute(self, statement: str, *values: Any) -> tuple[Any, int, int | None]:
        """The row that it gives, how many it changed, and the position of the one it added."""
        # SQLite's own handler of a busy database sleeps for up to 0.1 s at a time.
        nap, deadline = _SHORTEST_NAP, time.monotonic() + _MOST_SECONDS_BUSY
        while True:
            try:
                with self.lock:
                    self._connection = self._connection or self._connect(timeout=0)
                    cursor = self._connection.execute(statement, values)
                    return cursor.fetchone(), cursor.rowcount, cursor.lastrowid
            except sqlite3.Error as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    self._has_failed = True  # the WAL may have the room that is needed
                    number = errno.ENOSPC if code == sqlite3.SQLITE_FULL else errno.EIO
                    raise OSError(number, str(error), str(self.folder.journal)) from error
            time.sleep(nap)
            nap = min(2 * nap, _LONGEST_NAP)

    def _connect(self, timeout: float) -> sqlite3.Connection:
        address = f"{self.folder.journal.as_uri()}?mode=rw"
        connection = sqlite3.connect(
            address, timeout, isolation_level=None, check_same_thread=False, uri=True
        )
        try:
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA secure_delete = OFF")
            connection.execute("PRAGMA wal_autocheckpoint = 0")
            connection.execute(f"PRAGMA journal_size_limit = {_MOST_WAL_BYTES}")
        except BaseException:
            connection.close()
            raise
        return connection
