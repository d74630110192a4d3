"""The container of a model file: an uncompressed zip of .npy arrays, with a JSON header.

The zip format gives every member a checksum. The header lists the arrays, so none can go missing
unnoticed, and an array is only ever a view of bytes that are really in the file. Arrays start at
multiples of 64 bytes, so that they can be used where they lie.
"""

import encodings.cp437  # noqa: F401 - or zipfile would import it late, where a fork may come
import io
import json
import math
import mmap
import struct
import zipfile
import zlib
from typing import Any, BinaryIO

import numpy as np

from winnowkit._utils.types import Array, State

HEADER = "header.json"
DTYPES = ("<f8", "<f4", "<i8", "<i4", "<u4", "|u1")
CHUNK_BYTES = 1 << 24
ALIGNMENT = 64
_LOCAL_HEADER = struct.Struct("<26x2H")  # it ends with the lengths of the name and the extra field
_ZIP64_BYTES = 20
_PADDING_ID = 0xD935  # the extra field that Android's zipalign uses
DAMAGE = (
    zipfile.BadZipFile,
    struct.error,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


def write(file: BinaryIO, header: State, arrays: dict[str, Array]) -> None:
    layout = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    # Escaped, two halves of a surrogate pair would come back as one character.
    text = json.dumps({**header, "arrays": layout}, allow_nan=False, ensure_ascii=False)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(HEADER), text.encode("utf-8", "surrogatepass"))
        for name, array in arrays.items():
            aligned = _aligned(_member(f"{name}.npy"), archive.start_dir)
            with archive.open(aligned, "w", force_zip64=True) as member:
                _write_array(member, array)


def _member(name: str) -> zipfile.ZipInfo:
    """With no date, so that equal models make equal files."""
    member = zipfile.ZipInfo(name)
    member.external_attr = 0o644 << 16
    return member


def _aligned(member: zipfile.ZipInfo, offset: int) -> zipfile.ZipInfo:
    """NumPy pads its own header, so the array is aligned if the member is."""
    start = offset + _LOCAL_HEADER.size + len(member.filename) + _ZIP64_BYTES
    padding = -(start + 6) % ALIGNMENT
    member.extra = struct.pack(f"<3H{padding}x", _PADDING_ID, 2 + padding, ALIGNMENT)
    return member


def _write_array(member: Any, array: Array) -> None:
    description = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(member, description)
    if not array.size:
        return
    # In pieces, so that a strided view is never copied whole and other threads can run.
    step = 1 + CHUNK_BYTES * len(array) // array.nbytes
    for start in range(0, len(array), step):
        member.write(np.ascontiguousarray(array[start : start + step]).data)


class ArchiveReader:
    """Raises one of DAMAGE for a file that is not whole."""

    def __init__(self, file: BinaryIO, *, mapped: bool = False) -> None:
        self._file = file if file.seekable() else io.BytesIO(file.read())
        self._size = self._bytes_left = self._file.seek(0, io.SEEK_END)
        self._archive = zipfile.ZipFile(self._file)
        self._mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if mapped else None
        self.header: State = json.loads(self._read(HEADER).tobytes())

    def arrays(self) -> dict[str, Array]:
        arrays = {}
        for name, (dtype, shape) in self.header["arrays"].items():
            content = self._read(f"{name}.npy")
            if dtype not in DTYPES or not all(type(n) is int and n >= 0 for n in shape):
                raise ValueError(f"the array {name!r} is of an unknown kind")
            start = 10 + int.from_bytes(content[8:10].tobytes(), "little")
            if len(content) - start != math.prod(shape) * np.dtype(dtype).itemsize:
                raise ValueError(f"the array {name!r} is of the wrong size")
            # Another byte order or layout would be read as other numbers.
            own = f"{{'descr': {dtype!r}, 'fortran_order': False, 'shape': {tuple(shape)}"
            if not content[10:start].tobytes().startswith(own.encode()):
                raise ValueError(f"the array {name!r} is not laid out as the header says")
            arrays[name] = content[start:].view(dtype).reshape(shape)
        return arrays

    def _read(self, name: str) -> Array:
        member = self._archive.getinfo(name)
        self._bytes_left -= member.file_size
        is_within = self._bytes_left >= 0 and 0 <= member.header_offset < self._size
        if member.compress_type != zipfile.ZIP_STORED or not is_within:
            raise ValueError(f"{name!r} is compressed, or larger than the file")
        self._archive.open(member).close()  # which checks the member's own header
        self._file.seek(member.header_offset)
        lengths = _LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))
        start = member.header_offset + _LOCAL_HEADER.size + sum(lengths)
        if self._mapping is not None:
            content: Array = np.frombuffer(self._mapping, np.uint8, member.file_size, start)
        else:
            content = self._copy(start, member.file_size)
        if zlib.crc32(content.data) != member.CRC or member.compress_size != member.file_size:
            raise ValueError(f"{name!r} fails its checksum")
        return content

    def _copy(self, start: int, size: int) -> Array:
        room = np.empty(size + ALIGNMENT, np.uint8)
        content = room[-room.ctypes.data % ALIGNMENT :][:size]
        self._file.seek(start)
        for offset in range(0, size, CHUNK_BYTES):
            piece = content[offset : offset + CHUNK_BYTES]
            if self._read_into(piece) != len(piece):
                raise EOFError("the file ends too soon")
        return content

    def _read_into(self, piece: Array) -> int:
        if hasattr(self._file, "readinto"):
            return int(self._file.readinto(piece.data))
        data = self._file.read(len(piece))
        piece[: len(data)] = np.frombuffer(data, np.uint8)
        return len(data)
