"""Searches and Lua's tests, as the commands `fuzz` and `test` make them."""

from typing import Callable, Optional, Sequence

from . import _native
from .arguments import File, Firmware, Time, seconds_of, setup_of


def fuzz(firmware: Firmware, *, board: str = "", mcu: str = "", parts: Sequence[str] = (), scenario: str = "",
         spec: Optional[File] = None, test: str = "", time: Optional[Time] = None, out: File = "micafuzz-out",
         runs: Optional[int] = None, budget: Optional[Time] = None, max_failures: Optional[int] = None, seed: int = 1,
         jobs: int = 0, assume: str = "shifted", suppress: Sequence[File] = (), until_settled: bool = False,
         seeds: Optional[File] = None, mutate_messages: bool = False, pin_rate: Optional[int] = None,
         junit: Optional[File] = None, sarif: Optional[File] = None,
         progress: Optional[Callable[[_native.FuzzProgress], Optional[bool]]] = None) -> _native.FuzzResult:
    """The arguments are the command's options. The search ends early if `progress` returns False."""
    options = _native.FuzzOptions()
    options.out, options.runs, options.max_failures, options.seed, options.jobs = out, runs, max_failures, seed, jobs
    options.assume, options.suppressions, options.until_settled = assume, list(suppress), until_settled
    options.mutate_messages, options.pin_rate, options.writes_page = mutate_messages, pin_rate, True
    options.budget = None if budget is None else seconds_of(budget)
    options.seeds, options.junit, options.sarif = seeds or "", junit or "", sarif or ""
    setup = setup_of(firmware, board, mcu, parts, scenario, spec, time, test)
    return _native.fuzz(setup, options, lambda status: progress is None or progress(status) is not False)


def run_tests(firmware: Firmware, spec: File, *, board: str = "", mcu: str = "", parts: Sequence[str] = (),
              scenario: str = "", test: str = "", time: Optional[Time] = None) -> dict[str, Optional[_native.Failure]]:
    """By each test's name, its failure or None."""
    results = _native.run_tests(setup_of(firmware, board, mcu, parts, scenario, spec, time, test))
    return {each.name: each.failure for each in results}
