"""Reading a trace file."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import h5py

from leaklab._runtime import Array
from leaklab.captures.store.description import integer, json_attribute, member, read_metadata
from leaklab.captures.store.disk import OpenFile, check_input
from leaklab.captures.store.heaps import GuardedFile
from leaklab.captures.store.layout import FORMAT, extent_of
from leaklab.captures.store.tables import RawTable, SlicedTable, Table, TableTraces
from leaklab.captures.unfinished import UNFINISHED
from leaklab.errors import InputError, LeaklabError

SIGNATURE = b"\x89HDF\r\n\x1a\n"


class TraceFile(TableTraces):
    """The rows that a trace file had committed when it was opened, even while it is written."""

    path: Path
    #: The number of rows that the file has room for.
    planned: int

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        check_input(self.path)
        self._absolute = self.path.absolute()
        try:
            self._file = OpenFile(self.path, "rb")
        except OSError as error:
            raise InputError(f"cannot read {self.path}: {error.strerror}") from error
        with contextlib.ExitStack() as stack, diagnosed(self.path):
            stack.callback(self._file.close)
            if self._file.raw.read(len(SIGNATURE)) != SIGNATURE:
                raise InputError(f"{self.path} is not a leaklab trace file: it is not HDF5")
            # Through a file object, HDF5 takes no lock and shares no cache with other handles.
            root = stack.enter_context(h5py.File(GuardedFile(self._file), "r"))
            self._load(root)
            if not any(isinstance(t, _HDF5Table) for t in (self._traces, *self._data.values())):
                root.close()
            self._resources = stack.pop_all()

    def _load(self, root: h5py.File) -> None:
        if "leaklab_format" not in root.attrs:
            raise InputError(f"{self.path} is an HDF5 file, but not a leaklab trace file")
        version = integer(root, "leaklab_format")
        if version > FORMAT:
            raise InputError(
                f"{self.path} has format {version} and this leaklab reads format {FORMAT}; "
                "upgrade leaklab"
            )
        if version < 1:
            raise ValueError(f"there is no format {version}")
        traces = self._table(member(root, "traces", h5py.Dataset))
        if len(traces.shape) != 2 or not traces.width:
            raise ValueError(f"/traces has the shape {traces.shape}, not traces × samples")
        self.planned = traces.shape[0]
        committed = integer(root, "committed")
        if not 0 <= committed <= self.planned:
            raise ValueError(f"it claims {committed:,} traces but has room for {self.planned:,}")
        group = member(root, "data", h5py.Group)
        names = dict.fromkeys([*json_attribute(root, "fields", list), *group])
        data = {name: self._table(member(group, name, h5py.Dataset)) for name in names}
        for name, table in data.items():
            if table.shape[:1] != (self.planned,):
                raise ValueError(f"/data/{name} does not have one row per trace")
        metadata = read_metadata(root)
        if committed < self.planned:
            rows = {"committed": committed, "planned": self.planned}
            provenance = {**metadata.provenance, UNFINISHED: rows}
            metadata = dataclasses.replace(metadata, provenance=provenance)
        super().__init__(traces, data, metadata, committed)

    def _table(self, dataset: h5py.Dataset) -> Table:
        if dataset.dtype.kind not in "iuf":
            raise ValueError(f"{dataset.name} does not hold numbers")
        extent = extent_of(dataset)
        if extent is None:
            return _HDF5Table(dataset, self.path)
        if extent.offset + dataset.nbytes > os.fstat(self._file.raw.fileno()).st_size:
            raise ValueError(f"{dataset.name} reaches past the end of the file")
        return RawTable(self._file.read_at, extent.offset, extent.shape, extent.dtype)

    @property
    def complete(self) -> bool:
        """Whether every planned row is committed."""
        return len(self) == self.planned

    def close(self) -> None:
        """Releases the file. Its shape and metadata stay available."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._absolute,)

    def __repr__(self) -> str:
        return f"<TraceFile {self.path}: {len(self)} × {self.samples} {self.dtype}>"


class _HDF5Table(SlicedTable):
    """A dataset that another tool has chunked or compressed."""

    def __init__(self, dataset: h5py.Dataset, path: Path) -> None:
        super().__init__(dataset)
        self._path = path

    def fill(self, out: Array, top: int, left: int) -> None:
        if not self._array.id.valid:
            raise InputError(f"{self._path} has been closed")
        with diagnosed(self._path):
            super().fill(out, top, left)


@contextlib.contextmanager
def diagnosed(path: Path, kind: str = "trace file") -> Iterator[None]:
    """Turns the many exceptions that a damaged file draws from h5py into one line."""
    try:
        yield
    except LeaklabError:
        raise
    except Exception as error:
        reason = " ".join(str(error).split()) or type(error).__name__
        if "truncated file" in reason:
            raise InputError(f"{path} is cut short; was it copied completely?") from error
        raise InputError(f"{path} is not a valid {kind}: {reason}") from error
