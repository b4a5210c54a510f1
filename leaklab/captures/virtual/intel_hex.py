"""Reads Intel HEX, the format that the programmers take."""

from __future__ import annotations

from pathlib import Path

from leaklab._files import read_bounded
from leaklab.errors import InputError

#: Several times the text of the largest flash.
MAX_FILE_BYTES = 8 << 20

_DATA, _END, _SEGMENT, _SEGMENT_START, _LINEAR, _LINEAR_START = range(6)
_SIZES = {_END: 0, _SEGMENT: 2, _SEGMENT_START: 4, _LINEAR: 2, _LINEAR_START: 4}


def read_file(path: Path) -> bytes:
    """The contents of a firmware file."""
    return read_bounded(path, MAX_FILE_BYTES, "firmware")


def read_hex(path: Path) -> list[tuple[int, bytes]]:
    """The address and bytes of each data record, lowest first."""
    content = read_file(path)
    if content.startswith(b"\x7fELF"):
        raise InputError(f"{path} is an ELF file; convert it with arm-none-eabi-objcopy -O ihex")
    records: list[tuple[int, bytes]] = []
    base, ended = 0, False
    text = content.decode("utf-8-sig", "replace").rstrip("\x1a")
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        try:
            if ended:
                raise ValueError("it follows the end-of-file record")
            kind, offset, data = _record(line.strip())
        except ValueError as error:
            raise InputError(
                f"line {number} of {path} is not Intel HEX: {error}; build the file again"
            ) from None
        if kind == _DATA and data:
            records.append((base + offset, data))
        elif kind in (_SEGMENT, _LINEAR):
            base = int.from_bytes(data) << (4 if kind == _SEGMENT else 16)
        ended = kind == _END
    if not records or not ended:
        lack = "no end-of-file record, so it was cut short" if records else "no data"
        raise InputError(f"{path} has {lack}; build the file again")
    end = 0
    for address, data in (records := sorted(records)):
        if address < end:
            raise InputError(f"{path} gives address {address:#010x} twice; build the file again")
        end = address + len(data)
    return records


def _record(line: str) -> tuple[int, int, bytes]:
    if not line.startswith(":"):
        raise ValueError("it does not start with a colon")
    try:
        record = bytes.fromhex(line[1:])
    except ValueError:
        raise ValueError("it is not pairs of hex digits") from None
    if len(record) < 5 or len(record) != record[0] + 5:
        raise ValueError("it does not have the length that it states")
    if sum(record) & 0xFF:
        raise ValueError("its checksum is wrong")
    kind, data = record[3], record[4:-1]
    if kind != _DATA and _SIZES.get(kind) != len(data):
        raise ValueError(f"there is no record of type {kind} with {len(data)} bytes")
    return kind, int.from_bytes(record[1:3]), data
