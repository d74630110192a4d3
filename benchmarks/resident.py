"""The process's resident memory, which includes what C libraries allocate. It needs Linux."""

import ctypes
import gc
from pathlib import Path

_PROCESS = Path("/proc/self")


def resident_bytes() -> int:
    return _status("VmRSS")


def private_bytes() -> int:
    """Leaves out the pages of files, which processes share."""
    return _status("RssAnon")


def peak_bytes() -> int:
    return _status("VmHWM")


def reset_peak() -> int:
    """Start a new peak from the memory now in use, and return that."""
    gc.collect()
    # Freed memory that the allocator has kept would be used again without showing.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    (_PROCESS / "clear_refs").write_text("5")
    return resident_bytes()


def _status(field: str) -> int:
    kibibytes = (_PROCESS / "status").read_text().partition(f"{field}:")[2].split()[0]
    return 1024 * int(kibibytes)
