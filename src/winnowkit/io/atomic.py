"""Writing a file so that a kill or a full disk leaves the old one whole."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


@contextmanager
def atomic_writer(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path`, durably, if the block ends without an error."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device cannot be replaced
        with open(path, "wb") as file:
            yield file
        return

    target = os.path.realpath(os.fsdecode(path))  # so that a symbolic link stays one
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".winnowkit-{os.urandom(8).hex()}.tmp")
    try:
        with _create(temporary, target) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _create(temporary: str, target: str) -> BinaryIO:
    """With the permissions of the file that it replaces, from its first moment."""
    mode = stat.S_IMODE(os.stat(target).st_mode) if os.path.exists(target) else None
    try:
        file = open(  # noqa: SIM115
            temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)
        )
    except OSError as error:
        raise OSError(error.errno, error.strerror, target) from None
    if mode is not None:
        os.chmod(temporary, mode)  # the umask may have taken some away
    return file
