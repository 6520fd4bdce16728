"""Run AVR firmware, test it, and search its interrupt schedules. docs/python.md is the manual."""

from ._native import Error, Event, Failure, Finding, FuzzProgress, FuzzResult, OpenWindow
from ._native import boards, chips, replay, version
from .search import fuzz, run_tests
from .simulation import ExpectationFailed, FirmwareFailed, Simulation, Snapshot

__version__ = version()
__all__ = [
    "Error", "Event", "ExpectationFailed", "Failure", "Finding", "FirmwareFailed", "FuzzProgress", "FuzzResult",
    "OpenWindow", "Simulation", "Snapshot", "boards", "chips", "fuzz", "replay", "run_tests",
]
