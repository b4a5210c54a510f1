"""The datasets of another tool's HDF5 file as tables, read only from within that file."""

from __future__ import annotations

import contextlib
import itertools
import math
import weakref
import zlib
from pathlib import Path

import h5py
import numpy as np

from leaklab._runtime import Array
from leaklab.captures.formats.spool import check_expansion
from leaklab.captures.store.disk import OpenFile, size_text
from leaklab.captures.store.heaps import GuardedFile
from leaklab.captures.store.layout import extent_of
from leaklab.captures.store.reader import diagnosed
from leaklab.captures.store.tables import RawTable, Table
from leaklab.errors import InputError

_MOST_OBJECTS = 20_000
_MOST_CHUNK_BYTES = 128 << 20
_MOST_RECORD_BYTES = 1 << 20
_DEFLATE, _SHUFFLE, _CHECKSUM, _LZF = 1, 2, 3, 32000
#: The filters that are read, in the order in which HDF5's writers apply them.
_PIPELINES = [
    [*shuffle, *pack, *checksum]
    for shuffle in ([], [_SHUFFLE])
    for pack in ([], [_DEFLATE], [_LZF])
    for checksum in ([], [_CHECKSUM])
] + [[_CHECKSUM, _DEFLATE], [_CHECKSUM, _SHUFFLE, _DEFLATE]]
#: HDF5 keeps several kilobytes for every chunk that one read touches.
_CHUNKS_AT_ONCE = 2048


class HDF5File:
    """An open file, which closes once no table needs it."""

    def __init__(self, path: Path) -> None:
        self.path, self.size = path, path.stat().st_size
        self._file = OpenFile(path, "rb")
        with self.diagnosed():
            self.root = h5py.File(GuardedFile(self._file), "r", rdcc_nbytes=16 << 20)
        self.close = weakref.finalize(self, _close, self.root, self._file)

    def diagnosed(self) -> contextlib.AbstractContextManager[None]:
        """A block in which h5py's exceptions become one line."""
        return diagnosed(self.path, "HDF5 file")

    def datasets(self) -> dict[str, h5py.Dataset]:
        """Every dataset by its path. Soft links are not followed, and external ones refused."""
        found, groups, seen, count = {}, [("", self.root)], {self.root["/"].id}, 0
        for prefix, group in groups:
            for name in group:
                if (count := count + 1) > _MOST_OBJECTS:
                    raise InputError(f"{self.path} has more than {_MOST_OBJECTS:,} datasets")
                link = group.get(name, getlink=True)
                if isinstance(link, h5py.ExternalLink):
                    raise self._elsewhere(prefix + name)
                # MATLAB keeps the insides of its cells and objects under names with a "#".
                if not isinstance(link, h5py.HardLink) or name.startswith("#"):
                    continue
                member = group[name]
                if isinstance(member, h5py.Dataset):
                    if member.external or member.is_virtual:
                        raise self._elsewhere(prefix + name)
                    found[prefix + name] = member
                elif isinstance(member, h5py.Group) and member.id not in seen:
                    seen.add(member.id)
                    groups.append((f"{prefix}{name}/", member))
        return found

    def _elsewhere(self, name: str) -> InputError:
        return InputError(f"{name} in {self.path} refers to another file, which is never read")

    def table(self, dataset: h5py.Dataset, member: str | None = None) -> Table:
        """A dataset of numbers, or one member of a dataset of records."""
        with self.diagnosed():
            where = f"{dataset.name} in {self.path}"
            item = dataset.dtype.itemsize
            size = math.prod(dataset.shape) * item
            check_expansion(where, self.size, size)
            if item > _MOST_RECORD_BYTES or dataset.ndim > (1 if member else 2):
                raise InputError(f"{where} has the shape {dataset.shape}, not a row per trace")
            # HDF5 would make up zeros for values that were never stored.
            if dataset.chunks:
                whole = dataset.id.get_num_chunks() == math.prod(_grid(dataset))
            else:
                whole = dataset.id.get_storage_size() == size <= self.size
            if not whole:
                raise InputError(f"{where} has the shape {dataset.shape}, but not all was written")
            plain = member is None and dataset.ndim and dataset.dtype.kind in "iuf"
            if plain and (extent := extent_of(dataset)) is not None:
                if extent.offset + size > self.size:
                    raise InputError(f"{where} reaches past the end of the file")
                return RawTable(self._read_at, extent.offset, extent.shape, extent.dtype)
            return _DatasetTable(self, dataset, member, where)

    def _read_at(self, buffer: memoryview, offset: int) -> None:
        self._file.read_at(buffer, offset)


