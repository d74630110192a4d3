"""The lines of a text file."""

import codecs
import re
from collections import deque
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder, StringIO
from itertools import chain, islice

from winnowkit.io.files import FileError

MOST_CHARACTERS = 2**24  # in a row, on however many lines
_NULL_CHARACTER = "there is a null character: if this is text in UTF-16, give --encoding"
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


class Lines:
    """Iterates over lines, each ending in a line feed, and reads no further ahead than asked."""

    def __init__(
        self, file: str, pieces: Iterable[bytes], encoding: str, strict: bool = True
    ) -> None:
        """Unless `strict`, bytes that are not text are left for `check_decoded` to refuse."""
        self.file, self._encoding = file, encoding
        self.n_lines = self.n_characters = 0
        """In what has been given out so far."""
        self.n_waiting = 0
        """Lines that have arrived, and have not been given out."""
        self._runs = _runs_of_lines(file, pieces, encoding, strict)
        self._text, self._start = "", 0

    def __iter__(self) -> Iterator[str]:
        while self.n_waiting or self._read(1, MOST_CHARACTERS):
            line = self._text[self._start : self._text.index("\n", self._start) + 1]
            self.skip(1, len(line))
            yield line

    def check_decoded(self, line: str) -> None:
        if found := _NOT_TEXT.search(line):
            problem = _NULL_CHARACTER if found[0] == "\0" else _wrong_encoding(self._encoding)
            raise FileError(self.file, self.n_lines, problem)

    def peek(self, most_lines: int, most_characters: int, *, wait: bool) -> tuple[str, int]:
        """The next lines, up to the one that passes `most_characters`, and their number.

        Without `wait`, a pipe need only give one.
        """
        self._read(most_lines if wait else 1, most_characters)
        stop = self._text.find("\n", self._start + most_characters) + 1 or len(self._text)
        if most_lines < self.n_waiting:
            lines = re.compile(f"(?:.*\n){{0,{most_lines}}}+").match(self._text, self._start, stop)
            stop = lines.end() if lines else stop
        return self._text[self._start : stop], self._text.count("\n", self._start, stop)

    def leave_out(self, numbers: range) -> None:
        """Pass over the first lines, or empty some that come later, before any has been read."""
        if numbers.start == 1:
            deque(islice(self, len(numbers)), 0)
            return
        head = self.peek(numbers.stop - 1, MOST_CHARACTERS, wait=True)[0]
        kept = ("\n" if n in numbers else line for n, line in enumerate(StringIO(head), 1))
        self._text = "".join(kept) + self._text[len(head) :]

    def skip(self, n_lines: int, n_characters: int) -> None:
        self.n_lines, self.n_waiting = self.n_lines + n_lines, self.n_waiting - n_lines
        self.n_characters, self._start = (
            self.n_characters + n_characters,
            self._start + n_characters,
        )

    def _read(self, n_lines: int, n_characters: int) -> bool:
        """Until more than either is waiting, or the file ends."""
        runs, size = [], len(self._text) - self._start
        while self.n_waiting < n_lines and size <= n_characters and (run := next(self._runs, None)):
            runs.append(run[0])
            size, self.n_waiting = size + len(run[0]), self.n_waiting + run[1]
        if runs:
            self._text, self._start = "".join([self._text[self._start :], *runs]), 0
        return bool(runs)


def _wrong_encoding(encoding: str) -> str:
    return f"this is not {encoding} text: name the file's encoding with --encoding, such as cp1252"


def _runs_of_lines(
    file: str, pieces: Iterable[bytes], encoding: str, strict: bool
) -> Iterator[tuple[str, int]]:
    """Whole lines as they arrive, and their number."""
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    decoding = codecs.getincrementaldecoder(codec)("strict" if strict else "surrogateescape")
    decoder = IncrementalNewlineDecoder(decoding, translate=True)
    line, unfinished = 1, StringIO()
    for piece in chain(pieces, [b""]):
        try:
            text = decoder.decode(piece, final=not piece)
        except UnicodeError as error:
            before = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            raise FileError(file, line + before.count(b"\n"), _wrong_encoding(encoding)) from None
        if strict and (null := text.find("\0")) >= 0:
            raise FileError(file, line + text.count("\n", 0, null), _NULL_CHARACTER)
        if not piece and (text or unfinished.tell()) and not text.endswith("\n"):
            text += "\n"
        stop, count = text.rfind("\n") + 1, text.count("\n")
        if unfinished.tell() + (text.index("\n") if count else len(text)) > MOST_CHARACTERS:
            raise FileError(file, line, f"the line is longer than {MOST_CHARACTERS:,} characters")
        if count:
            yield unfinished.getvalue() + text[:stop], count
            line, unfinished = line + count, StringIO()
        unfinished.write(text[stop:])
