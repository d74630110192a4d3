"""The journal of several machines: a Redis stream, and a checkpoint that it goes on from.

    <stream>               the entries, with the IDs <position>-1
    <stream>:head          a hash: the journal's identity, its end, and its checkpoint
    <stream>:replacements  the tokens of the entries that swap a model in, by position
    <stream>:file:<token>  a model file, as a list of pieces

Every change is one script, and so is atomic. A file expires unless a script comes to refer to it.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from winnowkit._core import no_fork
from winnowkit._utils.imports import require
from winnowkit.shared import checkpoints
from winnowkit.shared.checkpoints import Progress
from winnowkit.shared.folder import Folder, private_writer, remove
from winnowkit.shared.journal import (
    BATCH_BYTES,
    BATCH_ENTRIES,
    TOKEN_LENGTH,
    Journal,
    LostPlaceError,
    new_token,
)

# `total` is the size of all entries up to one: the last, the checkpoint's, or the first kept.
_PRELUDE = """
local stream = KEYS[1]
local head_key, replacements = stream .. ':head', stream .. ':replacements'
local head, fields = {}, redis.call('HGETALL', head_key)
for i = 1, #fields, 2 do head[fields[i]] = fields[i + 1] end

local function id(position) return string.format('%d-1', position) end
local function file(token) return stream .. ':file:' .. token end
local function entry_at(position)
    local found = redis.call('XRANGE', stream, id(position), id(position))[1]
    if found then return found[2][2], tonumber(found[2][4]) end
end
local function keep_file(token, n_pieces)
    if redis.call('LLEN', file(token)) ~= tonumber(n_pieces) then error('an upload was lost') end
    redis.call('PERSIST', file(token))
end
"""
_BEGIN = """
local identity, position, token, upload, n_pieces = unpack(ARGV)
if head.identity then return redis.call('UNLINK', file(upload)) end
keep_file(upload, n_pieces)
redis.call('UNLINK', stream, replacements)
redis.call('XADD', stream, id(position), 'token', token, 'total', 0, 'data', '')
redis.call('HSET', head_key, 'identity', identity, 'position', position, 'token', token,
    'total', 0, 'first_total', 0,
    'checkpoint', upload, 'checkpoint_position', position, 'checkpoint_total', 0)
"""
_APPEND = """
local identity, token, data, size, max_backlog, n_pieces = unpack(ARGV)
if head.identity ~= identity then return {head.identity or ''} end
if head.total - head.first_total >= tonumber(max_backlog) then
    redis.call('UNLINK', file(token))
    return {identity}
end
local position, total = head.position + 1, head.total + size
if n_pieces ~= '0' then
    keep_file(token, n_pieces)
    redis.call('ZADD', replacements, position, token)