def _close(root: h5py.File, file: OpenFile) -> None:
    with contextlib.suppress(Exception):
        root.close()
    file.close()


def _grid(dataset: h5py.Dataset) -> tuple[int, ...]:
    return tuple(-(-size // by) for size, by in zip(dataset.shape, dataset.chunks, strict=True))


class _DatasetTable(Table):
    """Values that only HDF5 can read. It inflates without a limit, so chunks are tried first."""

    def __init__(
        self, file: HDF5File, dataset: h5py.Dataset, member: str | None, where: str
    ) -> None:
        self._file, self._dataset, self._member, self._where = file, dataset, member, where
        dtype = dataset.dtype if member is None else dataset.dtype[member]
        self.shape = (*(dataset.shape or (1,)), *dtype.shape)
        self.dtype = dtype.base.newbyteorder("=")
        self._chunks: tuple[int, ...] = dataset.chunks or ()
        self._chunk_bytes = math.prod(self._chunks) * dataset.id.get_type().get_size()
        if self._chunk_bytes > _MOST_CHUNK_BYTES:
            raise InputError(
                f"{where} has chunks of {size_text(self._chunk_bytes)}; "
                "save it with smaller ones, for instance with h5repack"
            )
        properties = dataset.id.get_create_plist()
        self._filters = [properties.get_filter(i)[0] for i in range(properties.get_nfilters())]
        if self._filters not in _PIPELINES:
            raise InputError(f"{where} has a compression other than gzip or LZF; use h5repack")
        self._tried = np.zeros(_grid(dataset) if self._filters else 0, bool)

    def fill(self, out: Array, top: int, left: int) -> None:
        columns = slice(left, left + out.shape[1])
        height = max(1, (8 << 20) // self._dataset.dtype.itemsize)
        if self._chunks:
            across = out.shape[1] // self._chunks[1] + 1 if len(self._chunks) == 2 else 1
            height = min(height, self._chunks[0] * max(1, _CHUNKS_AT_ONCE // across))
        with self._file.diagnosed():
            for row in range(0, len(out), height):
                part = out[row : row + height]
                box = (slice(top + row, top + row + len(part)), columns)[: self._dataset.ndim]
                if self._filters:
                    self._try_chunks(box)
                source = self._dataset.fields(self._member) if self._member else self._dataset
                values = np.asarray(source[box])
                part[...] = values if len(box) == 2 else values.reshape(len(part), -1)[:, columns]

    def _try_chunks(self, box: tuple[slice, ...]) -> None:
        spans = [
            range(span.start // by, (span.stop - 1) // by + 1)
            for span, by in zip(box, self._chunks, strict=True)
        ]
        for index in itertools.product(*spans):
            if not self._tried[index]:
                self._try(tuple(i * by for i, by in zip(index, self._chunks, strict=True)))
                self._tried[index] = True

    def _try(self, corner: tuple[int, ...]) -> None:
        size = self._chunk_bytes
        # No filter makes much more of a chunk than it was, and LZF packs 88 times at most.
        fits = self._dataset.id.get_chunk_info_by_coord(corner).size <= size + size // 8 + 1024
        if fits and _DEFLATE in self._filters:
            skipped, packed = self._dataset.id.read_direct_chunk(corner)
            if not skipped >> self._filters.index(_DEFLATE) & 1:
                size += 4 * (self._filters[0] == _CHECKSUM)
                fits = len(zlib.decompressobj().decompress(packed, size + 1)) == size
        if not fits:
            raise InputError(f"a chunk of {self._where} does not expand to the size that it claims")
