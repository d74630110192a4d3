"""Reading on a second thread, while the first learns."""

import queue
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

_MOST_WAITING = 2


def ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The same items and the same error, if any, but made in advance."""
    made: queue.SimpleQueue[tuple[Item] | BaseException | None] = queue.SimpleQueue()
    room, abandoned = threading.Semaphore(_MOST_WAITING), threading.Event()

    def make() -> None:
        try:
            for item in items:
                made.put((item,))
                room.acquire()
                if abandoned.is_set():
                    return
            made.put(None)
        except BaseException as error:
            made.put(error)

    # A daemon, since it may be waiting on a pipe when the command fails.
    threading.Thread(target=make, daemon=True).start()
    try:
        while (message := made.get()) is not None:
            if isinstance(message, BaseException):
                raise message
            room.release()
            yield message[0]
    finally:
        abandoned.set()
        room.release()
