"""Check, time, tune and diagnose CUDA kernels. The work is done by the kerf program, which this package starts."""

from ._commands import compare, diagnose, load, run, time, tune
from ._errors import Error, KernelError, MachineError, UsageError
from ._kernel import Kernel, Tuning
from ._launcher import Launcher
from ._results import Comparison, Finding, Record, Report, Result, Time

__all__ = [
    "Comparison",
    "Error",
    "Finding",
    "Kernel",
    "KernelError",
    "Launcher",
    "MachineError",
    "Record",
    "Report",
    "Result",
    "Time",
    "Tuning",
    "UsageError",
    "compare",
    "diagnose",
    "load",
    "run",
    "time",
    "tune",
]