end
redis.call('XADD', stream, id(position), 'token', token, 'total', total, 'data', data)
redis.call('HSET', head_key, 'position', position, 'token', token, 'total', total)
return {identity, position}
"""
_READ = f"""
local position = tonumber(ARGV[1])
local lines, size = {{entry_at(position) or ''}}, 0
while lines[1] ~= '' and #lines <= {BATCH_ENTRIES} and size < {BATCH_BYTES} do
    local entries = redis.call('XRANGE', stream, id(position + #lines), '+', 'COUNT', 32)
    if #entries == 0 then break end
    for _, entry in ipairs(entries) do
        lines[#lines + 1] = entry[2][2] .. entry[2][6]
        size = size + #entry[2][6]
    end
end
return table.concat(lines, '\\n')
"""
# Without an upload, it only says whether one is due.
_TRIM = """
local position, token, least_gain, max_backlog, upload, n_pieces = unpack(ARGV)
local found, total = entry_at(position)
local is_due = found == token and total - head.checkpoint_total >= tonumber(least_gain)
if not upload then return is_due end
if not is_due then return redis.call('UNLINK', file(upload)) end
keep_file(upload, n_pieces)

-- While there is room, keep what follows the last checkpoint, for machines that are a bit behind.
local first, first_total = head.checkpoint_position, head.checkpoint_total
if head.total - first_total > max_backlog / 2 then first, first_total = position, total end
redis.call('HSET', head_key, 'first_total', first_total,
    'checkpoint', upload, 'checkpoint_position', position, 'checkpoint_total', total)
redis.call('UNLINK', file(head.checkpoint))
redis.call('XTRIM', stream, 'MINID', id(first))
for _, used in ipairs(redis.call('ZRANGEBYSCORE', replacements, 0, first)) do
    redis.call('UNLINK', file(used))
end
redis.call('ZREMRANGEBYSCORE', replacements, 0, first)
"""

_PIECE_BYTES = 1 << 20
_LEAST_BYTES_BETWEEN_UPLOADS = 1 << 20
_SECONDS_TO_UPLOAD = 600
_SECONDS_TO_ANSWER = 5


class RedisJournal(Journal):
    kind = "Redis"

    def __init__(self, folder: Folder, max_backlog: int, url: str, stream: str) -> None:
        super().__init__(folder, max_backlog)
        self._stream, self._head = stream, f"{stream}:head"
        self._client, self._passwords = _client_for(url)
        self._errors = require("redis", "redis").RedisError, OSError
        self._scripts = {
            script: self._client.register_script(_PRELUDE + script)
            for script in (_BEGIN, _APPEND, _READ, _TRIM)
        }

    def end(self) -> tuple[int, str]:
        identity, position, token = self._look_up("identity", "position", "token")
        self._check_identity(identity)
        return int(position), token

    def rejoin(self) -> None:
        if not self._look_up("identity")[0]:
            self._begin(self.folder.checkpoint)
        identity, checkpoint = self._look_up("identity", "checkpoint")
        self._check_identity(identity)
        self._download(checkpoint, self.folder.checkpoint, checkpoints.read)

    def trim(self, progress: Progress) -> None:
        # An upload is worth its cost once it frees as much as it takes.
        size = max(self.folder.checkpoint.stat().st_size, _LEAST_BYTES_BETWEEN_UPLOADS)
        least_gain = max(min(size, self.max_backlog // 4), TOKEN_LENGTH)
        arguments = progress.position, progress.token, least_gain, self.max_backlog
        if self._run(_TRIM, *arguments):
            upload = new_token()
            self._run(_TRIM, *arguments, upload, self._upload(self.folder.checkpoint, upload))

    def fetch_replacement(self, token: str) -> None:
        if not self.folder.replacement(token).exists():
            with suppress(FileNotFoundError):
                self._download(token, self.folder.replacement(token))

    def disconnect(self) -> None:
        self._client.connection_pool.disconnect(inuse_connections=False)

    def _make_checkpoint(self, learner: Any) -> None:
        if not self._look_up("identity")[0]:
            # Another machine may begin first, so this is only a candidate.
            candidate = self.folder.replacement(new_token())
            try:
                self._write_first_checkpoint(candidate, learner)
                self._begin(candidate)
            finally:
                remove(candidate)
        tried = None
        while (checkpoint := self._look_up("checkpoint")[0]) != tried:
            with suppress(FileNotFoundError):  # a newer one has taken its place
                return self._download(checkpoint, self.folder.checkpoint, checkpoints.read)
            tried = checkpoint
        raise OSError(f"Redis has lost the checkpoint of the stream {self._stream!r}")

    def _join(self) -> None:
        with suppress(ConnectionError):  # a worker that starts while Redis is down can still score
            if not self._look_up("identity")[0]:
                self._begin(self.folder.checkpoint)
            if self._look_up("identity")[0] != self.identity:
                raise ValueError(self._belongs_to_another())

    def _append(self, token: str, data: bytes, size: int, replacement: Path | None) -> int | None:
        n_pieces = 0 if replacement is None else self._upload(replacement, token)
        arguments = self.identity, token, data, size, self.max_backlog, n_pieces
        identity, *position = self._run(_APPEND, *arguments)
        self._check_identity(identity.decode())
        return position[0] if position else None

    def _read(self, position: int) -> bytes:
        return bytes(self._run(_READ, position))

    def _check_identity(self, identity: str) -> None:
        if not identity:
            raise LostPlaceError(
                f"Redis has lost the stream {self._stream!r}. It is being begun again"
            )
        if identity != self.identity:
            raise OSError(self._belongs_to_another())

    def _belongs_to_another(self) -> str:
        return (
            f"the stream {self._stream!r} belongs to another model than the one in "
            f"{str(self.folder.path)!r}: choose another stream, or an empty folder to join it"
        )

    def _begin(self, path: Path) -> None:
        progress, upload = checkpoints.progress_in(path), new_token()
        n_pieces = self._upload(path, upload)
        self._run(_BEGIN, progress.identity, progress.position, progress.token, upload, n_pieces)

    # Files

    def _upload(self, path: Path, token: str) -> int:
        """Return the number of pieces."""
        key, n_pieces = f"{self._stream}:file:{token}", 0
        with open(path, "rb") as file:
            for piece in iter(partial(file.read, _PIECE_BYTES), b""):
                together = self._client.pipeline().rpush(key, piece)
                self._call(together.expire(key, _SECONDS_TO_UPLOAD).execute)
                n_pieces += 1
        return n_pieces

    def _download(
        self, token: str, path: Path, check: Callable[[Path], object] = lambda path: None
    ) -> None:
        key = f"{self._stream}:file:{token}"
        with private_writer(path) as file:
            for number in range(max(self._call(self._client.llen, key), 1)):
                if (piece := self._call(self._client.lindex, key, number)) is None:
                    raise FileNotFoundError(f"Redis no longer has {key!r}")
                file.write(piece)
            file.flush()
            check(Path(file.name))

    # Calls

    def _look_up(self, *fields: str) -> list[str]:
        values = self._call(self._client.hmget, self._head, fields)
        return [(value or b"").decode() for value in values]

    def _run(self, script: str, *arguments: Any) -> Any:
        return self._call(self._scripts[script], [self._stream], arguments)

    def _call(self, command: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with no_fork:
                return command(*arguments)
        except self._errors as error:
            problem = str(error)
        for password in self._passwords:  # a server may quote the command that it refuses
            problem = problem.replace(password, "***")
        raise ConnectionError(f"the journal in Redis cannot be used: {problem}")


def _client_for(url: str) -> tuple[Any, list[str]]:
    """A client that has not connected yet, and the passwords that no message may show."""
    redis = require("redis", "redis")
    with suppress(TypeError, ValueError):  # their messages quote the URL
        parts = urlsplit(url)
        # An unescaped "/", "?" or "#" would turn part of a password into the host or the port.
        if url.count("@") == parts.netloc.count("@"):
            client = redis.Redis.from_url(
                url,
                socket_timeout=_SECONDS_TO_ANSWER,
                socket_connect_timeout=_SECONDS_TO_ANSWER,
                # If only the answer was lost, a retry would add the entry twice.
                retry=redis.retry.Retry(redis.backoff.NoBackoff(), 0),
            )
            passwords = [unquote(parts.password or ""), *parse_qs(parts.query).get("password", [])]
            return client, list(filter(None, passwords))
    raise ValueError(
        "journal must be None, or a URL such as redis://host:6379/0, with any special characters "
        "in its password percent-encoded"
    )
