"""Trace sets, their files, and the benches that make them."""

from leaklab.captures.arrays import ArrayTraces
from leaklab.captures.cosim.monitor import PowerMonitor
from leaklab.captures.experiment import Experiment
from leaklab.captures.formats import export_traces, import_traces, open_traces
from leaklab.captures.hardware.opening import flash
from leaklab.captures.identifying import TagReader
from leaklab.captures.info import info
from leaklab.captures.info_result import TraceInfo
from leaklab.captures.metadata import Metadata
from leaklab.captures.plotting import plot_traces
from leaklab.captures.running import Run, capture, run
from leaklab.captures.store import TraceFile, save
from leaklab.captures.tag8.stepping import Tag8Simulator
from leaklab.captures.traceset import Batch, TraceSet

__all__ = [
    "ArrayTraces",
    "Batch",
    "Experiment",
    "Metadata",
    "PowerMonitor",
    "Run",
    "Tag8Simulator",
    "TagReader",
    "TraceFile",
    "TraceInfo",
    "TraceSet",
    "capture",
    "export_traces",
    "flash",
    "import_traces",
    "info",
    "open_traces",
    "plot_traces",
    "run",
    "save",
]
