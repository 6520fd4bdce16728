"""From what callers give to what the C++ library takes."""

from os import PathLike
from typing import Iterable, Optional, Sequence, Union

from . import _native

File = Union[str, "PathLike[str]"]
Firmware = Union[File, Sequence[File]]
Time = Union[str, float]  # "50ms", or seconds
Data = Union[str, bytes, Iterable[int]]


def seconds_of(time: Time) -> float:
    return _native.parse_time(time) if isinstance(time, str) else float(time)


def bytes_of(data: Data) -> bytes:
    if isinstance(data, int):
        raise TypeError(f"give text, bytes or a list such as [{data}], not a number")
    return data.encode() if isinstance(data, str) else bytes(data)


def setup_of(firmware: Firmware, board: str, mcu: str, parts: Sequence[str], scenario: str, spec: Optional[File],
             time: Optional[Time], test: str = "") -> _native.Setup:
    setup = _native.Setup()
    setup.firmware = [firmware] if isinstance(firmware, (str, PathLike)) else list(firmware)
    setup.board, setup.mcu, setup.scenario, setup.test = board, mcu, scenario, test
    setup.parts = [parts] if isinstance(parts, str) else list(parts)
    setup.time = None if time is None else seconds_of(time)
    if spec is not None:
        setup.specification = spec
    return setup
