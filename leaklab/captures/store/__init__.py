"""The crash-safe trace file. ``docs/trace-file.md`` specifies its format."""

from leaklab.captures.store.reader import TraceFile as TraceFile
from leaklab.captures.store.saving import save as save
