"""One board, or a network, that a test drives step by step. The words are those of a test in Lua."""

import math
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator, NoReturn, Optional, Sequence, Union

from . import _native
from .arguments import Data, File, Firmware, Time, bytes_of, seconds_of, setup_of
from .recording import Recording, call, literal
from .search import fuzz

_BOOT_SECONDS = 0.01
_LONGEST_BOOT_SECONDS = 10
_OPEN_END_SECONDS = 24 * 3600
_MOST_SHOWN = 120


class ExpectationFailed(AssertionError):
    """What was expected did not come in time."""


class FirmwareFailed(AssertionError):
    """It crashed, failed an assertion, or broke a part's protocol or its specification."""

    def __init__(self, failure: _native.Failure) -> None:
        super().__init__(f"{failure.kind}: {failure.summary}")
        self.failure = failure


@dataclass(frozen=True)
class Snapshot:
    _state: _native.Snapshot
    _recording: Recording
    _booted_at: int


class Simulation:
    """Simulated time passes only within the methods that wait. Those raise FirmwareFailed if the firmware fails."""

    def __init__(self, firmware: Firmware, *, board: str = "", mcu: str = "", parts: Sequence[str] = (),
                 scenario: str = "", spec: Optional[File] = None, time: Optional[Time] = None) -> None:
        self._setup = setup_of(firmware, board, mcu, parts, scenario, spec, time)
        self._setup.default_time = _OPEN_END_SECONDS
        self._has_spec = spec is not None
        self._state = _native.Simulation(self._setup)
        self._lock = threading.RLock()
        self._recording = Recording()
        self._booted_at = 0
        self.hz = self._state.cycles_per_second()

    # The C++ object runs without the GIL, and is for one thread at a time.
    @contextmanager
    def _doing(self, statement: str = "", node: int = 0) -> Iterator[_native.Simulation]:
        with self._lock:
            yield self._state
            if statement:
                self._recording = self._recording.followed_by(statement, node)

    def _cycles(self, time: Time) -> int:
        if not 0 <= seconds_of(time) < math.inf:
            raise _native.Error(f"{time!r} is not a time")
        return round(seconds_of(time) * self.hz)

    def _raise_failure(self) -> None:
        __tracebackhide__ = True
        if self.failure is not None:
            raise FirmwareFailed(self.failure)

    def _miss(self, message: str) -> NoReturn:
        __tracebackhide__ = True
        self._raise_failure()
        raise ExpectationFailed(message + ("; the run has ended" if self.finished else ""))

    @property
    def cycle(self) -> int:
        with self._doing() as state:
            return state.cycle()

    @property
    def seconds(self) -> float:
        return self.cycle / self.hz

    @property
    def finished(self) -> bool:
        with self._doing() as state:
            return state.finished()

    @property
    def failure(self) -> Optional[_native.Failure]:
        with self._doing() as state:
            return state.failure()

    def wait(self, time: Time) -> None:
        __tracebackhide__ = True
        with self._doing(call("wait", self._cycles(time))) as state:
            state.run_until(self.cycle + self._cycles(time))
        self._raise_failure()

    def wait_for(self, is_wanted: Callable[[_native.Event], object], within: Time = 1) -> _native.Event:
        __tracebackhide__ = True
        with self._doing() as state:
            start = self.cycle
            event = state.run_until_event(lambda each: bool(is_wanted(each)), seconds_of(within))
            self._recording = self._recording.followed_by(call("wait", self.cycle - start))
        return event or self._miss(f"no such event came within {seconds_of(within):g} s")

    def on_event(self, handler: Optional[Callable[[_native.Event], object]]) -> None:
        with self._doing() as state:
            state.observe(handler)

    def send_uart(self, data: Data, port: int = 0, node: int = 0) -> None:
        """Waits until the firmware has booted and listens, and then for the last byte to arrive."""
        __tracebackhide__ = True
        message = bytes_of(data)
        with self._doing(call("send_uart", message, port) if message else "", node) as state:
            state.run_until(self._booted_at + self._cycles(_BOOT_SECONDS))
            end = self.cycle + self._cycles(_LONGEST_BOOT_SECONDS)
            while not state.uart_frame_cycles(port, node):
                if self.finished or self.cycle >= end:
                    self._miss(f"the receiver of uart{port} is off")
                state.run_until(self.cycle + self._cycles("1ms"))
            state.send_to_uart(message, port, node)
            state.run_until(self.cycle + len(message) * state.uart_frame_cycles(port, node))
        self._raise_failure()

    def _take(self, statement: str, ending: bytes, within: Time, port: int, node: int) -> bytes:
        __tracebackhide__ = True
        with self._doing(statement, node) as state:
            taken = state.take_from_uart(ending, seconds_of(within), port, node)
            if taken is None:
                received = state.unread(port, node)[-_MOST_SHOWN:]
                self._miss(f"did not get {ending!r} from uart{port} within {seconds_of(within):g} s; "
                           f"it received {received or 'nothing'!s}")
        return taken

    def expect_uart(self, data: Data, within: Time = 1, port: int = 0, node: int = 0) -> bytes:
        """Gives all that the UART has sent, up to the end of what was expected."""
        __tracebackhide__ = True
        ending = bytes_of(data)
        if not ending:
            raise _native.Error("expect_uart needs something to expect")
        return self._take(call("expect_uart", ending, self._cycles(within), port), ending, within, port, node)

    def read_line(self, within: Time = 1, port: int = 0, node: int = 0) -> str:
        __tracebackhide__ = True
        line = self._take(call("read_line", self._cycles(within), port), b"\n", within, port, node)
        return line.removesuffix(b"\n").removesuffix(b"\r").decode(errors="backslashreplace")

    def read_uart(self, port: int = 0, node: int = 0) -> bytes:
        return self._take(call("read_uart", port), b"", 0, port, node)

    def set_pin(self, pin: Union[str, int], level: Union[bool, int], node: int = 0) -> None:
        with self._doing(call("set_pin", str(pin), bool(level)), node) as state:
            state.set_pin(str(pin), bool(level), node)

    def pin(self, pin: Union[str, int], node: int = 0) -> bool:
        with self._doing() as state:
            return state.pin(str(pin), node)

    def watch_pin(self, pin: Union[str, int], node: int = 0) -> None:
        with self._doing() as state:
            state.watch_pin(str(pin), node)

    def expect_pin(self, pin: Union[str, int], level: Union[bool, int], within: Time = 1, node: int = 0) -> None:
        __tracebackhide__ = True
        wanted = ("pin", str(pin), node, bytes([bool(level)]))
        with self._doing(call("expect_pin", str(pin), bool(level), self._cycles(within)), node) as state:
            state.watch_pin(str(pin), node)
            start = self.cycle
            if self.pin(pin, node) != bool(level) and not state.run_until_event(
                    lambda event: (event.type, event.source, event.node, event.data) == wanted and event.cycle >= start,
                    seconds_of(within)):
                self._miss(f"found {pin} {'low' if level else 'high'} for all of {seconds_of(within):g} s")

    def measure_pin(self, pin: Union[str, int], time: Time, node: int = 0) -> tuple[float, float]:
        """The frequency in Hz, and the share of the time that it is high, over the whole periods in that time."""
        __tracebackhide__ = True
        edges: tuple[list[int], list[int]] = ([], [])

        def note(event: _native.Event) -> bool:
            if (event.type, event.source, event.node) == ("pin", str(pin), node) and (event.data[0] or edges[1]):
                edges[event.data[0]].append(event.cycle)
            return False

        with self._doing(call("wait", self._cycles(time))) as state:
            state.watch_pin(str(pin), node)
            state.run_until_event(note, seconds_of(time))
        self._raise_failure()
        falls, rises = edges
        if len(rises) < 2:
            return 0, float(self.pin(pin, node))
        total = rises[-1] - rises[0]
        return (len(rises) - 1) * self.hz / total, sum(fall - rise for rise, fall in zip(rises[:-1], falls)) / total

    def set_adc(self, channel: Union[str, int], value: Union[str, int], node: int = 0) -> None:
        with self._doing(call("set_adc", channel, value), node) as state:
            state.set_analog(str(channel), str(value), node)

    def set_part(self, name: str, node: int = 0, **values: Union[bool, int, float, str]) -> None:
        for key, value in values.items():
            with self._doing(f"{call('part', name)}[{literal(key)}] = {literal(value)}", node) as state:
                state.set_part(name, key, str(value), node)

    def part(self, name: str, key: str, node: int = 0) -> Union[bool, int, float, str, bytes]:
        with self._doing() as state:
            value = state.part(name, key, node)
        if isinstance(value, str) and key == "contents":
            return value.encode("latin-1")
        return int(value) if isinstance(value, float) and value.is_integer() else value

    def expect_part(self, name: str, text: str, within: Time = 1, node: int = 0) -> str:
        """Waits until what the part has last told holds that text."""
        __tracebackhide__ = True
        with self._doing(call("expect_part", name, text.encode("latin-1"), self._cycles(within)), node) as state:
            if text not in state.last_told_by(name, node) and not state.run_until_event(
                    lambda event: event.type == "part" and text in state.last_told_by(name, node), seconds_of(within)):
                self._miss(f"did not get {text!r} from {name} within {seconds_of(within):g} s; "
                           f"it last showed {state.last_told_by(name, node)!r}")
            return state.last_told_by(name, node)

    def reset(self, node: int = 0) -> None:
        """Pulses the reset pin, and waits until the chip has taken that."""
        with self._doing(call("reset"), node) as state:
            state.reset(node)
            state.run_until_event(lambda event: event.type == "reset" and event.node == node, 1)
            self._booted_at = self.cycle

    def read(self, variable: str, node: int = 0) -> bytes:
        with self._doing() as state:
            return state.read(variable, node)

    def read_int(self, variable: str, node: int = 0, *, signed: bool = False) -> int:
        return int.from_bytes(self.read(variable, node), "little", signed=signed)

    def write(self, variable: str, value: Union[int, bytes], node: int = 0) -> None:
        size = len(self.read(variable, node))
        data = value.to_bytes(size, "little", signed=value < 0) if isinstance(value, int) else value
        with self._doing(call("write_bytes", variable, data), node) as state:
            state.write(variable, data, node)

    def read_eeprom(self, address: int, count: int = 1, node: int = 0) -> bytes:
        with self._doing() as state:
            return state.read_eeprom(address, count, node)

    def write_eeprom(self, address: int, data: Data, node: int = 0) -> None:
        contents = bytes_of(data)
        with self._doing(call("write_eeprom", address, contents), node) as state:
            state.write_eeprom(address, contents, node)

    def save_parts(self) -> None:
        with self._doing() as state:
            state.save_parts()

    def snapshot(self) -> Snapshot:
        with self._doing() as state:
            return Snapshot(state.snapshot(), self._recording, self._booted_at)

    def restore(self, snapshot: Snapshot) -> None:
        with self._doing() as state:
            state.restore(snapshot._state)
            self._recording, self._booted_at = snapshot._recording, snapshot._booted_at

    def as_lua(self, name: str = "recorded") -> str:
        """All its inputs, waits and expectations so far, as a test."""
        return self._recording.as_test(name)

    def fuzz(self, out: File = "micafuzz-out", name: str = "recorded", **options: Any) -> _native.FuzzResult:
        """Searches the schedules of what has been done so far. The options are those of micafuzz.fuzz."""
        setup, spec = self._setup, Path(out) / "recorded.lua"
        spec.parent.mkdir(parents=True, exist_ok=True)
        preamble = call("require", str(Path(setup.specification).resolve())) + "\n" if self._has_spec else ""
        spec.write_text(preamble + self.as_lua(name))
        return fuzz(setup.firmware, board=setup.board, mcu=setup.mcu, parts=setup.parts, scenario=setup.scenario,
                    spec=spec, test=name, time=2 * self.seconds + 2, out=out, **options)
