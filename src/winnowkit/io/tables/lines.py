"""The lines of a text file."""

import codecs
from collections import deque
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder
from itertools import chain

from winnowkit.io.files import FileError

MOST_CHARACTERS = 2**24  # in a line or a field
_NULL_CHARACTER = "there is a null character: if this is text in UTF-16, give --encoding"


class Lines:
    """Iterates over lines, each ending in a line feed, and reads no further ahead than asked."""

    def __init__(self, file: str, pieces: Iterable[bytes], encoding: str) -> None:
        self.file = file
        self.waiting: deque[str] = deque()
        self.n_characters = 0
        """In the lines given out so far."""
        self._runs = _runs_of_lines(file, pieces, encoding)

    def __iter__(self) -> Iterator[str]:
        while self.waiting or self._read():
            line = self.waiting.popleft()
            self.n_characters += len(line)
            yield line

    def peek(self, count: int, *, wait: bool) -> list[str]:
        """The next lines. Without `wait`, a pipe need only give one."""
        while len(self.waiting) < (count if wait else 1) and self._read():
            if sum(map(len, self.waiting)) > MOST_CHARACTERS:
                break
        return list(self.waiting)[:count]

    def _read(self) -> bool:
        self.waiting.extend(run := next(self._runs, []))
        return bool(run)


def _runs_of_lines(file: str, pieces: Iterable[bytes], encoding: str) -> Iterator[list[str]]:
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate=True)
    wrong_encoding = f"this is not {encoding} text: name the file's encoding with --encoding"
    line, unfinished = 1, ""
    for piece in chain(pieces, [b""]):
        try:
            text = decoder.decode(piece, final=not piece)
        except UnicodeError as error:
            before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            raise FileError(file, line + before.count(b"\n"), wrong_encoding) from None
        if (null := text.find("\0")) >= 0:
            raise FileError(file, line + text.count("\n", 0, null), _NULL_CHARACTER)
        lines = text.split("\n")
        lines[0] = unfinished + lines[0]
        if len(lines[0]) > MOST_CHARACTERS:
            raise FileError(file, line, f"the line is longer than {MOST_CHARACTERS:,} characters")
        unfinished = lines.pop() if piece or not lines[-1] else ""
        line += len(lines)
        if lines:
            yield [f"{text}\n" for text in lines]
