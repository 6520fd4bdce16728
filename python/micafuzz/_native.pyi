from os import PathLike
from pathlib import Path
from typing import Callable, Optional, Sequence, Union

_File = Union[str, PathLike[str]]

class Error(Exception): ...

class Setup:
    firmware: Sequence[_File]
    time: Optional[float]
    default_time: float
    scenario: str
    specification: _File
    mcu: str
    board: str
    parts: Sequence[str]
    test: str

class FuzzOptions:
    out: _File
    runs: Optional[int]
    budget: Optional[float]
    max_failures: Optional[int]
    seed: int
    jobs: int
    assume: str
    suppressions: Sequence[_File]
    until_settled: bool
    seeds: _File
    mutate_messages: bool
    pin_rate: Optional[int]
    junit: _File
    sarif: _File
    writes_page: bool

class Event:
    cycle: int
    node: int
    type: str
    source: str
    data: bytes
    json: str
    text: str

class Failure:
    kind: str
    summary: str
    cycle: int
    node: int

class Finding:
    failure: Failure
    assumes: str
    variable: str
    file: str
    line: int
    case_file: Path
    fix: str
    story: str
    test: str

class OpenWindow:
    variable: str
    start: str
    end: str
    against: str
    state: str
    reason: str

class FuzzResult:
    runs: int
    failures: list[Finding]
    warnings: list[Finding]
    doubts: list[str]
    windows: list[OpenWindow]

class FuzzProgress:
    runs: int
    elapsed: float
    edges_reached: int
    edges: int
    failures: int

class TestResult:
    name: str
    failure: Optional[Failure]

class Snapshot: ...

class Simulation:
    def __init__(self, setup: Setup, /) -> None: ...
    def run_until(self, cycle: int, /) -> None: ...
    def run_until_event(self, is_wanted: Callable[[Event], bool], within: float, /) -> Optional[Event]: ...
    def take_from_uart(self, ending: bytes, within: float, port: int, node: int, /) -> Optional[bytes]: ...
    def observe(self, handler: Optional[Callable[[Event], object]], /) -> None: ...
    def cycle(self) -> int: ...
    def cycles_per_second(self) -> int: ...
    def finished(self) -> bool: ...
    def failure(self) -> Optional[Failure]: ...
    def read(self, variable: str, node: int, /) -> bytes: ...
    def write(self, variable: str, data: bytes, node: int, /) -> None: ...
    def send_to_uart(self, data: bytes, port: int, node: int, /) -> None: ...
    def uart_frame_cycles(self, port: int, node: int, /) -> int: ...
    def unread(self, port: int, node: int, /) -> bytes: ...
    def set_pin(self, pin: str, level: bool, node: int, /) -> None: ...
    def set_analog(self, channel: str, value: str, node: int, /) -> None: ...
    def set_part(self, part: str, key: str, value: str, node: int, /) -> None: ...
    def reset(self, node: int, /) -> None: ...
    def pin(self, pin: str, node: int, /) -> bool: ...
    def watch_pin(self, pin: str, node: int, /) -> None: ...
    def part(self, part: str, key: str, node: int, /) -> Union[bool, float, str]: ...
    def last_told_by(self, part: str, node: int, /) -> str: ...
    def read_eeprom(self, address: int, count: int, node: int, /) -> bytes: ...
    def write_eeprom(self, address: int, data: bytes, node: int, /) -> None: ...
    def save_parts(self) -> None: ...
    def snapshot(self) -> Snapshot: ...
    def restore(self, snapshot: Snapshot, /) -> None: ...

def version() -> str: ...
def chips() -> list[str]: ...
def boards() -> list[str]: ...
def parse_time(text: str, /) -> float: ...
def fuzz(setup: Setup, options: FuzzOptions, goes_on: Callable[[FuzzProgress], bool], /) -> FuzzResult: ...
def replay(case_file: _File, /) -> Optional[Finding]: ...
def run_tests(setup: Setup, /) -> list[TestResult]: ...
