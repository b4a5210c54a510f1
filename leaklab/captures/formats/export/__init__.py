"""Writing traces for other tools. A format is one module with a ``write`` function."""

from leaklab.captures.formats.export.run import export_traces as export_traces
