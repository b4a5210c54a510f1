"""Trace files of other tools, recognised by their content.

A format is one module that defines a ``FORMAT`` and is listed in ``registry.FORMATS``.
"""

from leaklab.captures.formats.export import export_traces as export_traces
from leaklab.captures.formats.registry import import_traces as import_traces
from leaklab.captures.formats.registry import open_traces as open_traces
