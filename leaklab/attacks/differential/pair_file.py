"""Reads a text file of ciphertext pairs, one pair a line. Comments are dropped unread."""

import itertools
import re
from pathlib import Path

import numpy as np

from leaklab._files import read_bounded
from leaklab._runtime import Array
from leaklab.errors import InputError

#: About a million pairs of 16-byte blocks.
MAX_BYTES = 64 << 20

_COMMENT = re.compile("#|//")
_SEPARATORS = re.compile(r"""[\s,;:|"'“”‘’()\[\]{}\ufeff\u200b\x1a]+""")
_HEX = re.compile("[0-9a-f]*")
#: A line with this in it is data, however mistyped, and never a heading.
_LIKE_DATA = re.compile("[0-9a-f]{16}")


def read_pairs(path: Path, size: int) -> tuple[Array, Array]:
    """The first and the second block of each line, as two arrays of rows × ``size`` bytes."""
    headings: set[str] = set()
    data = bytearray()
    for number, line in enumerate(re.split("\r\n|\r|\n", _text(path)), 1):
        content = _COMMENT.split(line, maxsplit=1)[0].lower()
        words = [word.removeprefix("0x") for word in _SEPARATORS.split(content) if word]
        words = _without_remark(words, size)
        digits = "".join(words)
        if not words or digits in headings:
            continue
        if not data and not _HEX.fullmatch(digits) and not _LIKE_DATA.search(digits):
            headings.add(digits)
        elif problem := _problem(words, digits, size):
            raise InputError(
                f"{path}, line {number}: {problem}; a line holds a correct and a faulty "
                f"ciphertext of {2 * size} hex digits each, and a comment starts with #"
            )
        else:
            data += bytes.fromhex(digits)
    if not data:
        raise InputError(
            f"{path} has no pairs; write a correct and a faulty ciphertext in hex on each line"
        )
    pairs = np.frombuffer(data, np.uint8).reshape(-1, 2, size)
    return pairs[:, 0], pairs[:, 1]


def _without_remark(words: list[str], size: int) -> list[str]:
    """Drops text that follows a whole pair, such as a spreadsheet's column of remarks."""
    end = next((i for i, word in enumerate(words) if not _HEX.fullmatch(word)), len(words))
    whole = sum(map(len, words[:end])) == 4 * size
    return words[:end] if whole and not _LIKE_DATA.search("".join(words[end:])) else words


def _problem(words: list[str], digits: str, size: int) -> str | None:
    if not _HEX.fullmatch(digits):
        return f"{next(word for word in words if not _HEX.fullmatch(word))[:40]!r} is not hex"
    if len(digits) != 4 * size:
        return f"found {len(digits)} hex digits, not {4 * size}"
    if len(words) > 1 and 2 * size not in itertools.accumulate(map(len, words)):
        return "the two values differ in length"
    return None


def _text(path: Path) -> str:
    raw = read_bounded(path, MAX_BYTES, "pairs; use a part of it")
    if raw[:2] in (b"\xff\xfe", b"\xfe\xff"):
        encoding = "utf-16"
    elif 0 in raw[:2]:
        encoding = "utf-16-le" if raw[0] else "utf-16-be"
    else:
        encoding = "utf-8"
    text = raw.decode(encoding, errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not a text file; save the pairs as text or CSV")
    return text
